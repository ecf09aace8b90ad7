"""Every setting that a recipe can have: its meaning, its range, and how users write it."""

import difflib
import json
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from wingbeat.core.errors import TrainingError
from wingbeat.formats.numbers import parse_number
from wingbeat.formats.text import read_text

Settings = Mapping[str, Any]

_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Setting:
    meaning: str
    kind: type
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()

    @property
    def wanted(self) -> str:
        if self.kind is bool:
            return "true or false"
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        number = "a whole number" if self.kind is int else "a number"
        return f"{number} from {self.low:,.10g} to {self.high:,.10g}"

    def parse(self, value: object) -> Any:
        """Read a value as typed, or as TOML or Python gives it. Raises ValueError."""
        text = str(value).strip().strip("\"'").lower()
        if self.kind is bool and text in _TRUTHS:
            return _TRUTHS[text]
        if text in self.choices:
            return text
        if self.kind in (int, float) and isinstance(value, str | Real):
            number = parse_number(text, comma_may_group=True)
            if self.low <= number <= self.high and self.kind(number) == number:
                return self.kind(number)
        raise ValueError(text)


SETTINGS = {
    "rate_hz": Setting("Sample rate that audio is brought to", int, 500, 500_000),
    "low_hz": Setting("Lowest band", float, 1, 250_000),
    "high_hz": Setting("Highest band", float, 10, 250_000),
    "bands": Setting("Number of wavelet scales or mel bands", int, 8, 1024),
    "mu": Setting("The bump wavelet's centre", float, 1, 20),
    "sigma": Setting("Its half-width: less is finer in frequency, coarser in time", float, 0.01, 3),
    "window": Setting("Samples in a Fourier frame", int, 16, 1 << 15),
    "hop": Setting("Samples from one frame to the next", int, 8, 1 << 15),
    "coefficients": Setting("Number of MFCCs", int, 1, 1024),
    "width": Setting("Frames in a patch, which gets one score", int, 1, 8192),
    "average": Setting("Average a patch's frames into one", bool),
    "logarithm": Setting("Spectra in decibels, not as magnitudes", bool),
    "keep_level": Setting("Let loudness count. The model then depends on gain", bool),
    "standardise": Setting("Give each dimension mean 0 and deviation 1", bool),
    "reduction": Setting("How dimensions are cut down", str, choices=("none", "pca", "rfe")),
    "dimensions": Setting("How many the reduction keeps", int, 1, 1024),
    "most_patches": Setting("Train on a random sample of at most this many", int, 10, 10_000_000),
    "first_s": Setting("Train on only the start of each recording; 0 is all", float, 0, 1e6),
    "kernel": Setting("Height and width of the convolution", int, 1, 32),
    "filters": Setting("Number of convolution filters", int, 1, 4096),
    "dense": Setting("Units in each dense layer", int, 1, 4096),
    "layers": Setting("Number of dense layers", int, 1, 8),
    "dropout": Setting("Share of dense units dropped in training", float, 0, 0.95),
    "optimiser": Setting("How weights are updated", str, choices=("adam", "adadelta")),
    "learning_rate": Setting("The optimiser's step size; 1 for Adadelta", float, 1e-7, 10),
    "batch": Setting("Patches for each update", int, 1, 4096),
    "epochs": Setting("Most passes over the patches", int, 1, 10_000),
    "patience": Setting("Stop after so many passes with no gain; 0 is never", int, 0, 10_000),
    "c": Setting("The penalty on errors of an SVM or a head", float, 1e-4, 1e4),
    "gamma": Setting("Its kernel's sharpness, times the usual", float, 1e-4, 1e4),
    "trees": Setting("Trees in the forest", int, 1, 2000),
    "leaf": Setting("Fewest patches in a leaf", int, 1, 10_000),
    "steps": Setting("Batches to learn from", int, 2, 10_000_000),
    "median_s": Setting("Length of a median filter over the scores; 0 is none", float, 0, 600),
    "longest_gap_s": Setting("Events join across gaps up to this long", float, 0, 3600),
    "shortest_s": Setting("Shorter events are dropped", float, 0, 3600),
}


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def parse_settings(typed: Settings, valid: Iterable[str], owner: str) -> dict[str, Any]:
    """Check names and values. ``owner`` says, for messages, whose settings they are."""
    parsed, names = {}, list(valid)
    for key, value in typed.items():
        if (name := setting_name(key)) not in names:
            raise TrainingError(
                f"{owner} has no setting {key!r}.{suggest(name, names)} "
                f"The valid ones are: {', '.join(names)}."
            )
        try:
            parsed[name] = SETTINGS[name].parse(value)
        except ValueError:
            raise TrainingError(
                f"The setting {name} must be {SETTINGS[name].wanted}, not {value!r}."
            ) from None
    return parsed


def suggest(typed: str, names: Iterable[str]) -> str:
    close = difflib.get_close_matches(typed, list(names), n=1, cutoff=0.7)
    return f" Did you mean {close[0]}?" if close else ""


def split_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """Read ``name=value`` texts.

    >>> split_pairs(["median-s = 1"])
    {'median_s': '1'}
    """
    split = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (equals and name.strip() and value.strip()):
            raise TrainingError(f"{pair!r} is not a setting. Write NAME=VALUE, as in median_s=1.")
        split[setting_name(name)] = value.strip()
    return split


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TrainingError(
            f"{path} is not valid TOML: {error}. Write one setting a line, as in median_s = 1.5 "
            'or optimiser = "adam".'
        ) from error


def as_toml(value: Any) -> str:
    return json.dumps(value)
