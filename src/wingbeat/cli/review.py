"""``wingbeat review``."""

from typing import Annotated

import typer

from wingbeat.cli import options
from wingbeat.web.hosted.startup import check_installed


def review(
    run: options.RunFolder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The default is any free one.")] = 0,
    author: Annotated[str | None, typer.Option(help="Your name, for the verdicts.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Listen to a run's detections, judge them and draw labels, in your browser."""
    check_installed()
    import threading
    import webbrowser

    from wingbeat.web.pages.local.server import serve_review

    def announce(link: str) -> None:
        print(f"Review {run} at this link, and press Ctrl-C when you are done:")
        print(f"  {link}", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    serve_review(run, port, author, announce)
