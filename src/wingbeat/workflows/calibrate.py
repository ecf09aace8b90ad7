"""Precision, recall and thresholds from a run's audit."""

from collections.abc import Sequence
from os import PathLike

from wingbeat.core.errors import WingbeatError
from wingbeat.core.progress import Progress, no_progress
from wingbeat.inference.species_names import match_labels
from wingbeat.project.folder.store import open_project
from wingbeat.survey.audit import audit_counts, calibration
from wingbeat.survey.calibration import Calibration
from wingbeat.survey.clips import ClipScores


def calibrate(
    run: str | PathLike[str],
    *,
    precision: float = 0.9,
    labels: Sequence[str] = (),
    apply: bool = False,
    progress: Progress = no_progress,
) -> list[Calibration]:
    """Give each audited class's precision and recall at each threshold, from the run's audit.

    ``apply`` makes exports and reports use the thresholds that reach ``precision``.
    """
    if not 0 < precision < 1:
        raise WingbeatError("The precision must lie between 0 and 1, such as 0.9.")
    with open_project(run) as project:
        in_use = project.require_set()
        if labels:
            wanted = match_labels(labels, in_use.labels, in_use.name)
        else:
            wanted = sorted(audit_counts(project))
        advance = progress("Calibrating", len(wanted))
        results = []
        for label in wanted:
            results.append(calibration(ClipScores(project, label), precision))
            advance()
        if apply:
            project.set_thresholds(
                {result.label: result.threshold for result in results if result.threshold}
            )
    return results
