"""Opening a recording as a stream of mono blocks."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import PurePath
from typing import BinaryIO

import numpy as np

from wingbeat.audio import recorders, wav
from wingbeat.audio.channels import mix_down
from wingbeat.audio.clips import cut_spans
from wingbeat.audio.health import DEAD, Health
from wingbeat.audio.locations import is_url, open_location
from wingbeat.audio.provenance import Provenance, from_name
from wingbeat.audio.riff import read_riff
from wingbeat.audio.sniffing import HEAD_BYTES, why_not_audio
from wingbeat.core.errors import AudioError, Cause, WingbeatWarning
from wingbeat.core.signals import Audio, Floats

LOWEST_RATE_HZ = 100
HIGHEST_RATE_HZ = 2_000_000
MOST_CHANNELS = 256
LONGEST_DAYS = 100

AudioLike = str | PathLike[str] | Audio

_RUN_UP_S, _LEAST_SKIP_S = 1.0, 5.0
_ENDS_EARLY_S = 0.05
_ENDS_EARLY_CODED_S = 0.3


@dataclass
class AudioSource:
    """A recording that can be read once, from start to end.

    ``expected_s`` comes from the header and serves only to plan work. ``provenance`` is
    ``header_facts`` filled in from the name. ``samples_read``,
    ``unrecorded_s``, ``troubles`` (see `Health`) and ``notes``, what the user should hear about
    the file, are complete once it has been read.
    """

    name: str
    rate_hz: int
    blocks: Iterable[Floats]
    expected_s: float = 0.0
    channels: int = 1
    provenance: Provenance = field(default_factory=Provenance)
    header_facts: Provenance = field(default_factory=Provenance)
    samples_read: int = 0
    unrecorded_s: float = 0.0
    troubles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not LOWEST_RATE_HZ <= self.rate_hz <= HIGHEST_RATE_HZ:
            raise AudioError(
                f"{self.name} claims a sample rate of {self.rate_hz} Hz, outside "
                f"{LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ:,} Hz. Its header is probably damaged."
            )
        if self.channels > MOST_CHANNELS:
            raise AudioError(
                f"{self.name} has {self.channels} channels. Split it into {MOST_CHANNELS} or fewer."
            )

    def __iter__(self) -> Iterator[Floats]:
        try:
            for block in self.blocks:
                self.samples_read += len(block)
                yield block
        except OSError as error:
            raise _unreadable(self.name, error) from error
        if self.samples_read == 0:
            raise AudioError(f"{self.name} has a header but holds no samples. Leave it out.")

    @property
    def duration_s(self) -> float:
        """How much has been read so far."""
        return self.samples_read / self.rate_hz

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add_gap(self, seconds: float) -> None:
        """Count a stretch that was never recorded, and that is read as silence."""
        self.unrecorded_s += seconds
        check_length(self.name, self.duration_s + seconds)

    def warn(self) -> None:
        """Pass the notes on to a Python caller."""
        for text in self.notes:
            warnings.warn(f"{self.name} {text}.", WingbeatWarning, stacklevel=3)

    def take(self, blocks: Iterable[Floats]) -> None:
        """Take ``[channel, sample]`` blocks as the recording's sound."""
        self.blocks = self._mixed(blocks)

    def _mixed(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        def inverted() -> None:
            self.note("has channels that cancel each other, so one was turned over")

        health = Health()
        yield from mix_down(health.watch(blocks), self.rate_hz, inverted)
        for trouble, words in health.findings().items() if self.samples_read else ():
            if trouble != DEAD or not self.unrecorded_s:  # nothing may have set its trigger off
                self.troubles.append(trouble)
                self.note(words)


@contextmanager
def open_audio(
    audio: AudioLike, *, name: str | None = None, from_s: float = 0, gapless: bool = False
) -> Iterator[AudioSource]:
    """Open a file or a URL in any common container, or wrap audio that is already in memory.

    ``name`` is what messages call it. Reading may skip to somewhat before ``from_s``, where the
    format makes that quick, and ``samples_read`` then starts there. An AudioMoth's file
    allows that only if it is known to be ``gapless``.
    """
    if isinstance(audio, Audio):
        yield _from_memory(audio)
        return
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open_location(audio))
            source = _from_file(file, audio, name or fspath(audio), stack, from_s, gapless)
        except OSError as error:
            raise _unreadable(name or fspath(audio), error) from error
        yield source


def read_audio(path: str | PathLike[str]) -> Audio:
    """Read a whole recording as mono float32 samples at its own rate."""
    with open_audio(path) as source:
        samples = np.concatenate(list(source))
    source.warn()
    return Audio(samples, source.rate_hz)


def read_excerpt(path: str | PathLike[str], start_s: float, length_s: float) -> Audio:
    """Read a stretch of a recording, or as much of it as there is."""
    return next(read_spans(path, [(start_s, start_s + length_s)]))[1]


