"""Spelling imported labels as the project does, so that one species is one class."""

from collections.abc import Iterable, Sequence
from functools import cache

from wingbeat.core.errors import ModelError
from wingbeat.core.events import BACKGROUND
from wingbeat.inference.species_names import name_index, split_name
from wingbeat.models.registry import load_model


def spell_labels(
    labels: Iterable[str], known: Sequence[str], *, is_birdnet: bool
) -> dict[str, str]:
    """Give each label's class: one of ``known``, or else the form with both of its names.

    BirdNET's results take the installed BirdNET's spelling, as a later scan will.
    """
    written = sorted(set(labels) - {BACKGROUND})
    pairs = [label for label in written if split_name(label)[0] != label]
    in_project = name_index(known)
    among_pairs = name_index(pairs)
    birdnet = cache(lambda: name_index(_birdnet_labels() if is_birdnet else []))
    first_spellings: dict[str, str] = {}
    spelt = {BACKGROUND: BACKGROUND}
    for label in written:
        fitting = in_project.candidates(label)
        if len(fitting) != 1:
            fitting = birdnet().candidates(label)
        if len(fitting) != 1:
            fitting = among_pairs.candidates(label)
            fullest = fitting[0] if len(fitting) == 1 else label
            fitting = [first_spellings.setdefault(split_name(fullest)[0].casefold(), fullest)]
        spelt[label] = fitting[0]
    return spelt


def _birdnet_labels() -> list[str]:
    try:
        return list(load_model("birdnet").labels)
    except ModelError:
        return []
