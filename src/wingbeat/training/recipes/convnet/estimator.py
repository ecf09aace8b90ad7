"""The network's training loop. Its steps are counted, never timed, so a seed repeats its model."""

import math

import numpy as np
import torch
from torch import Tensor

from wingbeat.inference.pipeline import tile_steps
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.convnet.augment import Augmenter, Batch
from wingbeat.training.recipes.convnet.crops import CropSampler
from wingbeat.training.recipes.convnet.export import export_onnx
from wingbeat.training.recipes.convnet.losses import crop_accuracy, strong_loss, weak_loss
from wingbeat.training.recipes.convnet.network import ConvNet
from wingbeat.training.recipes.convnet.optimiser import Optimiser
from wingbeat.training.recipes.convnet.plan import Plan
from wingbeat.training.recipes.protocol import FitOptions, FitResult
from wingbeat.training.recipes.torch_device import has_fast_bfloat16, on_best_device

_BATCH_SIZE = 24
_SHARE_BEFORE_VALIDATION = 0.6
_WARM_UP_SHARE = 0.08
_COOL_DOWN_SHARE = 0.7
# Longer training on few recordings starts to learn their labellers' slips.
_STEPS_PER_CLASS = 215
_STEPS_PER_RECORDING = 5
_MAX_STEPS = 2400
_PROBE_CROPS = 72
_CURVE_POINTS = 12


class ConvNetEstimator:
    """Trains one network throughout: `refit` goes on from where validation found it."""

    needs_held_out = True

    def __init__(self, plan: Plan, options: FitOptions, steps: int | None, effort: float) -> None:
        self._plan = plan
        self._options = options
        self._wanted_steps = steps
        self._effort = effort
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(options.seed)
            self._network = ConvNet(
                bands=plan.front_end.bands,
                stride=plan.front_end.stride,
                classes=len(options.labels),
                dilations=plan.dilations,
                smoothing_steps=plan.smoothing_steps,
                looks_ahead=plan.looks_ahead,
            )
            self._torch_state = torch.get_rng_state()

    def fit(self, train: list[Example], held_out: list[Example]) -> FitResult:
        useful_steps = max(
            _STEPS_PER_CLASS * len(self._options.labels),
            _STEPS_PER_RECORDING * (len(train) + len(held_out)),
        )
        full_steps = self._wanted_steps or min(useful_steps, _MAX_STEPS)
        self._steps = max(2, round(full_steps * self._effort))
        self._advance = self._options.progress("Training", self._steps)
        share = _SHARE_BEFORE_VALIDATION if held_out else 1
        self._first_steps = round(self._steps * share)
        return self._train(train, self._first_steps, held_out if self._options.curves else [])

    def refit(self, examples: list[Example]) -> FitResult:
        return self._train(examples, self._steps - self._first_steps, [])

    def _train(self, examples: list[Example], steps: int, watched: list[Example]) -> FitResult:
        with torch.random.fork_rng(devices=[]), on_best_device(self._network) as device:
            torch.set_rng_state(self._torch_state)
            curves = self._run_steps(examples, steps, watched, device)
            self._torch_state = torch.get_rng_state()
        front_end = self._plan.front_end
        first_tile = examples[0].power[None, :, : tile_steps(front_end) * front_end.stride]
        return FitResult(
            export_onnx(self._network, front_end.features(first_tile)),
            self._network.reach_steps,
            notes=[f"{self._steps} training steps."],
            curves=curves if watched else None,
        )

    def _run_steps(
        self, examples: list[Example], steps: int, watched: list[Example], device: torch.device
    ) -> LearningCurves:
        """Train in place. The curves follow one fixed batch of ``examples`` and of ``watched``."""
        network = self._network
        augmenter = self._augmenter(examples, self._options.rng)
        strong_labels = {label for example in examples for label in example.strong_labels}
        weak_labels = {label for example in examples for label in example.weak_labels}
        is_strong = torch.tensor([label in strong_labels for label in self._options.labels])
        is_weak = torch.tensor([label in weak_labels for label in self._options.labels])
        use_bfloat16 = has_fast_bfloat16(device)
        network.train()
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
        optimiser = Optimiser(network, torch.bfloat16 if use_bfloat16 else torch.float32)

        def forward(batch: Batch) -> tuple[Tensor, Tensor]:
            features = torch.from_numpy(batch.features)
            features = features.contiguous(memory_format=torch.channels_last)
            with torch.autocast("cpu", enabled=use_bfloat16):
                logits = network(features.to(device)).cpu()
            loss = strong_loss(logits + self._plan.strong_logit_offset, batch, is_strong)
            return logits, loss + weak_loss(logits, batch, is_weak)

        def loss_and_accuracy(batch: Batch) -> tuple[float, float]:
            with torch.no_grad():
                logits, loss = forward(batch)
            return float(loss), crop_accuracy(logits, batch)

        curves = LearningCurves("step")
        probes = [self._probe(examples), self._probe(watched)] if watched else []
        for step in range(1, steps + 1):
            _, loss = forward(augmenter.batch(_BATCH_SIZE))
            torch.autograd.backward(loss)
            done = (step - 0.5) / steps
            optimiser.step(min(done / _WARM_UP_SHARE, 1, (1 - done) / _COOL_DOWN_SHARE))
            if probes and (steps - step) % math.ceil(steps / _CURVE_POINTS) == 0:
                network.eval()
                curves.add(step, *map(loss_and_accuracy, probes))
                network.train()
            self._advance()
        network.eval()
        return curves

    def _augmenter(self, examples: list[Example], rng: np.random.Generator) -> Augmenter:
        sampler = CropSampler(examples, self._options.labels, self._plan)
        return Augmenter(sampler, self._plan.front_end, rng)

    def _probe(self, examples: list[Example]) -> Batch:
        # A separate generator, so that watching does not change the model.
        return self._augmenter(examples, np.random.default_rng(0)).batch(_PROBE_CROPS)
