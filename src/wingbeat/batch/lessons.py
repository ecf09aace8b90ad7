"""Verdicts as labelled clips, to train on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wingbeat.batch.collection import Collection
from wingbeat.core.errors import AudioError
from wingbeat.core.events import BACKGROUND, UNKNOWN, Annotation
from wingbeat.core.signals import Audio
from wingbeat.core.verdicts import UNSURE, Verdict
from wingbeat.batch.old_judged import Judged

_CONTEXT_S = 2.0


def teachable(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Nothing that touches an audit clip is ever learnt from."""
    audits = Judged(each for each in verdicts if each.stratum)
    return [
        each
        for each in verdicts
        if each.answer != UNSURE
        and not any(
            own.start_s < each.end_s and each.start_s < own.end_s
            for own in audits.within(each.recording)
        )
    ]


def lesson_clips(
    collection: Collection,
    verdicts: list[Verdict],
    folder: Path,
    window_s: float,
    problems: list[str],
) -> Iterator[tuple[Path, Audio, list[Annotation]]]:
    """Yield a place in ``folder`` for each verdict's clip, its audio, and its labels."""
    judged = Judged(verdicts)
    for number, (verdict, start_s, audio) in enumerate(
        excerpts(collection, verdicts, window_s, problems), 1
    ):
        path = folder / f"{number:05}.wav"
        spans = [
            (own.start_s, own.end_s, own.heard)
            for own in judged.within(verdict.recording)
            if own.heard
        ]
        if not window_s:  # nobody vouched for the context
            spans += [(0, verdict.start_s, UNKNOWN), (verdict.end_s, np.inf, UNKNOWN)]
        inside = [
            (max(0.0, a - start_s), min(audio.duration_s, b - start_s), label)
            for a, b, label in spans
        ]
        labels = [
            Annotation(a, b, label, path, group=verdict.recording)
            for a, b, label in inside
            if b > a
        ]
        if not verdict.heard:
            labels.append(Annotation(None, None, BACKGROUND, path, group=verdict.recording))
        yield path, audio, labels


def excerpts(
    collection: Collection, verdicts: list[Verdict], window_s: float, problems: list[str]
) -> Iterator[tuple[Verdict, float, Audio]]:
    """Yield each verdict, where its audio starts in the recording, and that audio.

    With a backbone's ``window_s``, it is the whole windows that the scan met, and else has context.
    """
    by_recording = defaultdict(list)
    for each in verdicts:
        by_recording[each.recording].append(each)
    for key, own in by_recording.items():
        spans_s = [(max(0.0, each.start_s - _CONTEXT_S), each.end_s + _CONTEXT_S) for each in own]
        if window_s:
            windows = [
                ((v.start_s + 1e-3) // window_s, (v.end_s - 1e-3) // window_s + 1) for v in own
            ]
            spans_s = [(first * window_s, stop * window_s) for first, stop in windows]
        try:
            for place, audio in collection.cut(collection.by_key[key], spans_s):
                if len(audio.samples) and np.ptp(audio.samples):
                    yield own[place], spans_s[place][0], audio
        except AudioError as error:
            problems.append(f"{error} Its verdicts were not used.")
