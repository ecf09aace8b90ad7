"""``wingbeat calibrate``."""

from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.terminal import columns, printable, say


def calibrate(
    run: options.RunFolder,
    precision: Annotated[float, typer.Option(help="The precision that is wanted.")] = 0.9,
    label: options.Labels = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Use those thresholds in exports and reports.")
    ] = False,
) -> None:
    """Estimate precision and recall from the audit, and find thresholds."""
    from wingbeat.review import calibrating

    found = calibrating.calibrate(run, precision=precision, labels=label or (), apply=apply)
    for own in found:
        rows = [
            (
                f"{point.threshold:g}",
                *(
                    str(figure or "not enough evidence")
                    for figure in (point.precision, point.recall)
                ),
            )
            for point in own.points
        ]
        table = columns([("threshold", "precision [95%]", "recall [95%]"), *rows])
        print(
            printable(f"{own.label}: {own.reviewed} clips audited\n{table}\n{own.advice}\n"),
            flush=True,
        )
    if not found:
        say(
            "Not enough evidence: nothing is audited yet. Use the audit queue of 'wingbeat "
            f"review {run}'."
        )
    elif chosen := sum(own.threshold is not None for own in found):
        say(
            f"Exports and reports now use {chosen} new threshold(s)."
            if apply
            else "To use them, add --apply."
        )
