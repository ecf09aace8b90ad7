"""Opening a recording as a stream of mono blocks."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np

from wingbeat.audio import wav
from wingbeat.audio.channels import mix_down
from wingbeat.core.errors import AudioError, WingbeatWarning
from wingbeat.core.signals import Audio, Floats

LOWEST_RATE_HZ = 100
HIGHEST_RATE_HZ = 2_000_000
MOST_CHANNELS = 256

AudioLike = str | PathLike[str] | Audio


@dataclass
class AudioSource:
    """A recording that can be read once, from start to end.

    ``expected_s`` comes from the header and serves only to plan work. ``samples_read`` and
    ``notes``, what the user should hear about the file, are complete once it has been read.
    """

    name: str
    rate_hz: int
    blocks: Iterable[Floats]
    expected_s: float = 0.0
    samples_read: int = 0
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not LOWEST_RATE_HZ <= self.rate_hz <= HIGHEST_RATE_HZ:
            raise AudioError(
                f"{self.name} claims a sample rate of {self.rate_hz} Hz, outside "
                f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ:,} Hz. Its header is probably damaged."
            )

    def __iter__(self) -> Iterator[Floats]:
        try:
            for block in self.blocks:
                self.samples_read += len(block)
                yield block
        except OSError as error:
            raise _unreadable(self.name, error) from error
        if self.samples_read == 0:
            raise AudioError(f"{self.name} holds no samples. Leave it out.")

    @property
    def duration_s(self) -> float:
        """How much has been read so far."""
        return self.samples_read / self.rate_hz

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def warn(self) -> None:
        """Pass the notes on to a Python caller."""
        for text in self.notes:
            warnings.warn(f"{self.name} {text}.", WingbeatWarning, stacklevel=3)


@contextmanager
def open_audio(audio: AudioLike) -> Iterator[AudioSource]:
    """Open a file in any common container, or wrap audio that is already in memory."""
    if isinstance(audio, Audio):
        yield _from_memory(audio)
        return
    with ExitStack() as stack:
        try:
            source = _from_file(Path(audio), stack)
        except OSError as error:
            raise _unreadable(str(audio), error) from error
        yield source


def read_audio(path: str | PathLike[str]) -> Audio:
    """Read a whole recording as mono float32 samples at its own rate."""
    with open_audio(path) as source:
        samples = np.concatenate(list(source))
    source.warn()
    return Audio(samples, source.rate_hz)


def read_excerpt(path: str | PathLike[str], start_s: float, length_s: float) -> Audio:
    """Read a stretch of a recording, or as much of it as there is."""
    blocks = [np.empty(0, np.float32)]
    with open_audio(path) as source:
        start, length = round(start_s * source.rate_hz), round(length_s * source.rate_hz)
        for block in source:
            if source.samples_read > start:
                blocks.append(block[max(0, len(block) - (source.samples_read - start)) :])
            if source.samples_read >= start + length:
                break
    return Audio(np.concatenate(blocks)[:length], source.rate_hz)


def _from_memory(audio: Audio) -> AudioSource:
    samples = np.asarray(audio.samples, np.float32)
    if samples.ndim != 1:
        raise AudioError(f"The audio has shape {samples.shape}. Give one channel, as a 1-D array.")
    source = AudioSource("The audio", audio.rate_hz, [])
    source.expected_s = audio.duration_s
    source.blocks = _finite(np.split(samples, range(1 << 17, len(samples), 1 << 17)), source)
    return source


def _from_file(path: Path, stack: ExitStack) -> AudioSource:
    file = stack.enter_context(path.open("rb"))
    if not file.peek(1):
        raise AudioError(f"{path} is an empty file. Copy it again, or leave it out.")
    if layout := wav.read_layout(file):
        source = AudioSource(str(path), layout.rate_hz, [])
        source.expected_s = layout.frames / layout.rate_hz
        _note_missing_end(source, layout)
        blocks, channels = wav.read_blocks(file, layout), layout.channels
        if layout.is_float:
            blocks = _finite(blocks, source)
    else:
        from wingbeat.audio.decode import Decoder  # FFmpeg is slow to load, and WAV needs none

        decoder = stack.enter_context(Decoder(path, lambda text: source.note(text)))
        source = AudioSource(str(path), decoder.rate_hz, [], decoder.duration_s)
        blocks, channels = _finite(decoder.blocks(), source), decoder.channels
    if channels > MOST_CHANNELS:
        raise AudioError(f"{path} has {channels} channels. Split it into {MOST_CHANNELS} or fewer.")
    source.blocks = mix_down(blocks)
    return source


def _note_missing_end(source: AudioSource, layout: wav.WavLayout) -> None:
    if layout.promised_frames is None:
        source.note("has an unfinished header, and was read to the end of the file")
    elif (promised_s := layout.promised_frames / layout.rate_hz) > source.expected_s + 0.05:
        source.note(f"ends early: {source.expected_s:.1f} s of {promised_s:.1f} s are present")


def _finite(blocks: Iterable[Floats], source: AudioSource) -> Iterator[Floats]:
    """One NaN would spread through a Fourier transform and hide a whole tile."""
    for block in blocks:
        if np.isfinite(block).all():
            yield block
        else:
            source.note("has samples that are not numbers, which were read as silence")
            yield np.nan_to_num(block, nan=0, posinf=0, neginf=0)


def _unreadable(name: str, error: OSError) -> AudioError:
    return AudioError(
        f"{name} cannot be read: {error.strerror or error}. Check the name, the disk or the card."
    )
