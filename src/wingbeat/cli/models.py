"""``wingbeat models list`` and ``show``."""

from typing import Annotated

import typer

from wingbeat.cli.cards import card_text
from wingbeat.cli.terminal import columns

app = typer.Typer(help="See which models there are, and read their cards.", no_args_is_help=True)


@app.command("list")
def list_command() -> None:
    """List the models that can be used by name."""
    from wingbeat.models.registry import list_models, load_model

    print(columns([(name, load_model(name).card.description) for name in list_models()]))


@app.command()
def show(
    model: Annotated[str, typer.Argument(help="A model file or name.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole manifest.")] = False,
) -> None:
    """Show a model's card: its classes, data, held-out figures and limits."""
    from wingbeat.models.registry import load_model

    loaded = load_model(model)
    print(loaded.manifest.to_json() if as_json else card_text(loaded))
