"""``wingbeat evaluate``."""

from wingbeat.cli import options
from wingbeat.cli.reports import output_folder, present
from wingbeat.cli.terminal import showing_progress


def evaluate(
    data: options.Data,
    model: options.SavedModel = None,
    recipe: options.Recipe = None,
    changes: options.Changes = None,
    settings_file: options.SettingsFile = None,
    folds: options.Folds = None,
    repeats: options.Repeats = None,
    test_share: options.TestShare = None,
    splits: options.Splits = None,
    threshold: options.Threshold = None,
    background: options.Background = None,
    seed: options.Seed = 0,
    include_seen: options.IncludeSeen = False,
    output: options.Folder = None,
    columns: options.Columns = None,
) -> None:
    """Test a saved model, or a recipe on splits."""
    from wingbeat.workflows import evaluate as workflow

    folder = output_folder(output, "evaluation")
    with showing_progress() as progress:
        report = workflow.evaluate(
            data,
            model,
            recipe=recipe,
            settings=options.gather_settings(settings_file, changes),
            folds=folds,
            repeats=repeats,
            test_share=test_share,
            splits=splits,
            threshold=threshold,
            background=background,
            seed=seed,
            include_seen=include_seen,
            progress=progress,
        )
    present(report, folder)
