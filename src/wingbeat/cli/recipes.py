"""``wingbeat recipes``."""

from typing import Annotated

import typer

from wingbeat.cli.terminal import columns


def recipes(
    recipe: Annotated[str | None, typer.Argument(help="Print its settings, as TOML.")] = None,
) -> None:
    """List the recipes, or show one's settings."""
    from wingbeat.training.recipes.registry import find_recipe, list_recipes, recipe_settings
    from wingbeat.training.recipes.settings import SETTINGS, as_toml

    if recipe is None:
        print("\n".join(list_recipes()))
        return
    rows = [
        (f"# {name}", f"# {SETTINGS[name].meaning}; by default it suits the data")
        if value is None
        else (f"{name} = {as_toml(value)}", f"# {SETTINGS[name].meaning}")
        for name, value in recipe_settings(recipe).items()
    ]
    print(f"[{find_recipe(recipe).name}]\n{columns(rows)}")
