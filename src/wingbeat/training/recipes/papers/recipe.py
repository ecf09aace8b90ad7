"""The papers' recipes: each classifier on each transform, such as `svm-stft`, and `mfcc-mlp`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import NamedTuple, Self

from wingbeat.features.patches import PatchTransform
from wingbeat.training.datasets.profiles import SoundProfile
from wingbeat.training.recipes.papers import transforms
from wingbeat.training.recipes.protocol import (
    PYTORCH,
    SCIKIT_LEARN,
    Design,
    Estimator,
    FitOptions,
    Recipe,
)
from wingbeat.training.recipes.settings import (
    BAND_DEFAULTS,
    COMMON_SETTINGS,
    EVENT_DEFAULTS,
    Grid,
    Setting,
    Settings,
)
from wingbeat.training.recipes.sizing import longest_gap_s

DEFAULT_HOP = 256

_WIDTH_GRID = {"width": [1, 10]}
_SETTINGS = {
    **COMMON_SETTINGS,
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
    "trees": Setting("Trees in the forest", int, 1, 2000),
    "leaf": Setting("Fewest patches in a leaf", int, 1, 10_000),
}


class _TransformSpec(NamedTuple):
    build: Callable[[list[SoundProfile], Settings], PatchTransform]
    defaults: Settings


class _ClassifierSpec(NamedTuple):
    """``location`` is a module of this package and a class in it, to be imported when needed."""

    location: str
    libraries: dict[str, str]
    defaults: Settings
    grid: Grid = _WIDTH_GRID


_FOURIER_DEFAULTS = {"rate_hz": None, "window": 512, "logarithm": True}
_MFCC_DEFAULTS = {**BAND_DEFAULTS, "bands": 26, "coefficients": 13, "window": 512}
_PATCH_DEFAULTS = {
    "hop": DEFAULT_HOP,
    "width": 1,
    "average": False,
    "keep_level": False,
    "standardise": True,
    "reduction": "none",
    "dimensions": 88,
    "first_s": 0.0,
}
_NETWORK_DEFAULTS = {"dropout": 0.5, "optimiser": "adam", "learning_rate": None}
_REDUCED_DIMENSIONS = {"pca": 100, "rfe": 88}
_REDUCTION_GRIDS: dict[str, Grid] = {
    "none": {},
    "pca": {"dimensions": [21, 51, 100, 195]},
    "rfe": {"dimensions": [24, 56, 88, 152]},
}

_TRANSFORMS = {
    "wavelet": _TransformSpec(
        transforms.wavelet_patches,
        {**BAND_DEFAULTS, "bands": 256, "mu": 3.0, "sigma": 0.1, "logarithm": True},
    ),
    "stft": _TransformSpec(transforms.stft_patches, _FOURIER_DEFAULTS),
    "mfcc": _TransformSpec(transforms.mfcc_patches, _MFCC_DEFAULTS),
    "handcrafted": _TransformSpec(transforms.handcrafted_patches, _FOURIER_DEFAULTS),
}
_CLASSIFIERS = {
    "cnn": _ClassifierSpec(
        "neural:ConvolutionalNetwork",
        PYTORCH | SCIKIT_LEARN,
        {
            "width": 10,
            "kernel": 3,
            "filters": 32,
            "dense": 128,
            **_NETWORK_DEFAULTS,
            "batch": 128,
            "epochs": 20,
            "patience": 5,
            "most_patches": 20_000,
        },
        {"width": [1, 10], "kernel": [3, 5], "filters": [16, 32], "dense": [64, 128]},
    ),
    "svm": _ClassifierSpec(
        "classical:SupportVectorMachine",
        SCIKIT_LEARN,
        {"c": 1.0, "gamma": 1.0, "most_patches": 8000},
    ),
    "rf": _ClassifierSpec(
        "classical:RandomForest", SCIKIT_LEARN, {"trees": 100, "leaf": 3, "most_patches": 16_000}
    ),
    "nb": _ClassifierSpec("classical:NaiveBayes", SCIKIT_LEARN, {"most_patches": 100_000}),
}
_MLP_NAME = "mfcc-mlp"
_MLP_TRANSFORM = _TransformSpec(transforms.long_mfcc_patches, _MFCC_DEFAULTS)
_MLP = _ClassifierSpec(
    "neural:Perceptron",
    PYTORCH | SCIKIT_LEARN,
    {
        "bands": 128,
        "coefficients": 80,
        "average": True,
        "standardise": False,
        **dict.fromkeys(("window", "hop", "width")),
        "layers": 3,
        "dense": 256,
        **_NETWORK_DEFAULTS,
        "batch": 32,
        "epochs": 100,
        "patience": 0,
        "most_patches": 20_000,
    },
    {"dense": [128, 256, 512], "layers": [2, 3]},
)


@dataclass(frozen=True)
class PaperDesign(Design):
    recipe: "PaperRecipe"
    front_end: PatchTransform

    def create_estimator(self, options: FitOptions) -> Estimator:
        from wingbeat.training.recipes.papers.estimator import PatchEstimator

        classifier_type = resolve_name(f"{__package__}.{self.recipe.classifier.location}")
        return PatchEstimator(classifier_type(self.recipe.settings), self.front_end, options)


@dataclass(frozen=True)
class PaperRecipe(Recipe):
    classifier: _ClassifierSpec
    transform: _TransformSpec

    definitions = _SETTINGS

    @classmethod
    def list_names(cls) -> list[str]:
        endings = (*_TRANSFORMS, "pca", "rfe88")
        return [*(f"{start}-{ending}" for start in _CLASSIFIERS for ending in endings), _MLP_NAME]

    @classmethod
    def find(cls, name: str) -> Self | None:
        if name == _MLP_NAME:
            return cls._combine(name, _MLP, _MLP_TRANSFORM, {})
        classifier, _, transform = name.partition("-")
        reduction = {}
        if match := re.fullmatch(r"(pca|rfe)([1-9]\d{0,2})?", transform):
            transform = "handcrafted"
            dimensions = int(match[2] or _REDUCED_DIMENSIONS[match[1]])
            reduction = {"reduction": match[1], "dimensions": dimensions}
        if classifier not in _CLASSIFIERS or transform not in _TRANSFORMS:
            return None
        return cls._combine(name, _CLASSIFIERS[classifier], _TRANSFORMS[transform], reduction)

    @classmethod
    def _combine(
        cls, name: str, classifier: _ClassifierSpec, transform: _TransformSpec, reduction: Settings
    ) -> Self:
        defaults = {**transform.defaults, **_PATCH_DEFAULTS, **reduction, **classifier.defaults}
        return cls(name, {**defaults, **EVENT_DEFAULTS}, classifier, transform)

    @property
    def libraries(self) -> dict[str, str]:
        return self.classifier.libraries

    def tuning_grid(self) -> Grid:
        return {**self.classifier.grid, **_REDUCTION_GRIDS[self.settings["reduction"]]}

    def _design(self, profiles: list[SoundProfile]) -> Design:
        front_end = self.transform.build(profiles, self.settings)
        return PaperDesign(self, front_end, longest_gap_s(profiles, min(0.1, front_end.step_s * 4)))


def patch_front_end(name: str, settings: Settings) -> PatchTransform:
    """Make one of the papers' transforms alone. ``settings`` must give its ``rate_hz``."""
    transform = _TRANSFORMS[name]
    merged = {**transform.defaults, **_PATCH_DEFAULTS, **settings}
    return transform.build([], {key: value for key, value in merged.items() if value is not None})
