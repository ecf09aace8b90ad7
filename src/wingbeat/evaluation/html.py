"""A report as one HTML file that holds its own pictures and sound."""

from dataclasses import dataclass
from pathlib import Path

from wingbeat.audio.playback import playable_wav
from wingbeat.audio.source import read_excerpt
from wingbeat.audio.speech import mute_speech
from wingbeat.core.atomic import write_atomically
from wingbeat.core.errors import AudioError
from wingbeat.core.signals import Audio
from wingbeat.evaluation import tables
from wingbeat.evaluation.json_form import write_json
from wingbeat.evaluation.outcomes import Report, Result
from wingbeat.metrics.results import Mistake
from wingbeat.reports.figures import judging
from wingbeat.reports.figures.recording import draw_clip
from wingbeat.reports.templating import render_template

_CONTEXT_S = 0.75
_MOST_CLIPS = 36  # in all, which keeps a page of many recipes small enough to mail


@dataclass(frozen=True)
class _Picture:
    words: str
    png: bytes


@dataclass(frozen=True)
class _Clip:
    mistake: Mistake
    png: bytes
    wav: bytes
    slowed: int


def save_report(report: Report, folder: Path) -> Path:
    write_json(folder / f"{report.kind}.json", report)
    several = len(report.results) > 1
    clips = max(1, _MOST_CLIPS // 2 // len(report.results))
    page = render_template(
        "evaluation.html",
        report=report,
        description=tables.describe(report),
        tables=tables.summary_tables(report, brief=False),
        pictures=_shared_pictures(report),
        sections=[
            (own, tables.class_tables(own) if several else [], _pictures(own), _clips(own, clips))
            for own in report.results
        ],
    )
    with write_atomically(path := folder / f"{report.kind}.html") as file:
        file.write(page.encode(errors="backslashreplace"))
    return path


def _shared_pictures(report: Report) -> list[_Picture]:
    name, level = next(iter(report.results[0].levels.items()))
    unit, pictures = tables.LEVELS[name], []
    levels = {result.name: result.levels[name] for result in report.results}
    if len(levels) > 1 and len(level.curves) == 1:
        curves = {k: curve for k, own in levels.items() for curve in own.curves.values()}
        words = f"{unit}: precision against recall"
        pictures.append(_Picture(words, judging.draw_precision_recall(curves)))
    if len(report.splits) > 1:
        rows = {k: own.overall for k, own in levels.items()}
        if len(levels) == 1 and len(level.classes) > 1:
            rows = {**level.classes, "overall": level.overall}
        boxes = {
            tables.METRICS[key]: {k: own[key].by_split for k, own in rows.items() if key in own}
            for key in ("f1", "average_precision")
        }
        pictures.append(_Picture(f"{unit}, split by split", judging.draw_boxes(boxes)))
    return pictures


def _pictures(result: Result) -> list[_Picture]:
    name, level = next(iter(result.levels.items()))
    pictures = []
    if level.curves:
        words = f"{tables.LEVELS[name]}: precision against recall"
        pictures.append(_Picture(words, judging.draw_precision_recall(level.curves)))
    for unit, confusion in result.confusions.items():
        words = f"Confusion matrix, in {unit}"
        pictures.append(_Picture(words, judging.draw_confusion(confusion)))
    if result.curves:
        words = "Loss and accuracy in training, a line for each split. The held-out recordings "
        words += "are cut from the training side"
        pictures.append(_Picture(words, judging.draw_learning(result.curves)))
    return pictures


def _clips(result: Result, most_of_a_kind: int) -> list[_Clip]:
    clips = []
    for kind in ("false alarm", "miss"):
        for mistake in [each for each in result.mistakes if each.kind == kind][:most_of_a_kind]:
            start_s = max(0.0, mistake.start_s - _CONTEXT_S)
            if audio := _excerpt(mistake.file, start_s, mistake.end_s + _CONTEXT_S):
                png = draw_clip(audio, start_s, (mistake.start_s, mistake.end_s))
                clips.append(_Clip(mistake, png, *playable_wav(audio)))
    return clips


def _excerpt(file: Path, start_s: float, end_s: float) -> Audio | None:
    try:
        audio = read_excerpt(file, start_s, end_s - start_s)
    except AudioError:
        return None  # a card pulled since the test should not cost the figures
    return mute_speech(audio)[0] if len(audio.samples) else None
