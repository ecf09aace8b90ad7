"""The default network's training, which goes on from where validation found it."""

import numpy as np
import torch

from wingbeat.core.progress import Progress
from wingbeat.inference.pipeline import tile_steps
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.convnet.export import export_onnx
from wingbeat.training.recipes.convnet.losses import fit
from wingbeat.training.recipes.convnet.network import ConvNet
from wingbeat.training.recipes.convnet.plan import Plan
from wingbeat.training.recipes.protocol import Fitted
from wingbeat.training.recipes.torch_device import on_best_device

_STEPS_BEFORE_VALIDATION = 0.6
# Longer training on few recordings starts to learn their labellers' slips.
_STEPS_A_CLASS, _STEPS_A_RECORDING, _MOST_STEPS = 215, 5, 2400


class ConvNetLearner:
    needs_held_out = True

    def __init__(
        self,
        plan: Plan,
        labels: list[str],
        *,
        steps: int | None,
        seed: int,
        rng: np.random.Generator,
        start_stage: Progress,
        curves: bool,
        effort: float,
    ) -> None:
        self._plan, self._labels, self._rng, self._curves = plan, labels, rng, curves
        self._start_stage, self._steps, self._effort = start_stage, steps or 0, effort
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = ConvNet(
                bands=plan.front_end.bands,
                stride=plan.front_end.stride,
                labels=len(labels),
                dilations=plan.dilations,
                smoothing_steps=plan.smoothing_steps,
                looks_ahead=plan.looks_ahead,
            )
            self._torch_state = torch.get_rng_state()

    def fit(self, seen: list[Example], held_out: list[Example]) -> Fitted:
        recordings = len(seen) + len(held_out)
        useful = max(_STEPS_A_CLASS * len(self._labels), _STEPS_A_RECORDING * recordings)
        self._steps = max(2, round((self._steps or min(useful, _MOST_STEPS)) * self._effort))
        self._advance = self._start_stage("Training", self._steps)
        self._done = round(self._steps * _STEPS_BEFORE_VALIDATION) if held_out else self._steps
        return self._train(seen, self._done, held_out if self._curves else None)

    def finish(self, everything: list[Example]) -> Fitted:
        return self._train(everything, self._steps - self._done, None)

    def _train(self, examples: list[Example], steps: int, watched: list[Example] | None) -> Fitted:
        network, front = self._network, self._plan.front_end
        with torch.random.fork_rng(devices=[]), on_best_device(network):
            torch.set_rng_state(self._torch_state)
            curves = fit(
                network, examples, self._labels, self._plan,
                steps=steps, rng=self._rng, advance=self._advance, watched=watched,
            )  # fmt: skip
            self._torch_state = torch.get_rng_state()
        probe = front.features(examples[0].power[None, :, : tile_steps(front) * front.stride])
        return Fitted(
            export_onnx(network, probe),
            network.reach_steps,
            notes=[f"{self._steps} training steps."],
            curves=curves if watched else None,
        )
