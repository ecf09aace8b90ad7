"""The wavelet paper's convolutional network, and the MFCC paper's perceptron."""

import math
from abc import abstractmethod
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress
from wingbeat.core.signals import Floats
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.models.graph import Graph
from wingbeat.training.recipes.papers.classifier import Classifier, TrainingSet
from wingbeat.training.recipes.papers.sampling import Classes
from wingbeat.training.recipes.protocol import FitOptions
from wingbeat.training.recipes.torch_device import has_fast_bfloat16, on_best_device

_MAX_PARAMETERS = 120_000_000

_ADAM_RATE = 1e-3
# Adam moves every weight alike, so a layer with more inputs than this needs smaller steps.
_INPUTS_AT_FULL_RATE = 1000
_MIN_PARAMETERS_FOR_BFLOAT16 = 500_000


class _EpochResult(NamedTuple):
    loss: float
    accuracy: float


class NeuralClassifier(Classifier):
    """Stops early on held-out accuracy. A second fit runs for as long as was best in the first."""

    watches_held_out = True
    _best_epochs = 0

    @abstractmethod
    def build(self, dimensions: int, width: int, classes: int) -> nn.Sequential: ...

    def fit(self, data: TrainingSet, options: FitOptions) -> None:
        shape = (*data.features.shape[1:], data.class_count)
        with torch.device("meta"):
            parameters = sum(weight.numel() for weight in self.build(*shape).parameters())
        if parameters > _MAX_PARAMETERS:
            raise TrainingError(
                f"This network would have {parameters:,} parameters, over the limit of "
                f"{_MAX_PARAMETERS:,}. Lower the setting width, filters or dense."
            )
        is_large = parameters > _MIN_PARAMETERS_FOR_BFLOAT16
        self._use_bfloat16 = is_large and has_fast_bfloat16(torch.device("cpu"))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(options.seed)
            self._network = self.build(*shape)
            self.values_per_patch = max(layer.in_features for layer in self._dense_layers())
            with on_best_device(self._network) as self._device:
                self._train(data, options.progress)
        self.summary = f"{parameters:,} parameters, {self._best_epochs} epochs"

    def probabilities(self, features: Floats) -> Floats:
        with torch.no_grad():
            return _array(self._network.eval()(torch.from_numpy(features)).softmax(dim=1))

    def export(self, graph: Graph, features: str) -> str:
        values = features
        for layer in self._network:
            if isinstance(layer, nn.Linear):
                values = graph.dense(values, _array(layer.weight), _array(layer.bias))
            elif isinstance(layer, _Convolution):
                values = layer.export(graph, values)
            elif not isinstance(layer, nn.Dropout):
                values = graph.add({nn.ReLU: "Relu", nn.Flatten: "Flatten"}[type(layer)], values)
        return graph.add("Softmax", values)

    def _train(self, data: TrainingSet, progress: Progress) -> None:
        epochs = self._best_epochs or self.settings["epochs"]
        patience = self.settings["patience"]
        optimiser = self._optimiser()
        advance = progress("Training", epochs)
        self.curves = LearningCurves("epoch")
        best_accuracy = -1.0
        best_state = None
        for epoch in range(1, epochs + 1):
            training = self._run_epoch(data.features, data.classes, optimiser)
            if not math.isfinite(training.loss):
                raise TrainingError("Training diverged. Lower the setting learning_rate.")
            held_out = self._run_epoch(*data.held_out, None) if data.held_out else None
            self.curves.add(epoch, training, held_out)
            advance()
            # On a few recordings, a network that has learnt nothing yet can look best by luck.
            if not (held_out and patience) or epoch < patience:
                self._best_epochs = epoch
            elif held_out.accuracy > best_accuracy:
                self._best_epochs = epoch
                best_accuracy = held_out.accuracy
                best_state = deepcopy(self._network.state_dict())
            elif epoch - self._best_epochs >= patience:
                break
        if best_state:
            self._network.load_state_dict(best_state)

    def _run_epoch(
        self, patches: Floats, answers: Classes, optimiser: torch.optim.Optimizer | None
    ) -> _EpochResult:
        """Go through the patches once, learning if there is an optimiser."""
        features = torch.from_numpy(patches)
        classes = torch.from_numpy(answers)
        is_training = optimiser is not None
        loss_sum = 0.0
        right = 0
        self._network.train(is_training)
        order = torch.randperm(len(classes)) if is_training else torch.arange(len(classes))
        for rows in order.tensor_split(math.ceil(len(order) / self.settings["batch"])):
            precision = torch.autocast("cpu", enabled=self._use_bfloat16)
            with torch.set_grad_enabled(is_training), precision:
                logits = self._network(features[rows].to(self._device)).cpu()
                loss = cross_entropy(logits.float(), classes[rows])
            if optimiser:
                optimiser.zero_grad()
                torch.autograd.backward(loss)
                optimiser.step()
            loss_sum += loss.item() * len(rows)
            right += int((logits.argmax(dim=1) == classes[rows]).sum())
        return _EpochResult(loss_sum / len(order), right / len(order))

    def _optimiser(self) -> torch.optim.Optimizer:
        weights = self._network.parameters()
        if self.settings["optimiser"] == "adadelta":
            return torch.optim.Adadelta(weights, self.settings.get("learning_rate", 1.0), rho=0.95)
        rate = _ADAM_RATE * min(1, math.sqrt(_INPUTS_AT_FULL_RATE / self.values_per_patch))
        return torch.optim.Adam(weights, self.settings.get("learning_rate", rate), fused=True)

    def _dense_layers(self) -> list[nn.Linear]:
        return [layer for layer in self._network if isinstance(layer, nn.Linear)]

    def _head(self, inputs: int, layers: int, classes: int) -> list[nn.Module]:
        units = self.settings["dense"]
        head: list[nn.Module] = []
        for size in [inputs] + [units] * (layers - 1):
            head += [nn.Linear(size, units), nn.ReLU(), nn.Dropout(self.settings["dropout"])]
        return [*head, nn.Linear(units, classes)]


