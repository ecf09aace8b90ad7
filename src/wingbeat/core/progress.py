"""How long jobs tell an interface how far they are."""

from collections.abc import Callable

Advance = Callable[[], None]
StartStage = Callable[[str, int], Advance]
"""Is told a stage's name and size, and gives the function to call after each of its parts."""


def no_progress(name: str, size: int) -> Advance:
    return lambda: None
