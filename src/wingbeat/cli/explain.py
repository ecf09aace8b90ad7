"""``wingbeat explain``."""

from wingbeat.cli import options
from wingbeat.cli.reports import finish, output_folder, working
from wingbeat.cli.terminal import columns, printable, say

_HEADER = ("class", "patches", "peaks (Hz)", "likeness to training", "fires on noise alone")


def explain(
    data: options.Data,
    model: options.SavedModel = None,
    recipe: options.Recipe = None,
    changes: options.Changes = None,
    settings_file: options.SettingsFile = None,
    seed: options.Seed = 0,
    output: options.Folder = None,
) -> None:
    """Show which frequencies a model listens to."""
    from wingbeat.evaluation import explaining

    folder = output_folder(output, "explanation")
    settings = options.gather_settings(settings_file, changes)
    with working() as progress:
        found = explaining.explain(
            data, model, recipe=recipe, settings=settings, seed=seed, progress=progress
        )
    rows = [
        (
            *(label, f"{own.patches:,}", " ".join(f"{hz:.0f}" for hz in own.peaks_hz) or "none"),
            *(f"{own.likeness:.2f}", f"{own.fires_on_noise:.0%}"),
        )
        for label, own in found.classes.items()
        if own.likeness is not None
    ]
    print(printable(columns([_HEADER, *rows])), flush=True)
    for warning in found.warnings:
        say(f"Warning: {warning}")
    finish(found.notes, found.problems, f"The spectra are in {found.save(folder)}.")
