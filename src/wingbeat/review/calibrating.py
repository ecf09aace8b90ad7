"""A run's calibration, for the command line and for Python."""

from collections.abc import Sequence
from os import PathLike

from wingbeat.batch.results import RunResults
from wingbeat.core.errors import WingbeatError
from wingbeat.inference.species import match_labels
from wingbeat.review.audit import audited_labels, calibration
from wingbeat.review.clips import clip_scores
from wingbeat.batch.old_calibration import Calibration


def calibrate(
    run: str | PathLike[str],
    *,
    precision: float = 0.9,
    labels: Sequence[str] = (),
    apply: bool = False,
) -> list[Calibration]:
    """Give each audited class's precision and recall at each threshold, from the run's audit.

    ``apply`` makes exports and reports use the thresholds that reach ``precision``.
    """
    if not 0 < precision < 1:
        raise WingbeatError("The precision must lie between 0 and 1, such as 0.9.")
    with RunResults(run) as results:
        verdicts, facts = results.verdicts(), results.facts
        wanted = (
            match_labels(labels, facts.labels, facts.name)
            if labels
            else audited_labels(results, verdicts)
        )
        found = [calibration(clip_scores(results, label), verdicts, precision) for label in wanted]
        if apply:
            results.choose_thresholds(
                results.chosen | {c.label: c.threshold for c in found if c.threshold}
            )
    return found
