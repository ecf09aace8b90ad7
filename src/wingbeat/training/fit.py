"""From examples to a model with thresholds and a card.

The classifier first learns without the held-out groups, which then set the thresholds and give the
card's figures. It then learns from everything: with a dozen recordings a class, a fifth of them is
too much to throw away.
"""

from dataclasses import dataclass, replace

import numpy as np

from wingbeat.audio.fingerprint import find_copies
from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.progress import Progress, no_progress
from wingbeat.features.front_end import FrontEnd
from wingbeat.features.patches import PatchTransform
from wingbeat.inference.pipeline import tile_steps
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.metrics.splits import hold_out, link
from wingbeat.models.backbone import Backbone
from wingbeat.models.card import Card
from wingbeat.models.manifest import MAX_MEDIAN_STEPS, EventRule, Manifest
from wingbeat.models.model import Model
from wingbeat.models.registry import load_backbone
from wingbeat.models.training_fingerprints import (
    Heard,
    pack_training_fingerprints,
    unpack_training_fingerprints,
)
from wingbeat.training.card import describe
from wingbeat.training.datasets.corpus import LabelledRecording
from wingbeat.training.datasets.examples import Example, score_example
from wingbeat.training.datasets.profiles import SoundProfile
from wingbeat.training.recipes.convnet.plan import Plan, longest_gap_s, plan_mel, plan_wavelet
from wingbeat.training.recipes.papers.front_ends import long_windows, plan_patches
from wingbeat.training.recipes.protocol import Fitted, Learner
from wingbeat.training.recipes.registry import Recipe
from wingbeat.training.recipes.settings import as_toml
from wingbeat.training.validation import DEFAULT_THRESHOLD, HeldOut, validate

_HELD_OUT_SHARE = 0.2
_UNMEASURED = SoundProfile(low_hz=200, high_hz=1000, tonality=0, duration_s=1, rate_hz=4000)


@dataclass(frozen=True)
class Design:
    """A recipe with what it took from the data. ``plan`` is the wavelet network's, which trains for
    the share ``effort`` of its usual steps. A head also learns the lessons of the one ``before``.
    """

    recipe: Recipe
    front_end: FrontEnd
    longest_gap_s: float
    shortest_s: float = 0.0
    plan: Plan | None = None
    backbone: Backbone | None = None
    effort: float = 1.0
    before: Model | None = None

    @property
    def median_steps(self) -> int:
        """To each side, for the odd number of steps that is nearest to the setting."""
        return int(self.recipe.settings["median_s"] / self.front_end.step_s / 2)


@dataclass(frozen=True)
class Learnt:
    model: Model
    curves: LearningCurves | None


def design(recipe: Recipe, profiles: list[SoundProfile], plan: Plan | None = None) -> Design:
    """Fill in the settings that the user left to the data. ``plan`` replaces those."""
    settings, profiles = recipe.settings, profiles or [_UNMEASURED]
    try:
        if recipe.classifier is None:
            plan = plan or (plan_mel if recipe.name == "mel" else plan_wavelet)(profiles, settings)
            result = Design(recipe, plan.front_end, plan.longest_gap_s, plan.shortest_s, plan)
        elif recipe.classifier == "head":
            backbone = load_backbone(recipe.name)
            # A head knows nothing of sound above what its recordings held.
            high_hz = min(backbone.front_end.high_hz, min(each.rate_hz for each in profiles) / 2)
            result = Design(
                recipe, replace(backbone.front_end, high_hz=float(high_hz)), 0.0, backbone=backbone
            )
        else:
            filled = long_windows(profiles, settings) if recipe.classifier == "mlp" else settings
            front_end = plan_patches(recipe.front_end, profiles, filled)
            result = Design(
                recipe, front_end, longest_gap_s(profiles, min(0.1, front_end.step_s * 4))
            )
        if result.median_steps > MAX_MEDIAN_STEPS:
            raise ValueError(f"the median filter spans over {2 * MAX_MEDIAN_STEPS:,} scores")
        _manifest(result, [BACKGROUND], 0, Fitted(b""))
    except ValueError as error:
        raise TrainingError(
            f"The settings of {recipe.title} do not go together: {error}. Change one."
        ) from error
    events = {k: v for k, v in recipe.changed.items() if k in ("longest_gap_s", "shortest_s")}
    return replace(result, **events)


