"""Sound that is still arriving: from a microphone, a pipe or an RTSP address."""

import io
import queue
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np

from wingbeat.audio import recorders, wav
from wingbeat.audio.locations import is_url
from wingbeat.audio.riff import read_riff
from wingbeat.audio.sniffing import audio_suffix
from wingbeat.audio.source import AudioSource, finite
from wingbeat.core.errors import AudioError, WingbeatError
from wingbeat.core.signals import Floats

_READ_BYTES, _LONGEST_HEADER_BYTES = 1 << 16, 1 << 20
_ENDLESS_BYTES = 0x7F00_0000  # recorders write a size like this when they know none
_SILENT_S = 5
_PROMPT = {"probesize": "32768", "analyzeduration": "200000"}
_RTSP = {
    "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls",
    "format_whitelist": "rtsp",
    "rtsp_transport": "tcp",
    "allowed_media_types": "audio",
    "timeout": str(_SILENT_S * 1_000_000),
}


@dataclass(frozen=True)
class Stream:
    """``where`` is "mic", "mic:NAME", "-", a path or an RTSP URL. A pipe with ``rate_hz`` and no
    header holds raw 16-bit samples.
    """

    where: str
    rate_hz: int | None = None
    channels: int = 1

    def __post_init__(self) -> None:
        if is_url(self.where) and not self._is_rtsp:
            raise WingbeatError(
                f"{self.name} is not an rtsp:// address. Pipe other streams in through ffmpeg."
            )

    @property
    def name(self) -> str:
        """Without the password or key that a camera's address often holds."""
        if self.where == "-":
            return "stdin"
        return re.sub(r"(?<=://).*@|\?.*", "", self.where) if is_url(self.where) else self.where

    @property
    def can_return(self) -> bool:
        """Whether its end is a fault to wait out. It also runs in real time then."""
        return self._is_rtsp or self._is_microphone

    @contextmanager
    def open(self) -> Iterator[AudioSource]:
        with ExitStack() as stack:
            if self._is_microphone:
                yield self._microphone(stack)
            elif self._is_rtsp:
                yield self._decoded(self.where, _RTSP, "does not answer with sound", stack)
            else:
                yield self._pipe(stack)

    @property
    def _is_rtsp(self) -> bool:
        return self.where.startswith(("rtsp://", "rtsps://"))

    @property
    def _is_microphone(self) -> bool:
        return self.where.partition(":")[0] == "mic"

    def _decoded(
        self, where: str | BinaryIO, options: dict[str, str], otherwise: str, stack: ExitStack
    ) -> AudioSource:
        from wingbeat.audio.decode import Decoder

        decoder = stack.enter_context(Decoder(where, self.name, otherwise, live=_PROMPT | options))
        source = AudioSource(self.name, decoder.rate_hz, [], channels=decoder.channels)
        source.take(finite(decoder.blocks(source.note, lambda seconds: None), source))
        return source

    def _pipe(self, stack: ExitStack) -> AudioSource:
        try:
            file: BinaryIO = sys.stdin.buffer
            if self.where != "-":
                file = stack.enter_context(Path(self.where).open("rb"))  # noqa: SIM115
        except OSError as error:
            raise AudioError(f"{self.where} cannot be read: {error.strerror}.") from error
        pipe = _Pipe(cast(io.BufferedReader, file))
        suffix = audio_suffix(pipe.peek(12))
        while suffix == ".wav" and not (riff := read_riff(io.BytesIO(pipe.seen))):
            if len(pipe.seen) > _LONGEST_HEADER_BYTES or len(pipe.seen) == len(
                pipe.peek(len(pipe.seen) + 1)
            ):
                raise AudioError(f"{self.name} starts like a WAV file but holds no samples.")
        if suffix == ".wav" and riff and (layout := wav.describe(riff)):
            header = recorders.from_chunks(riff.chunks)
            source = AudioSource(
                self.name, layout.rate_hz, [], 0, layout.channels, header.provenance
            )
            pipe.read(riff.offset)
            size = riff.promised_bytes if 0 < (riff.promised_bytes or 0) < _ENDLESS_BYTES else None
            source.take(finite(_samples(pipe, layout, size), source))
            return source
        if not self.rate_hz:
            advice = "is in no known format. For raw 16-bit samples, give their rate"
            return self._decoded(cast(BinaryIO, pipe), {}, advice, stack)
        source = AudioSource(self.name, self.rate_hz, [], channels=self.channels)
        source.take(
            _samples(pipe, wav.WavLayout(self.rate_hz, self.channels, 2, False, 0, 0, None), None)
        )
        return source

    def _microphone(self, stack: ExitStack) -> AudioSource:
        try:
            import sounddevice
        except (ImportError, OSError) as error:
            raise WingbeatError(
                f"A microphone needs the 'mic' extra, and on Linux PortAudio ({error}). In "
                "Wingbeat's folder, use 'uv run --extra mic wingbeat listen'."
            ) from error
        arrived: queue.Queue[Floats] = queue.Queue()
        name = self.where.partition(":")[2]

        def take(samples: Floats, count: int, times: Any, status: Any) -> None:
            arrived.put(samples.T.copy())

        def blocks() -> Iterator[Floats]:
            while True:
                try:
                    yield arrived.get(timeout=_SILENT_S)
                except queue.Empty:
                    return

        try:
            # PortAudio lists the devices once, so one that was plugged in again needs a restart.
            sounddevice._terminate()
            sounddevice._initialize()
            opened = sounddevice.InputStream(
                self.rate_hz, device=int(name) if name.isdigit() else name or None,
                channels=self.channels, dtype="float32", latency=0.1, callback=take,
            )  # fmt: skip
            stack.callback(opened.close)
            opened.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise AudioError(f"{self.name} cannot be opened: {error}.") from error
        source = AudioSource(self.name, round(opened.samplerate), [], channels=self.channels)
        source.take(blocks())
        return source


class _Pipe:
    """Gives bytes as soon as there are any, and can be looked into first."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.seen = file, b""

    def peek(self, least: int) -> bytes:
        while len(self.seen) < least and (more := self._file.read1(_READ_BYTES)):
            self.seen += more
        return self.seen

    def read(self, most: int) -> bytes:
        raw, self.seen = self.peek(1)[:most], self.seen[most:]
        return raw


def _samples(pipe: _Pipe, layout: wav.WavLayout, size: int | None) -> Iterator[Floats]:
    frame_bytes, raw, left = layout.channels * layout.sample_bytes, b"", size or sys.maxsize
    while left and (more := pipe.read(min(left, _READ_BYTES))):
        raw, left = raw + more, left - len(more)
        if whole := len(raw) // frame_bytes * frame_bytes:
            samples: np.ndarray = wav.to_floats(raw[:whole], layout)
            raw = raw[whole:]
            yield samples.reshape(-1, layout.channels).T
