"""Fitting the network to timed labels, whole-file labels, or both."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.convnet.augment import Augmenter, Batch
from wingbeat.training.recipes.convnet.crops import CropSampler
from wingbeat.training.recipes.convnet.network import ConvNet
from wingbeat.training.recipes.convnet.optimiser import Optimiser
from wingbeat.training.recipes.convnet.plan import Plan
from wingbeat.training.recipes.torch_device import has_fast_bfloat16

_BATCH = 24
_PROBE_CROPS, _CURVE_POINTS = 72, 12
# People's labels are wrong now and then; a network that must be certain learns their slips.
_LABEL_DOUBT = 0.03
# A crop counts as holding a label once about three of its steps score 0.5.
_POOLING_OFFSET = 2.5
_WARM_UP_SHARE = 0.08
_COOL_DOWN_SHARE = 0.7
_TIMED_WEIGHT = 3.0
_MOST_POSITIVE_WEIGHT = 3.0
_RIVALRY_WEIGHT = 3.0


def fit(
    network: ConvNet,
    examples: list[Example],
    labels: list[str],
    plan: Plan,
    *,
    steps: int,
    rng: np.random.Generator,
    advance: Callable[[], None],
    watched: list[Example] | None = None,
) -> LearningCurves:
    """Train ``network`` in place, for a fixed number of steps so that a seed repeats its model.

    With ``watched`` examples, the curves follow fixed batches of them and of the training set.
    """
    augmenter = Augmenter(CropSampler(examples, labels, plan), plan.front_end, rng)
    has_times = torch.tensor([any(label in e.timed for e in examples) for label in labels])
    has_files = torch.tensor([any(label in e.untimed for e in examples) for label in labels])
    halved = has_fast_bfloat16(device := next(network.parameters()).device)
    network.train()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    optimiser = Optimiser(network, torch.bfloat16 if halved else torch.float32)

    def judge(batch: Batch) -> tuple[Tensor, Tensor]:
        features = torch.from_numpy(batch.features).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", enabled=halved):
            logits = network(features.to(device)).cpu()
        loss = _timed_loss(logits + plan.timed_offset, batch, has_times)
        return logits, loss + _untimed_loss(logits, batch, has_files)

    curves = LearningCurves("step")
    probes = [_probe(own, labels, plan) for own in (examples, watched)] if watched else []
    for step in range(steps):
        torch.autograd.backward(judge(augmenter.batch(_BATCH))[1])
        done = (step + 0.5) / steps
        optimiser.step(min(done / _WARM_UP_SHARE, 1, (1 - done) / _COOL_DOWN_SHARE))
        if probes and (steps - 1 - step) % -(-steps // _CURVE_POINTS) == 0:
            network.eval()
            with torch.no_grad():
                points = [(*judge(batch), batch) for batch in probes]
            curves.add(step + 1, *((float(loss), _right(out, b)) for out, loss, b in points))
            network.train()
        advance()
    network.eval()
    return curves


def _probe(examples: list[Example], labels: list[str], plan: Plan) -> Batch:
    # A generator of its own, so that watching does not change the model.
    sampler, rng = CropSampler(examples, labels, plan), np.random.default_rng(0)
    return Augmenter(sampler, plan.front_end, rng).batch(_PROBE_CROPS)


def _right(logits: Tensor, batch: Batch) -> float:
    """The share of crops whose best label is in them, or that are rightly found empty."""
    peaks = logits.amax(dim=2).numpy()
    present, found = batch.untimed | batch.timed.any(axis=2), peaks.max(axis=1) > 0
    named = present[np.arange(len(peaks)), peaks.argmax(axis=1)]
    return float(np.where(present.any(axis=1), found & named, ~found).mean())


def _timed_loss(logits: Tensor, batch: Batch, has_times: Tensor) -> Tensor:
    """Judge every step at which it is known whether a label sounds."""
    known = batch.timed | ((batch.known & batch.sounding)[:, None] & ~batch.untimed[:, :, None])
    weights = torch.from_numpy(known) & has_times[:, None]
    targets = torch.from_numpy(batch.timed) * (1 - 2 * _LABEL_DOUBT) + _LABEL_DOUBT
    losses = cross_entropy(logits, targets, reduction="none")
    return (losses * weights).mean(dim=(0, 2)).sum() * _TIMED_WEIGHT


def _untimed_loss(logits: Tensor, batch: Batch, has_files: Tensor) -> Tensor:
    """Judge each crop as a whole, by a soft maximum over its steps."""
    sounding = torch.from_numpy(batch.sounding)[:, None]
    pooled = (logits - 1e4 * ~sounding).logsumexp(dim=2) - sounding.sum(dim=2).clamp(min=1).log()
    present = torch.from_numpy(batch.untimed | batch.timed.any(axis=2))[:, has_files].float()
    usable = torch.from_numpy(batch.known.all(axis=1) & batch.sounding.any(axis=1))
    pooled = pooled[:, has_files] + _POOLING_OFFSET
    weight = torch.tensor(min(_MOST_POSITIVE_WEIGHT, max(1.0, pooled.shape[1] / 2)))
    losses = cross_entropy(pooled, present, pos_weight=weight, reduction="none").sum(dim=1)
    # Setting the classes against each other teaches their differences far sooner.
    shares = present / present.sum(dim=1, keepdim=True).clamp(min=1)
    rivalry = -(shares * pooled.log_softmax(dim=1)).sum(dim=1)
    return ((losses + _RIVALRY_WEIGHT * rivalry) * usable).mean()