def read_spans(
    path: str | PathLike[str],
    spans_s: Sequence[tuple[float, float]],
    *,
    name: str | None = None,
    gapless: bool = False,
) -> Iterator[tuple[int, Audio]]:
    """Yield each span's place and its audio. The options are `open_audio`'s."""
    with open_audio(path, name=name, from_s=min(spans_s)[0], gapless=gapless) as source:
        yield from cut_spans(source, source.rate_hz, spans_s, first=source.samples_read)


def check_length(name: str, seconds: float) -> None:
    if seconds > LONGEST_DAYS * 86400:
        raise AudioError(f"{name} is over {LONGEST_DAYS} days long. Split it, or check its header.")


def finite(blocks: Iterable[Floats], source: AudioSource) -> Iterator[Floats]:
    """One NaN would spread through a Fourier transform and hide a whole tile."""
    for block in blocks:
        if np.isfinite(block).all():
            yield block
        else:
            source.note("has samples that are not numbers, which were read as silence")
            yield np.nan_to_num(block, nan=0, posinf=0, neginf=0)


def _from_memory(audio: Audio) -> AudioSource:
    samples = np.asarray(audio.samples, np.float32)
    if samples.ndim != 1:
        raise AudioError(f"The audio has shape {samples.shape}. Give one channel, as a 1-D array.")
    source = AudioSource("The audio", audio.rate_hz, [], audio.duration_s if audio.rate_hz else 0)
    source.blocks = finite(np.split(samples, range(1 << 17, len(samples), 1 << 17)), source)
    return source


def _from_file(
    file: BinaryIO,
    location: str | PathLike[str],
    name: str,
    stack: ExitStack,
    from_s: float,
    gapless: bool,
) -> AudioSource:
    if not (head := file.read(HEAD_BYTES)):
        raise AudioError(f"{name} is an empty file. Copy it again, or leave it out.")
    riff, stem = read_riff(file), PurePath(location).stem
    header = recorders.from_chunks(riff.chunks) if riff else None
    if riff and header and (layout := wav.describe(riff)):
        rate_hz = header.rate_in_life(layout.rate_hz)
        source = AudioSource(name, rate_hz, [], channels=layout.channels)
        source.expected_s = layout.frames / rate_hz
        check_length(name, source.expected_s)
        if not riff.is_streamed:
            _note_missing_end(source, layout)
        may_have_gaps = header.is_audiomoth or stem.endswith("T")
        if from_s and (gapless or not may_have_gaps):
            source.samples_read = max(0, min(int(from_s * rate_hz), layout.frames - 1))
            layout, may_have_gaps = layout.without_first(source.samples_read), False
        blocks = wav.read_blocks(
            file,
            layout,
            (lambda frames: source.add_gap(frames / rate_hz)) if may_have_gaps else None,
        )
        source.take(finite(blocks, source) if layout.is_float else blocks)
    else:
        from wingbeat.audio.decode import Decoder  # FFmpeg is slow to load, and WAV needs none

        file.seek(0)
        opened = Decoder(file if is_url(location) else location, name, why_not_audio(head))
        decoder, header = stack.enter_context(opened), header or recorders.from_tags(opened.tags)
        rate_hz = header.rate_in_life(decoder.rate_hz)
        expected_s = decoder.duration_s / header.expansion
        source = AudioSource(name, rate_hz, [], expected_s, decoder.channels)
        promised_s = decoder.promised_frames / rate_hz
        if from_s > _LEAST_SKIP_S and header.expansion == 1:
            source.samples_read = decoder.skip_to(from_s - _RUN_UP_S)
        blocks = decoder.blocks(source.note, source.add_gap)
        source.take(finite(blocks, source))
        source.blocks = _checking_end(source.blocks, source, promised_s)
    source.header_facts = header.provenance
    source.provenance = header.provenance.filled_from(from_name(stem))
    return source


def _checking_end(
    blocks: Iterable[Floats], source: AudioSource, promised_s: float
) -> Iterator[Floats]:
    yield from blocks
    if promised_s > source.duration_s + _ENDS_EARLY_CODED_S:
        source.note(_ends_early(source.duration_s, promised_s))


def _note_missing_end(source: AudioSource, layout: wav.WavLayout) -> None:
    promised_s = (layout.promised_frames or 0) / source.rate_hz
    if layout.promised_frames is None:
        source.note("has an unfinished header, and was read to the end of the file")
    elif promised_s > source.expected_s + _ENDS_EARLY_S:
        source.note(_ends_early(source.expected_s, promised_s))


def _ends_early(present_s: float, promised_s: float) -> str:
    return f"ends early: {present_s:.1f} s of the {promised_s:.1f} s that it promises are present"


def _unreadable(name: str, error: OSError) -> AudioError:
    return AudioError(
        f"{name} cannot be read: {error.strerror or error}. Check the name, the disk or the card.",
        Cause.UNREACHABLE,
    )
