"""Every other container and codec, through FFmpeg."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import BinaryIO, Self, cast

import av
import numpy as np

from wingbeat.core.errors import AudioError, Cause
from wingbeat.core.signals import Floats

_BLOCK_FRAMES = 1 << 16
# Timestamps jitter by less than this; a larger jump is audio that is missing.
_MIN_GAP_S = 0.05
_MAX_GAP_S = 3600.0
# Only containers that hold their own sound: a playlist could point at other files or hosts.
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,mpeg,mpegts,"
    "ogg,w64,wav,wv",
}


class _WatchedFile:
    """Keeps a disk's error, which FFmpeg would take for damage or for the end of the file."""

    def __init__(self, file: BinaryIO) -> None:
        self.name = str(getattr(file, "name", ""))  # its suffix helps FFmpeg to tell the format
        self.error: OSError | None = None
        self._file = file

    def read(self, size: int) -> bytes:
        try:
            return b"" if self.error else self._file.read(size)
        except Exception as error:  # each remote store's client has errors of its own
            self.error = error if isinstance(error, OSError) else OSError(str(error))
            return b""

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # a damaged index may point anywhere
            return -1

    def tell(self) -> int:
        return self._file.tell()


class Decoder:
    """The first sound track of a file or a stream.

    ``refusal`` follows ``name`` in the message if nothing opens. ``live`` holds FFmpeg's options
    for a stream, whose ``location`` may be an address. A file that cannot be read raises OSError.
    """

    def __init__(
        self,
        location: str | BinaryIO,
        name: str,
        refusal: str,
        *,
        live: Mapping[str, str] | None = None,
    ) -> None:
        is_file = live is None and not isinstance(location, str)
        self._file = _WatchedFile(cast(BinaryIO, location)) if is_file else None
        try:
            self._container = av.open(
                self._file or location,  # type: ignore[arg-type, unused-ignore]
                "r",
                container_options={**_OPTIONS, **(live or {})},
                metadata_errors="ignore",
            )
        except av.FFmpegError as error:
            self._raise_read_error()
            # FFmpeg gives some damaged files an OSError too, so only a stream's counts as one.
            is_unreachable = live is not None and isinstance(error, OSError)
            cause = Cause.UNREACHABLE if is_unreachable else Cause.BAD_INPUT
            raise AudioError(f"{name} {refusal}.", cause) from error
        tracks = self._container.streams.audio
        if not tracks or tracks[0].codec_context is None:
            self._container.close()
            self._raise_read_error()
            raise AudioError(f"{name} has no sound track that can be decoded. Leave it out.")
        self._track = tracks[0]
        # A phone stores its pauses as packets that FFmpeg does not decode.
        self._has_pauses = self._track.codec_context.name.startswith("amr")
        self._decoded_ahead: list[av.AudioFrame] = []
        self._block_frames = _BLOCK_FRAMES if live is None else None
        self.rate_hz: int = self._track.rate
        self.channels: int = self._track.channels
        self.duration_s = (self._container.duration or 0) / av.time_base
        self.tags: dict[str, str] = {**self._container.metadata, **self._track.metadata}
        # Other containers only estimate their length.
        has_exact_length = self._container.format.name in ("flac", "aiff", "caf")
        self.promised_frames = self.duration_s * self.rate_hz if has_exact_length else 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._container.close()

    def skip_to(self, seconds: float) -> int:
        """Seek, and give the sample at which `blocks` will start: 0 if seeking is not exact."""
        if self._container.format.name != "flac" or not self._track.time_base:
            return 0
        try:
            self._container.seek(int(seconds / self._track.time_base), stream=self._track)
            self._decoded_ahead = [next(self._container.decode(self._track))]
        except (av.FFmpegError, StopIteration):
            self._container.seek(0)
            return 0
        return round((self._decoded_ahead[0].time or 0) * self.rate_hz)

    def blocks(
        self, note: Callable[[str], None], on_gap: Callable[[float], None]
    ) -> Iterator[Floats]:
        """Yield the samples in blocks of ``[channel, sample]``."""
        self._note = note
        self._on_gap = on_gap
        # Joined streams can change rate or layout midway, and a converter takes only one.
        for _, frames in groupby(self._frames_with_gaps(), key=_frame_format):
            converter = av.AudioResampler("flt", None, self.rate_hz, self._block_frames)
            for frame in frames:
                frame.pts = None
                yield from map(_to_block, converter.resample(frame))
            yield from map(_to_block, converter.resample(None))

    def _frames_with_gaps(self) -> Iterator[av.AudioFrame]:
        """Yield frames, with silence where packets were lost so that times hold."""
        expected_s: float | None = None
        lost_s = 0.0
        last_frame = None
        for frame in self._frames():
            if isinstance(frame, float):
                lost_s += frame
                continue
            start_s = (expected_s or 0) + lost_s if frame.time is None else frame.time
            gap_s = lost_s if expected_s is None else start_s - expected_s
            if gap_s > (0 if lost_s else _MIN_GAP_S):
                yield from self._fill_gap(gap_s, like=frame)
            expected_s = start_s + frame.samples / frame.sample_rate
            lost_s = 0.0
            last_frame = frame
            yield frame
        if last_frame and lost_s:
            yield from self._fill_gap(lost_s, like=last_frame)

    def _fill_gap(self, gap_s: float, *, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
        if gap_s > _MAX_GAP_S:
            self._note("has a jump in its clock, so later times may be early")
        else:
            if not self._has_pauses:
                self._note("has gaps, which were read as silence")
                self._on_gap(gap_s)
            yield from _silence(round(gap_s * like.sample_rate), like=like)

    def _frames(self) -> Iterator[av.AudioFrame | float]:
        """Yield each decoded frame, and the seconds of each packet that would not decode."""
        yield from self._decoded_ahead
        try:
            for packet in self._container.demux(self._track):
                self._raise_read_error()
                try:
                    yield from self._track.decode(packet)
                except av.FFmpegError:
                    if not self._has_pauses:
                        self._note("has parts that could not be decoded")
                    yield float((packet.duration or 0) * (self._track.time_base or 0))
        except av.FFmpegError:
            self._note("is damaged, and was read up to the damage")
        self._raise_read_error()

    def _raise_read_error(self) -> None:
        if self._file and self._file.error:
            raise self._file.error


def _frame_format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _to_block(frame: av.AudioFrame) -> Floats:
    samples = frame.to_ndarray().astype(np.float32, copy=False)
    return samples.reshape(frame.samples, -1).T


def _silence(samples: int, *, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    for first in range(0, samples, _BLOCK_FRAMES):
        frame = av.AudioFrame(like.format, like.layout, min(_BLOCK_FRAMES, samples - first))
        frame.sample_rate = like.sample_rate
        zero = b"\x80" if like.format.name.startswith("u8") else b"\0"
        for plane in frame.planes:
            plane.update(zero * plane.buffer_size)
        yield frame
