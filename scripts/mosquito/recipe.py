"""The built-in model's settings, and its training."""

from dataclasses import replace
from pathlib import Path

from wingbeat import Annotation, Model
from wingbeat.features.front_end import WaveletFrontEnd
from wingbeat.training.recipes import find_recipe
from wingbeat.training.trainer import run_training
from wingbeat.training.wavelet_plan import Plan

from .material import generated_labels, real_labels

STEPS = 4000
# The lowest that gave under three false events an hour on the development half of the bird and
# forest recordings; see docs/figures.md.
THRESHOLD = 0.88

# Set here, not measured from the data, because the model must serve species that the data lack.
# The band ends below 3.4 kHz, where telephone audio does.
PLAN = Plan(
    WaveletFrontEnd(
        rate_hz=8000, low_hz=170, high_hz=3300, bands=96, hop=200, stride=4, floor_steps=15,
        mu=3.0, sigma=0.115,
    ),
    dilations=(1, 2, 4),
    smoothing_steps=3,
    shift_bands=3,
    longest_gap_s=0.3,
    shortest_s=0.4,
    timed_offset=0.0,
)  # fmt: skip


def train_mosquito(data: Path, generated: Path, *, without: set[Path] | None = None) -> Model:
    labels: list[Annotation] = real_labels(data) + generated_labels(data, generated)
    kept = [each for each in labels if each.file not in (without or set())]
    trained = run_training(kept, find_recipe("wavelet", {"steps": STEPS}), plan=PLAN)
    if trained.problems:
        raise SystemExit("\n".join(trained.problems))
    return at_threshold(trained.model, THRESHOLD)


def at_threshold(model: Model, threshold: float) -> Model:
    rule = model.rule.with_threshold(threshold)
    return replace(model, manifest=replace(model.manifest, rule=rule))
