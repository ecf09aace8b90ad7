"""Writing a newly trained model's card."""

from wingbeat.models.card import Card
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.protocol import Fitted
from wingbeat.training.validation import Validation

_FEW_RECORDINGS = 5


def describe(
    examples: list[Example], held_out: int, validation: Validation, fitted: Fitted
) -> Card:
    minutes = sum(example.duration_s for example in examples) / 60
    timed = sum(bool(example.timed) for example in examples)
    negatives = sum(not example.labels for example in examples)
    data = [
        f"{len(examples)} recordings, {minutes:.1f} minutes: {timed} with timed labels, "
        f"{len(examples) - timed - negatives} with whole-file labels, {negatives} of background.",
        *fitted.notes,
    ]
    count = len(validation.classes)
    return Card(
        description=f"Finds {count} {'class' if count == 1 else 'classes'} of sound.",
        data=data,
        classes=validation.classes,
        findings=_findings(held_out, validation),
        limits=_limits(examples, validation) + fitted.limits,
    )


def _findings(held_out: int, validation: Validation) -> list[str]:
    if not any(report.validated for report in validation.classes):
        return [
            "There were too few recordings to tell how good this model is. A class needs at least "
            "two, in different groups, and some audio without it."
        ]
    return [
        f"Recordings held out: {held_out}. They gave the figures above, and then joined the last "
        "part of training.",
        *validation.findings,
    ]


def _limits(examples: list[Example], validation: Validation) -> list[str]:
    limits = []
    if unchecked := [report.label for report in validation.classes if not report.validated]:
        limits.append(f"Not validated: {', '.join(unchecked)}.")
    if any(0 < report.held_out_recordings < _FEW_RECORDINGS for report in validation.classes):
        limits.append(f"A figure from under {_FEW_RECORDINGS} held-out recordings is only a hint.")
    if all(example.untimed for example in examples):
        limits.append(
            "It has met no recording without a target, so it may fire on other sounds. "
            "Add some from your sites with --background."
        )
    return limits
