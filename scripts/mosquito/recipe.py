"""The built-in model's settings, and its training."""

from dataclasses import replace

from wingbeat import Annotation, Model
from wingbeat.features.transform import WaveletTransform
from wingbeat.training.recipes.convnet.plan import Plan
from wingbeat.training.recipes.convnet.recipe import recipe_with_plan
from wingbeat.workflows.train import run_training

STEPS = 7000
SCOUT_STEPS = 1500
# Trial models gave about two false events an hour at this, on the development half of the bird
# and forest recordings; see docs/figures.md.
THRESHOLD = 0.75

# Set here, not measured from the data, because the model must serve species that the data lack.
# The band ends below 3.4 kHz, where telephone audio does. It looks so little ahead that `listen`
# knows an event for certain within 2 s.
PLAN = Plan(
    WaveletTransform(
        rate_hz=8000,
        low_hz=210,
        high_hz=3300,
        bands=80,
        hop=200,
        stride=4,
        floor_steps=22,
        ahead_steps=4,
        mu=3.0,
        sigma=0.125,
    ),
    dilations=(1, 2, 4),
    smoothing_steps=3,
    shift_bands=3,
    longest_gap_s=0.3,
    shortest_s=0.4,
    strong_logit_offset=0.0,
    looks_ahead=False,
)


def train_mosquito(labels: list[Annotation], steps: int = STEPS) -> Model:
    trained = run_training(labels, recipe_with_plan(PLAN, steps=steps))
    if trained.problems:
        raise SystemExit("\n".join(trained.problems))
    return at_threshold(trained.model, THRESHOLD)


def at_threshold(model: Model, threshold: float) -> Model:
    rule = model.rule.with_threshold(threshold)
    return replace(model, manifest=replace(model.manifest, rule=rule))
