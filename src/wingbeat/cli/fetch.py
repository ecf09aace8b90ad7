"""``wingbeat fetch xeno-canto``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli.reports import finish
from wingbeat.cli.terminal import columns, say, showing_progress
from wingbeat.core.wording import counted

app = typer.Typer(help="Build a training folder from a public archive.", no_args_is_help=True)


@app.command("xeno-canto")
def xeno_canto(
    species: Annotated[list[str], typer.Argument(help='Scientific names, such as "Parus major".')],
    output: Annotated[Path, typer.Option(metavar="DIR", help="The folder to fill.")] = Path(
        "xeno-canto"
    ),
    most: Annotated[int, typer.Option(min=1, help="Recordings of each species.")] = 30,
    query: Annotated[str, typer.Option(help="Xeno-canto's own search tags.")] = 'q:">C" len:"<120"',
) -> None:
    """Download recordings with their credits. Put your key in XENO_CANTO_KEY."""
    from wingbeat.workflows.fetching.xeno_canto import fetch_xeno_canto

    with showing_progress() as progress:
        result = fetch_xeno_canto(species, output, most=most, query=query, progress=progress)
    summary = f"Downloaded {counted(result.downloaded, 'recording')}."
    if result.recordings:
        rows = [(name, str(count)) for name, count in result.recordings.items()]
        say(columns([("species", "recordings"), *rows]))
        summary += f" Their licences are in {output / 'credits.csv'}; many forbid paid use."
    finish(result.notes, result.problems, summary)
