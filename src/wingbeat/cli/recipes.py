"""``wingbeat recipes``."""

from typing import Annotated

import typer

from wingbeat.cli.terminal import columns


def recipes(
    recipe: Annotated[str | None, typer.Argument(help="Print its settings, as TOML.")] = None,
) -> None:
    """List the recipes, or show one's settings."""
    from wingbeat.training.recipes.registry import find_recipe, list_recipes, recipe_settings
    from wingbeat.training.recipes.settings import as_toml

    if recipe is None:
        print("\n".join(list_recipes()))
        return
    found = find_recipe(recipe)
    rows = []
    for name, value in recipe_settings(recipe).items():
        meaning = found.definitions[name].meaning
        if value is None:
            rows.append((f"# {name}", f"# {meaning}; by default it suits the data"))
        else:
            rows.append((f"{name} = {as_toml(value)}", f"# {meaning}"))
    print(f"[{found.name}]\n{columns(rows)}")
