"""The result of `explain`."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from wingbeat.core.atomic import write_atomically
from wingbeat.evaluation.explanation import ClassExplanation
from wingbeat.reports.evaluation.json_file import write_json


@dataclass(frozen=True)
class Explanation:
    """What a model listens to. ``warnings`` say where it seems to have learnt the microphone."""

    model: str
    classes: dict[str, ClassExplanation]
    warnings: list[str]
    notes: list[str]
    problems: list[str]

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the JSON and the picture, and give the latter's path."""
        from wingbeat.reports.figures.spectra import draw_spectra  # Matplotlib is slow to load

        write_json(Path(folder, "explanation.json"), self)
        spectra = {label: explained.spectra for label, explained in self.classes.items()}
        peaks_hz = {label: explained.peaks_hz for label, explained in self.classes.items()}
        path = Path(folder, "explanation.png")
        with write_atomically(path) as file:
            file.write(draw_spectra(spectra, peaks_hz, f"What {self.model} is most sure of"))
        return path
