"""What every label reader gives: the annotations, and the rows that could not be read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from wingbeat.core.events import Annotation

# Decoders and labelling programs disagree a little about where a compressed file ends.
_MAX_OVERRUN_S = 0.25


@dataclass(frozen=True)
class BadRow:
    """A row that could not be read, and the audio it was about, if that is known."""

    message: str
    file: Path | None = None


@dataclass
class LabelSheet:
    """All that one label file says.

    ``unchecked`` are a model's rows among a person's. A sheet that ``is_from_editor`` has the times
    of the stored files. ``next_files`` gives, by a box's origin, the file that it runs on into.
    """

    annotations: list[Annotation] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: list[Annotation] = field(default_factory=list)
    is_from_editor: bool = False
    next_files: dict[str, Path] = field(default_factory=dict)

    def add_bad_row(self, origin: str, fault: str | ValueError, file: Path | None = None) -> None:
        self.bad_rows.append(BadRow(f"{origin}: {fault}. Correct the row.", file))

    def reject(self, find_fault: Callable[[Annotation], str | None]) -> None:
        """Turn each annotation that has a fault into a bad row."""
        kept = []
        for annotation in self.annotations:
            if fault := find_fault(annotation):
                self.add_bad_row(annotation.origin, fault, annotation.file)
            else:
                kept.append(annotation)
        self.annotations = kept


def past_the_end(annotation: Annotation, duration_s: float) -> str | None:
    """Give the fault of an annotation that does not fit a recording of this length."""
    start_s, end_s = annotation.span_s or (0, 0)
    if start_s > duration_s or end_s > duration_s + _MAX_OVERRUN_S:
        return (
            f"{annotation.label!r} runs to {end_s:g} s, past the end of "
            f"{annotation.file or 'its recording'} at {duration_s:.2f} s"
        )
    return None
