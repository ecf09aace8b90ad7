"""Passing a job's notes on to a Python caller."""

import warnings
from collections.abc import Iterable

from wingbeat.core.errors import WingbeatWarning


def warn_caller(messages: Iterable[str]) -> None:
    """Warn whoever called a public function of what the command line would print."""
    for message in messages:
        warnings.warn(message, WingbeatWarning, stacklevel=3)
