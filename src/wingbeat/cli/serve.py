"""``wingbeat serve`` and ``wingbeat worker``."""

from pathlib import Path
from typing import Annotated

import typer

from wingbeat.cli.terminal import printable
from wingbeat.web.hosted.startup import DEFAULT_DATA, open_data

DataFolder = Annotated[
    Path,
    typer.Option(metavar="DIR", envvar="WINGBEAT_SERVER_DATA", help="The server's data folder."),
]
Workers = Annotated[
    int | None,
    typer.Option(min=0, max=256, metavar="N", help="Files scanned at once. Default: up to 4."),
]


def serve(
    data: DataFolder = DEFAULT_DATA,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the site and the API.")] = 8000,
    smtp_port: Annotated[int, typer.Option(min=0, max=65535, help="For devices' mail.")] = 2525,
    host: Annotated[str, typer.Option(help="The address that the site listens on.")] = "127.0.0.1",
    smtp_host: Annotated[
        str | None, typer.Option(help="The address for mail. Default: the same.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Run the monitoring site, its API, its mail receiver and its workers."""
    open_data(data, create=True)
    from wingbeat.web.hosted import serving

    serving.serve((host, port), (smtp_host or host, smtp_port), workers, _announce)


def worker(data: DataFolder = DEFAULT_DATA, workers: Workers = None) -> None:
    """Scan a server's recordings, on this machine or another."""
    open_data(data, migrate=False)
    from wingbeat.web.hosted import serving

    serving.work(workers, _announce)


def _announce(text: str) -> None:
    print(printable(text), flush=True)
