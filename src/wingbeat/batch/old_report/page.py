"""Writing the report."""

import base64
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from wingbeat.audio.clips import clip_span_s
from wingbeat.audio.playback import playable_wav
from wingbeat.audio.speech import mute_speech
from wingbeat.batch.collection import Collection
from wingbeat.batch.export_files import ExportFiles
from wingbeat.batch.results import RunResults
from wingbeat.batch.run_tables import clock_time
from wingbeat.core.errors import AudioError, WingbeatError
from wingbeat.formats.results import csv_rows
from wingbeat.inference.species import split_name
from wingbeat.reports.figures.canvas import render
from wingbeat.reports.figures.recording import draw_clip
from wingbeat.batch.old_report import parts
from wingbeat.batch.old_report.methods import methods
from wingbeat.batch.old_report.summary import Example, Summary, summarise

_MOST_CLIPS, _LONGEST_CLIP_S = 18, 6.0


@dataclass(frozen=True)
class _Clip:
    example: Example
    png: bytes
    wav: bytes
    slowed: int
    muted_s: float


def report(
    run: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    keep_speech: bool = False,
) -> Path:
    """Write a run's report into ``output``, by default RUN/report, and give the page's path.

    ``output`` may also name the page itself. Voices in the example clips are muted.
    """
    target = Path(output or Path(run, "report"))
    is_page = target.suffix.lower() in (".html", ".htm")
    page, folder = (
        (target, target.with_name(f"{target.stem}-files"))
        if is_page
        else (target / "report.html", target)
    )
    with RunResults(run) as results:
        notes = [f"{results.waiting:,} recording(s) are not scanned yet."] * bool(results.waiting)
        files = ExportFiles(Path(run), page, "report")
        try:
            write_report(results, files, page, folder, notes, keep_speech=keep_speech)
            files.remove_stale()
        finally:
            files.remember()
    return page


def write_report(
    collection: Collection,
    files: ExportFiles,
    page: Path,
    folder: Path | None,
    notes: list[str],
    *,
    keep_speech: bool = False,
) -> None:
    """Without a ``folder``, only the page is written."""
    if not collection.recordings:
        raise WingbeatError(f"{collection.name} has no scanned recording to report on.")
    files.check(page)
    summary = summarise(collection)
    sections, paragraph = [parts.species_rows(summary), *parts.figures(summary)], methods(summary)
    pictures = {part.name: render("png", part.draw) for part in sections if part.draw}
    if folder:
        files.write(folder / "methods.txt", paragraph.encode(errors="backslashreplace") + b"\n")
        for part in sections:
            with files.open(folder / f"{part.name}.csv") as file:
                csv_rows(file, part.columns).write(part.rows)
            if part.draw:
                files.write(folder / f"{part.name}.png", pictures[part.name])
                files.write(folder / f"{part.name}.svg", render("svg", part.draw))
    clips = _clips(summary, notes, keep_speech)
    pages = Environment(
        loader=PackageLoader("wingbeat.batch.old_report"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["base64"] = lambda raw: base64.b64encode(raw).decode()
    text = pages.get_template("survey.html").render(
        summary=summary, sections=sections, pictures=pictures, clips=clips, notes=notes,
        methods=paragraph, split_name=split_name, clock_time=clock_time, keep_speech=keep_speech,
    )  # fmt: skip
    files.write(page, text.encode(errors="backslashreplace"))


def _clips(summary: Summary, notes: list[str], keep_speech: bool) -> list[_Clip]:
    clips, lost = [], 0
    # BirdNET has classes for people's own sounds, which are nobody's example.
    for label in [k for k in summary.labels if keep_speech or not k.startswith("Human ")][
        :_MOST_CLIPS
    ]:
        found = (example := summary.examples[label]).detection
        start_s, end_s = clip_span_s(
            found.start_s, min(found.end_s, found.start_s + _LONGEST_CLIP_S)
        )
        try:
            audio = next(summary.collection.cut(example.recording, [(start_s, end_s)]))[1]
        except AudioError:
            lost += 1
            continue
        audio, muted_s = (audio, 0.0) if keep_speech else mute_speech(audio)
        png = draw_clip(audio, start_s, (found.start_s, min(found.end_s, end_s)))
        clips.append(_Clip(example, png, *playable_wav(audio), muted_s))
    if lost:
        notes.append(f"{lost} example clip(s) are missing, since their recordings are not at hand.")
    return clips
