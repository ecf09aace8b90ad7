"""``wingbeat train``."""

import time
from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli.cards import card_text
from wingbeat.cli.terminal import EXIT_SOME_REFUSED, counted, duration, progress_bars, say


def train(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA",
            help="A folder of class folders, a folder of audio with Audacity or Raven files, "
            "or a labels table.",
        ),
    ],
    output: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    recipe: Annotated[str, typer.Option(help="wavelet, or mel.")] = "wavelet",
    background: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Recordings with no target in them.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    steps: Annotated[
        int | None, typer.Option(min=2, help="Batches to learn from. The default suits the data.")
    ] = None,
) -> None:
    """Train a detector from labelled recordings."""
    from wingbeat.models.model import check_model_path
    from wingbeat.training.trainer import run_training

    started_s = time.perf_counter()
    check_model_path(output)
    with progress_bars() as bars:
        trained = run_training(
            data, recipe, background=background, seed=seed, steps=steps, start_stage=bars.stage
        )
    trained.model.save(output)
    for note in trained.notes:
        say(f"Note: {note}")
    for problem in trained.problems:
        say(f"Left out: {problem}")
    print(card_text(trained.model), flush=True)
    say(f"\nSaved {output} after {duration(time.perf_counter() - started_s)}.")
    if trained.problems:
        say(f"{counted(len(trained.problems), 'input')} could not be used; the causes are above.")
        raise typer.Exit(EXIT_SOME_REFUSED)
