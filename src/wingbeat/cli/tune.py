"""``wingbeat tune``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.reports import finish, print_tables, working
from wingbeat.cli.terminal import columns, say
from wingbeat.core.wording import counted

_ROWS_SHOWN = 20


def tune(
    data: options.Data,
    recipe: Annotated[str, typer.Option(metavar="R", help="One of 'wingbeat recipes'.")],
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,...", help="Values to try; may be repeated."),
    ] = None,
    changes: options.Changes = None,
    settings_file: options.SettingsFile = None,
    folds: Annotated[int | None, typer.Option(help="Folds by group. The default is 10.")] = None,
    test_share: Annotated[
        float | None, typer.Option(help="Keep this share apart, and test the winner on it.")
    ] = None,
    metric: Annotated[str, typer.Option(help="f1, or average_precision.")] = "f1",
    background: options.Background = None,
    seed: options.Seed = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write and resume here. The default is wingbeat-tuning-R."
        ),
    ] = None,
) -> None:
    """Search for a recipe's best settings."""
    from wingbeat.evaluation import tuning
    from wingbeat.evaluation.tables import LEVELS, METRICS
    from wingbeat.evaluation.tuning_folder import BEST
    from wingbeat.training.recipes.registry import find_recipe
    from wingbeat.training.recipes.settings import split_pairs

    folder = output or Path(f"wingbeat-tuning-{find_recipe(recipe).name}")
    values = {name: options.split_list(own) for name, own in split_pairs(grid or []).items()}
    with working() as progress:
        found = tuning.tune(
            data, recipe, values, settings=options.gather_settings(settings_file, changes),
            output=folder, folds=folds, test_share=test_share, metric=metric, background=background,
            seed=seed, progress=progress,
        )  # fmt: skip
    rows = [
        (each.title, f"{each.mean:.3f}", "-" if each.deviation is None else f"{each.deviation:.3f}")
        for each in found.candidates[:_ROWS_SHOWN]
        if each.mean is not None
    ]
    print(f"{LEVELS[found.level]}, {found.protocol}, at a threshold of 0.5")
    print(columns([("settings", METRICS[found.metric], "deviation"), *rows]), "\n", flush=True)
    if found.test:
        print_tables(found.test)
    else:
        say("The winner of a search flatters itself. For a figure to report, add --test-share.")
    if found.resumed:
        say(f"{counted(found.resumed, 'fit')} came from an earlier run.")
    use = f"--recipe {found.recipe} --settings {folder / BEST}"
    finish(found.notes, found.problems, f"To train with the best settings, give: {use}")
