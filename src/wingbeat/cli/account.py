"""``wingbeat account``."""

import typer

from wingbeat.cli.serve import DataFolder
from wingbeat.cli.terminal import say
from wingbeat.web.hosted.startup import DEFAULT_DATA, open_data

app = typer.Typer(help="The accounts of a server.", no_args_is_help=True)


@app.command()
def reset(email: str, data: DataFolder = DEFAULT_DATA) -> None:
    """Print a one-time link at which this person chooses a new password."""
    open_data(data)
    from wingbeat.web.hosted.provisioning import password_link

    print(password_link(email))


@app.command()
def close(email: str, data: DataFolder = DEFAULT_DATA) -> None:
    """Shut this person out. 'account reset' lets them back in."""
    open_data(data)
    from wingbeat.web.hosted.provisioning import close_account

    close_account(email)
    say(f"{email} can no longer log in.")
