"""``wingbeat retrain``, ``adopt`` and ``rollback``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.reports import working
from wingbeat.cli.terminal import columns, say


def retrain(
    run: options.RunFolder,
    data: Annotated[
        Path | None,
        typer.Option(
            "--data",
            metavar="DATA",
            help="The labelled recordings that the model first learnt from.",
        ),
    ] = None,
    recipe: options.Recipe = None,
    seed: options.Seed = 0,
) -> None:
    """Train a new model on a run's verdicts, and compare it with the one in use."""
    from wingbeat.review import adoption

    with working() as progress:
        done = adoption.retrain(run, data=data, recipe=recipe, seed=seed, progress=progress)
    for note in done.notes:
        say(f"Note: {note}")
    print(done.account)
    if rows := done.table:
        print(columns(rows))
    print(done.advice, flush=True)
    say(
        f"Saved {run / adoption.MODELS / done.model.name}.wingbeat. To use it: wingbeat adopt {run}"
    )


def adopt(run: options.RunFolder) -> None:
    """Make the latest retrained model's results the run's own."""
    from wingbeat.review import adoption

    with working() as progress:
        name = adoption.adopt(run, progress=progress)
    say(f"{run} now holds the results of {name}. To go back: wingbeat rollback {run}")


def rollback(run: options.RunFolder) -> None:
    """Go back to the results from before the last adopt."""
    from wingbeat.review import adoption

    say(f"{run} now holds the results of {adoption.roll_back(run)}.")
