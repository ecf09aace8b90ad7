"""``wingbeat compare``."""

from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.cli.reports import output_folder, present
from wingbeat.cli.terminal import showing_progress


def compare(
    data: options.Data,
    recipes: Annotated[
        list[str],
        typer.Option(
            "--recipe",
            "--recipes",
            metavar="R,R...",
            help="The recipes. One may have settings of its own, as in svm-mfcc:median_s=1.",
        ),
    ],
    changes: options.Changes = None,
    settings_file: options.SettingsFile = None,
    folds: options.Folds = None,
    repeats: options.Repeats = None,
    test_share: options.TestShare = None,
    splits: options.Splits = None,
    threshold: options.Threshold = None,
    background: options.Background = None,
    seed: options.Seed = 0,
    output: options.Folder = None,
    columns: options.Columns = None,
) -> None:
    """Test several recipes on the same splits."""
    from wingbeat.workflows import evaluate as workflow

    folder = output_folder(output, "comparison")
    names = [name for listed in recipes for name in options.split_list(listed)]
    with showing_progress() as progress:
        report = workflow.compare(
            data,
            names,
            settings=options.gather_settings(settings_file, changes),
            folds=folds,
            repeats=repeats,
            test_share=test_share,
            splits=splits,
            threshold=threshold,
            background=background,
            seed=seed,
            progress=progress,
        )
    present(report, folder)
