"""Listening for as long as it takes: reconnecting, keeping the clock, and saving clips."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path

from wingbeat.audio.clips import LONGEST_CLIP_S, clip_span_s, cut_spans, wav_bytes
from wingbeat.audio.provenance import Provenance
from wingbeat.audio.resample import resample
from wingbeat.audio.source import AudioSource
from wingbeat.core.atomic import check_writable, write_atomically
from wingbeat.core.errors import AudioError, OutputError, WingbeatWarning
from wingbeat.core.events import Detection
from wingbeat.core.runtime import single_threaded_blas
from wingbeat.core.signals import Audio, Floats
from wingbeat.core.wording import safe_name
from wingbeat.inference.pipeline import check_band
from wingbeat.models.manifest import EventRule
from wingbeat.models.model import Model
from wingbeat.models.registry import ModelLike, load_model
from wingbeat.workflows.listening.detector import detect_live
from wingbeat.workflows.listening.outbox import Outbox
from wingbeat.workflows.listening.senders import sender_for
from wingbeat.workflows.listening.streams import Stream

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 15.0
_KEPT_S = LONGEST_CLIP_S + 60


@dataclass(frozen=True)
class Heard:
    """The detection's times count from when listening began. ``time`` is its start on the clock."""

    detection: Detection
    time: datetime
    clip: Path | None = None


def listen(
    source: str | PathLike[str] = "mic",
    model: ModelLike | None = None,
    *,
    threshold: float | None = None,
    rate_hz: int | None = None,
    channels: int = 1,
    clips: str | PathLike[str] | None = None,
    forward: str | None = None,
    smtp: str | None = None,
    outbox: str | PathLike[str] = "wingbeat-outbox",
    say: Callable[[str], None] = lambda text: warnings.warn(text, WingbeatWarning, stacklevel=2),
) -> Iterator[Heard]:
    """Yield each event soon after it ends.

    Parameters
    ----------
    source
        "mic" or "mic:NAME", an rtsp:// address, "-" for standard input, or a named pipe. The first
        two are tried again for ever once they fail; a pipe's end is the end.
    rate_hz, channels
        Of a microphone, or of raw 16-bit samples on a pipe.
    clips
        A folder in which to save each event's audio.
    forward, smtp, outbox
        A server's URL, or a mail address and the server to send through. Clips wait in ``outbox``
        until they are delivered.
    say
        Is told of dropped streams and of clips that cannot be saved or sent.
    """
    loaded, stream = load_model(model), Stream(str(source), rate_hz, channels)
    rule = loaded.rule.with_threshold(threshold)
    if clips:
        check_writable(Path(clips, "clip.wav"))
    with single_threaded_blas(), ExitStack() as stack:
        box = Outbox(Path(outbox), sender_for(forward, smtp), say) if forward else None
        if box:
            stack.callback(box.close)
        for heard, audio, start in _through_drops(stream, loaded, rule, say):
            if clips or box:
                heard = replace(heard, clip=_keep(heard, audio, start, clips, box, say))
            yield heard


def _through_drops(
    stream: Stream, model: Model, rule: EventRule, say: Callable[[str], None]
) -> Iterator[tuple[Heard, Audio, datetime]]:
    began_s, heard_s, wait_s, is_down = None, 0.0, _FIRST_WAIT_S, False
    while True:
        cause, source = f"{stream.name} was dropped.", None
        try:
            with stream.open() as source:
                check_band(source, model.front_end)
                if stream.can_return:
                    say(f"Listening to {stream.name} at {source.rate_hz / 1000:g} kHz.")
                began_s = began_s or time.monotonic()
                offset_s = heard_s and round(max(heard_s, time.monotonic() - began_s), 3)
                wait_s, is_down = _FIRST_WAIT_S, False
                yield from _session(source, model, rule, offset_s, stream.can_return)
                heard_s = offset_s + source.duration_s
                for note in source.notes:
                    say(f"{stream.name} {note}.")
        except AudioError as error:
            # A stream that opens but does not suit the model will not get better.
            if not stream.can_return or (source and not is_down and began_s is None):
                raise
            cause = str(error)
        if not stream.can_return:
            return
        if not is_down:
            say(f"{cause} Trying again until it is back.")
        time.sleep(wait_s)
        wait_s, is_down = min(2 * wait_s, _LONGEST_WAIT_S), True


def _session(
    source: AudioSource, model: Model, rule: EventRule, offset_s: float, is_real_time: bool
) -> Iterator[tuple[Heard, Audio, datetime]]:
    recent, start = (
        _Recent(source.rate_hz),
        source.provenance.start or datetime.now(UTC).astimezone(),
    )
    blocks = resample(recent.watch(source), from_hz=source.rate_hz, to_hz=model.rate_hz)
    for found in detect_live(blocks, model, rule):
        if is_real_time:  # a sound card's clock drifts by seconds a day
            start = (recent.arrived - timedelta(seconds=source.duration_s)).astimezone()
        first_s, audio = recent.cut(*clip_span_s(found.start_s, found.end_s))
        moved = replace(found, start_s=offset_s + found.start_s, end_s=offset_s + found.end_s)
        heard = Heard(moved, start + timedelta(seconds=found.start_s))
        yield heard, audio, start + timedelta(seconds=first_s)


class _Recent:
    """The last two minutes of a stream."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._blocks = rate_hz, deque[Floats]()
        self._first = self._held = 0
        self.arrived = datetime.now(UTC)

    def watch(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            self._blocks.append(block)
            self._held, self.arrived = self._held + len(block), datetime.now(UTC)
            while self._held - len(self._blocks[0]) > _KEPT_S * self._rate_hz:
                gone = len(self._blocks.popleft())
                self._first, self._held = self._first + gone, self._held - gone
            yield block

    def cut(self, start_s: float, end_s: float) -> tuple[float, Audio]:
        """Of an event that began too long ago, give the earliest that is left."""
        inside_s = max(0.0, start_s - self._first / self._rate_hz)
        span_s = inside_s, inside_s + end_s - start_s
        audio = next(cut_spans(self._blocks, self._rate_hz, [span_s]))[1]
        return self._first / self._rate_hz + inside_s, audio


def _keep(
    heard: Heard,
    audio: Audio,
    start: datetime,
    clips: str | PathLike[str] | None,
    outbox: Outbox | None,
    say: Callable[[str], None],
) -> Path | None:
    stamp = heard.time.strftime("%Y%m%d_%H%M%S.%f")[:-3] + heard.time.strftime("%z")
    name, clip = (
        f"{stamp}_{safe_name(heard.detection.label)}.wav",
        wav_bytes(audio, Provenance(start)),
    )
    try:
        if outbox:
            outbox.add(name, clip)
        if clips:
            with write_atomically(path := Path(clips, name)) as file:
                file.write(clip)
            return path
    except OutputError as error:
        say(f"{error} Listening goes on.")
    return None
