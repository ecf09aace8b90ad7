"""Recipes by name, each with its settings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from wingbeat.core.errors import TrainingError
from wingbeat.models.registry import PULLABLE, list_backbones
from wingbeat.training.recipes.settings import (
    Settings,
    as_toml,
    parse_settings,
    read_toml,
    setting_name,
    split_pairs,
    suggest,
)

SettingsLike = Settings | str | PathLike[str] | None
"""Settings by name, or a TOML file of them. A table named after a recipe is for it alone."""

DEFAULT_RECIPE = "auto"

# None stands for a value that is taken from the data, or from other settings.
_EVENTS = {"median_s": 0.0, "longest_gap_s": None, "shortest_s": 0.0}
_BAND = dict.fromkeys(("rate_hz", "low_hz", "high_hz", "bands"))
_DEFAULT_NETWORKS: dict[str, Settings] = {
    "wavelet": {**_BAND, "mu": 3.0, "sigma": None, "steps": None},
    "mel": {**_BAND, "steps": None},
}
_FOURIER = {"rate_hz": None, "window": 512, "logarithm": True}
_FRONT_ENDS: dict[str, Settings] = {
    "wavelet": {**_BAND, "bands": 256, "mu": 3.0, "sigma": 0.1, "logarithm": True},
    "stft": _FOURIER,
    "mfcc": {**_BAND, "bands": 26, "coefficients": 13, "window": 512},
    "handcrafted": _FOURIER,
}
_REDUCED_DIMENSIONS = {"pca": 100, "rfe": 88}
_PATCHES = {
    "hop": 256,
    "width": 1,
    "average": False,
    "keep_level": False,
    "standardise": True,
    "reduction": "none",
    "dimensions": 88,
    "first_s": 0.0,
}
_NETWORK = {"dropout": 0.5, "optimiser": "adam", "learning_rate": None}
_CLASSIFIERS: dict[str, Settings] = {
    "cnn": {
        "width": 10,
        "kernel": 3,
        "filters": 32,
        "dense": 128,
        **_NETWORK,
        "batch": 128,
        "epochs": 20,
        "patience": 5,
        "most_patches": 20_000,
    },
    "svm": {"c": 1.0, "gamma": 1.0, "most_patches": 8000},
    "rf": {"trees": 100, "leaf": 3, "most_patches": 16_000},
    "nb": {"most_patches": 100_000},
}
_MFCC_MLP = {
    "bands": 128,
    "coefficients": 80,
    "average": True,
    "standardise": False,
    "window": None,
    "hop": None,
    "width": None,
    "layers": 3,
    "dense": 256,
    **_NETWORK,
    "batch": 32,
    "epochs": 100,
    "patience": 0,
    "most_patches": 20_000,
}
_FRONT_END_NAMES = (*_FRONT_ENDS, "pca", "rfe88")

_HEAD = {"c": 1.0, "gamma": 1.0}
RECIPE_NAMES = (
    "auto",
    *_DEFAULT_NETWORKS,
    *PULLABLE,
    *(f"{classifier}-{front}" for classifier in _CLASSIFIERS for front in _FRONT_END_NAMES),
    "mfcc-mlp",
)


@dataclass(frozen=True)
class Recipe:
    """``classifier`` is None for the default network. ``changed`` are the user's settings."""

    name: str
    classifier: str | None
    front_end: str
    defaults: Settings
    changed: Settings = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        """All that have a value."""
        merged = {**self.defaults, **self.changed}
        return {name: value for name, value in merged.items() if value is not None}

    @property
    def title(self) -> str:
        """The name with the changed settings, in the form that `find_recipe` reads."""
        pairs = [
            f"{name}={as_toml(value)}".replace('"', "") for name, value in self.changed.items()
        ]
        return ":".join([self.name, *pairs])

    @property
    def needs_torch(self) -> bool:
        if self.name == "auto":
            return not list_backbones()
        return self.classifier in (None, "cnn", "mlp")

    def with_settings(self, typed: Settings) -> "Recipe":
        parsed = parse_settings(typed, self.defaults, f"The recipe {self.name}")
        return replace(self, changed={**self.changed, **parsed})


def list_recipes() -> list[str]:
    """The names that `train` accepts."""
    return list(dict.fromkeys([*RECIPE_NAMES, *list_backbones()]))


def recipe_settings(recipe: str) -> dict[str, Any]:
    """Give each of a recipe's settings with its default; None is taken from the data."""
    found = find_recipe(recipe)
    return {**found.defaults, **found.changed}


def find_recipe(recipe: str, settings: SettingsLike = None) -> Recipe:
    """Read ``NAME`` or ``NAME:SETTING=VALUE:...``, whose own settings win over ``settings``."""
    return find_recipes([recipe], settings)[0]


def find_recipes(recipes: Sequence[str], settings: SettingsLike) -> list[Recipe]:
    """Each of ``settings`` goes to the recipes that have it, and one of them must."""
    typed = read_settings(settings)
    tables = {_named(name).name: own for name, own in typed.items() if isinstance(own, dict)}
    shared = {setting_name(k): value for k, value in typed.items() if not isinstance(value, dict)}
    parts = [recipe.split(":") for recipe in recipes]
    plain = [_named(name) for name, *_ in parts]
    if tables and not any(recipe.name in tables for recipe in plain):
        raise TrainingError(
            f"The settings are for {', '.join(tables)}, not for {plain[0].name}. "
            "Choose that recipe, or rename the table."
        )
    owner = f"The recipe {plain[0].name}" if len(plain) == 1 else "This set of recipes"
    parse_settings(shared, {name: None for recipe in plain for name in recipe.defaults}, owner)
    return [
        recipe.with_settings({k: value for k, value in shared.items() if k in recipe.defaults})
        .with_settings(tables.get(recipe.name, {}))
        .with_settings(split_pairs(pairs))
        for recipe, (_, *pairs) in zip(plain, parts, strict=True)
    ]


def read_settings(settings: SettingsLike) -> Settings:
    return read_toml(Path(settings)) if isinstance(settings, str | PathLike) else settings or {}


def _named(typed: str) -> Recipe:
    name = typed.strip().lower().replace("_", "-")
    if name in _DEFAULT_NETWORKS:
        return Recipe(name, None, name, {**_DEFAULT_NETWORKS[name], **_EVENTS})
    if name == "auto":
        return Recipe(name, None, name, {**_DEFAULT_NETWORKS["wavelet"], **_EVENTS})
    if name in PULLABLE or name in list_backbones():
        return Recipe(name, "head", name, {**_HEAD, **_EVENTS})
    if name == "mfcc-mlp":
        defaults = {**_FRONT_ENDS["mfcc"], **_PATCHES, **_MFCC_MLP, **_EVENTS}
        return Recipe(name, "mlp", "mfcc", defaults)
    classifier, _, front = name.partition("-")
    reduction: Settings = {}
    if reduced := re.fullmatch(r"(pca|rfe)([1-9]\d{0,2})?", front):
        dimensions = int(reduced[2] or _REDUCED_DIMENSIONS[reduced[1]])
        front, reduction = "handcrafted", {"reduction": reduced[1], "dimensions": dimensions}
    if classifier not in _CLASSIFIERS or front not in _FRONT_ENDS:
        raise TrainingError(
            f"There is no recipe {typed!r}.{suggest(name, RECIPE_NAMES)} "
            f"Choose from: {', '.join(list_recipes())}."
        )
    defaults = {**_FRONT_ENDS[front], **_PATCHES, **reduction, **_CLASSIFIERS[classifier]}
    return Recipe(name, classifier, front, {**defaults, **_EVENTS})
