"""From examples to a model with thresholds and a card.

The network first learns without the held-out groups, which then set the thresholds and give the
card's figures. It then goes on learning from everything: with a dozen recordings a class, a
fifth of them is too much to throw away.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from wingbeat.core.events import BACKGROUND
from wingbeat.core.signals import Scores
from wingbeat.evaluation.splits import hold_out, link
from wingbeat.inference.pipeline import tile_steps
from wingbeat.models.card import Card
from wingbeat.models.manifest import EventRule, Manifest
from wingbeat.models.model import Model
from wingbeat.training.describe import describe
from wingbeat.training.examples import Example
from wingbeat.training.export import export_onnx
from wingbeat.training.fitting import fit
from wingbeat.training.network import ConvNet
from wingbeat.training.recipes import Plan
from wingbeat.training.validation import DEFAULT_THRESHOLD, HeldOut, validate

_HELD_OUT_SHARE = 0.2
_STEPS_BEFORE_VALIDATION = 0.6
# Longer training on few recordings starts to learn their labellers' slips.
_STEPS_A_CLASS, _STEPS_A_RECORDING, _MOST_STEPS = 215, 5, 2400


def learn(
    examples: list[Example],
    plan: Plan,
    recipe: str,
    *,
    seed: int,
    steps: int | None,
    start_stage: Callable[[str, int], Callable[[], None]],
) -> Model:
    front = plan.front_end
    labels = sorted({label for example in examples for label in example.labels})
    useful_steps = max(_STEPS_A_CLASS * len(labels), _STEPS_A_RECORDING * len(examples))
    steps = steps or min(useful_steps, _MOST_STEPS)
    rng = np.random.default_rng(seed)
    groups, is_held_out = _split(examples, rng)
    seen = [example for example, held in zip(examples, is_held_out, strict=True) if not held]
    first_steps = round(steps * _STEPS_BEFORE_VALIDATION) if any(is_held_out) else steps
    rule = EventRule(dict.fromkeys(labels, DEFAULT_THRESHOLD), plan.longest_gap_s, plan.shortest_s)
    probe = front.features(examples[0].power[None, :, : tile_steps(front) * front.stride])
    advance = start_stage("Training", steps)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = ConvNet(
            bands=front.bands,
            stride=front.stride,
            labels=len(labels),
            dilations=plan.dilations,
            smoothing_steps=plan.smoothing_steps,
        )
        fit(network, seen, labels, plan, steps=first_steps, rng=rng, advance=advance)
        manifest = Manifest(
            recipe,
            seed,
            labels,
            front,
            tile_steps(front),
            network.reach_steps,
            rule,
            Card("", [], []),
        )
        model = Model(manifest, export_onnx(network, probe))
        held_out = [
            HeldOut(example, _score(example, model), group)
            for example, group, held in zip(examples, groups, is_held_out, strict=True)
            if held
        ]
        validation = validate(held_out, examples, rule)
        if held_out:
            fit(
                network,
                examples,
                labels,
                plan,
                steps=steps - first_steps,
                rng=rng,
                advance=advance,
            )
            model = Model(manifest, export_onnx(network, probe))

    card = describe(examples, len(held_out), validation, steps)
    manifest = replace(manifest, rule=replace(rule, thresholds=validation.thresholds), card=card)
    return Model(manifest, model.graph)


def _split(examples: list[Example], rng: np.random.Generator) -> tuple[list[int], list[bool]]:
    """Give each example's group and whether it is held out. Copies share a group."""
    groups = link([[("group", e.recording.group), e.fingerprint] for e in examples])
    folds = [example.recording.fold for example in examples]
    units = groups
    if len(set(folds) - {None}) > 1:
        units = link(
            [[g, *([fold] if fold else [])] for g, fold in zip(groups, folds, strict=True)]
        )
    labels = [example.labels or {BACKGROUND} for example in examples]
    return groups, hold_out(labels, units, share=_HELD_OUT_SHARE, rng=rng)


def _score(example: Example, model: Model) -> Scores:
    """Score stored power tile by tile, as detection does."""
    front = model.front_end
    context = front.floor_steps + model.manifest.network_steps
    tile, pieces = model.manifest.tile_steps, []
    for first in range(0, example.steps, tile):
        start, stop = max(0, first - context), first + tile + context
        values = model.score_power(example.power[:, start * front.stride : stop * front.stride])
        pieces.append(values[first - start :][:tile])
    end_sample = example.steps * front.step
    return Scores(np.concatenate(pieces), model.labels, front.step, front.rate_hz, end_sample)