def learn(
    examples: list[Example],
    design: Design,
    *,
    seed: int,
    threshold: float | None = None,
    curves: bool = False,
    start_stage: Progress = no_progress,
) -> Learnt:
    """A ``threshold`` replaces those that validation would choose, which can save a fit."""
    known = unpack_training_fingerprints(design.before.heard) if design.before else Heard([], set())
    labels = sorted(
        {*(k for e in examples for k in e.labels), *(design.before.labels if design.before else ())}
    )
    rng = np.random.default_rng(seed)
    groups, is_held_out = _split(examples, rng)
    learner = _learner(design, labels, seed, rng, start_stage, curves)
    if threshold is not None and (design.effort < 1 or not learner.needs_held_out):
        is_held_out = [False] * len(examples)
    apart = [
        (e, group) for e, group, held in zip(examples, groups, is_held_out, strict=True) if held
    ]
    seen = [example for example, held in zip(examples, is_held_out, strict=True) if not held]

    first = learner.fit(seen, [example for example, _ in apart])
    model = Model(_manifest(design, labels, seed, first), first.graph)
    held_out = [HeldOut(example, score_example(example, model), group) for example, group in apart]
    validation = validate(held_out, examples, model.rule, keep=first.thresholds is not None)
    final = learner.finish(examples) if held_out else first

    card = describe(examples, len(held_out), validation, final)
    if design.backbone:
        licence = f"{design.backbone.licence} The terms of the training recordings apply too."
        card = replace(card, licence=licence, credits=design.backbone.credits)
    manifest = replace(
        _manifest(design, labels, seed, final),
        rule=replace(
            model.rule, thresholds=final.thresholds or validation.thresholds
        ).with_threshold(threshold),
        card=card,
    )
    names = filter(None, (example.recording.group for example in examples))
    heard = pack_training_fingerprints((example.fingerprint for example in examples), names, known)
    return Learnt(Model(manifest, final.graph, heard=heard, lessons=final.lessons), first.curves)


def link_recordings(recordings: list[LabelledRecording], fingerprints: list[bytes]) -> list[int]:
    """Number the recordings so that those of one group, and copies, are equal."""
    firsts = find_copies(fingerprints, fingerprints)
    return link(
        [
            [own, first, *filter(None, [recording.group])]
            for own, (recording, first) in enumerate(zip(recordings, firsts, strict=True))
        ]
    )


def _manifest(design: Design, labels: list[str], seed: int, fitted: Fitted) -> Manifest:
    thresholds = fitted.thresholds or dict.fromkeys(labels, DEFAULT_THRESHOLD)
    return Manifest(
        design.recipe.name,
        seed,
        labels,
        design.front_end,
        tile_steps(design.front_end, values_per_step=fitted.values_per_step),
        fitted.reach_steps + design.median_steps,
        EventRule(thresholds, design.longest_gap_s, design.shortest_s),
        Card("", [], []),
        design.median_steps,
        {name: as_toml(value) for name, value in design.recipe.changed.items()},
    )


def _learner(
    design: Design,
    labels: list[str],
    seed: int,
    rng: np.random.Generator,
    start_stage: Progress,
    curves: bool,
) -> Learner:
    # Imported here, since PyTorch and ONNX are extras and take seconds to load.
    if design.plan:
        from wingbeat.training.recipes.convnet.estimator import ConvNetLearner

        steps = design.recipe.settings.get("steps")
        return ConvNetLearner(
            design.plan, labels, steps=steps, seed=seed, rng=rng, start_stage=start_stage,
            curves=curves, effort=design.effort,
        )  # fmt: skip
    if design.backbone:
        from wingbeat.training.recipes.head.learner import HeadLearner

        return HeadLearner(design.backbone, labels, design.recipe.settings, seed, design.before)
    from wingbeat.training.recipes.papers.learner import PatchLearner

    assert isinstance(design.front_end, PatchTransform)
    return PatchLearner(
        design.recipe, design.front_end, labels, seed=seed, start_stage=start_stage, curves=curves
    )


def _split(examples: list[Example], rng: np.random.Generator) -> tuple[list[int], list[bool]]:
    """Give each example's group and whether it is held out."""
    groups = link_recordings([e.recording for e in examples], [e.fingerprint for e in examples])
    folds = [example.recording.fold for example in examples]
    units = groups
    if len(set(folds) - {None}) > 1:
        units = link(
            [[g, *([fold] if fold else [])] for g, fold in zip(groups, folds, strict=True)]
        )
    labels = [example.labels or {BACKGROUND} for example in examples]
    return groups, hold_out(labels, units, share=_HELD_OUT_SHARE, rng=rng)