class ConvolutionalNetwork(NeuralClassifier):
    """One unpadded convolution and one dense layer. The kernel shrinks to fit a narrow patch."""

    def build(self, dimensions: int, width: int, classes: int) -> nn.Sequential:
        rows = min(self.settings["kernel"], dimensions)
        frames = min(self.settings["kernel"], width)
        outputs = (dimensions - rows + 1) * (width - frames + 1) * self.settings["filters"]
        convolution = _Convolution(rows, frames, self.settings["filters"])
        return nn.Sequential(convolution, *self._head(outputs, 1, classes))


class Perceptron(NeuralClassifier):
    def build(self, dimensions: int, width: int, classes: int) -> nn.Sequential:
        head = self._head(dimensions * width, self.settings["layers"], classes)
        return nn.Sequential(nn.Flatten(), *head)


class _Convolution(nn.Module):
    """A convolution with its ReLU, flattened filter by filter.

    On one channel, a matrix product over shifted copies is several times as fast as PyTorch's.
    """

    def __init__(self, rows: int, frames: int, filters: int) -> None:
        super().__init__()
        self._shape = (rows, frames)
        self.filters = nn.Linear(rows * frames, filters)

    def forward(self, patches: Tensor) -> Tensor:
        rows, frames = self._shape
        windows = patches.unfold(1, rows, 1).unfold(2, frames, 1).permute(0, 3, 4, 1, 2)
        shifted = windows.reshape(len(patches), rows * frames, -1)
        shifted = torch.cat([shifted, torch.ones_like(shifted[:, :1])], dim=1)
        weights = torch.cat([self.filters.weight, self.filters.bias[:, None]], dim=1)
        return torch.bmm(weights.expand(len(patches), -1, -1), shifted).relu_().flatten(1)

    def export(self, graph: Graph, patches: str) -> str:
        weights = _array(self.filters.weight).reshape(-1, 1, *self._shape)
        image = graph.add("Unsqueeze", patches, [1])
        maps = graph.add("Conv", image, weights, _array(self.filters.bias))
        return graph.add("Flatten", graph.add("Relu", maps))


def _array(values: Tensor) -> Floats:
    return np.asarray(values.detach().numpy())
