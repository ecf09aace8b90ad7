"""The wavelet paper's convolutional network, and the MFCC paper's perceptron."""

import math
from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from wingbeat.core.errors import TrainingError
from wingbeat.core.signals import Floats
from wingbeat.metrics.learning_curves import LearningCurves
from wingbeat.models.graph import Graph
from wingbeat.training.recipes.papers.classifier import Classifier, Lesson
from wingbeat.training.recipes.papers.sampling import Classes
from wingbeat.training.recipes.torch_device import has_fast_bfloat16, on_best_device

MOST_PARAMETERS = 120_000_000

_ADAM_RATE = 1e-3
# Adam moves every weight alike, so a layer with more inputs than this needs smaller steps.
_INPUTS_AT_FULL_RATE = 1000
_PARAMETERS_WORTH_HALVING = 500_000


class NeuralClassifier(Classifier):
    """Stops early on held-out accuracy. A second fit runs for as long as was best in the first."""

    _best_epochs = 0

    @abstractmethod
    def build(self, dimensions: int, width: int, classes: int) -> nn.Sequential: ...

    def fit(self, lesson: Lesson) -> None:
        shape = (*lesson.features.shape[1:], lesson.count)
        with torch.device("meta"):
            parameters = sum(each.numel() for each in self.build(*shape).parameters())
        if parameters > MOST_PARAMETERS:
            raise TrainingError(
                f"This network would have {parameters:,} parameters, over the limit of "
                f"{MOST_PARAMETERS:,}. Lower the setting width, filters or dense."
            )
        self._halved = (
            has_fast_bfloat16(torch.device("cpu")) and parameters > _PARAMETERS_WORTH_HALVING
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(lesson.seed)
            self._network = self.build(*shape)
            self.values_a_patch = max(layer.in_features for layer in self._dense_layers())
            with on_best_device(self._network) as self._device:
                self._train(lesson)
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

    def _train(self, lesson: Lesson) -> None:
        epochs, patience = self._best_epochs or self.settings["epochs"], self.settings["patience"]
        optimiser, advance = self._optimiser(), lesson.start_stage("Training", epochs)
        self.curves, best_accuracy, best_state = LearningCurves("epoch"), -1.0, None
        for epoch in range(1, epochs + 1):
            training = self._pass(lesson.features, lesson.classes, optimiser)
            if not math.isfinite(training[0]):
                raise TrainingError("Training diverged. Lower the setting learning_rate.")
            held = lesson.held_out and self._pass(*lesson.held_out, None)
            self.curves.add(epoch, training, held)
            advance()
            # On a few recordings, a network that has learnt nothing yet can look best by luck.
            if not (held and patience) or epoch < patience:
                self._best_epochs = epoch
            elif held[1] > best_accuracy:
                self._best_epochs, best_accuracy = epoch, held[1]
                best_state = {k: value.clone() for k, value in self._network.state_dict().items()}
            elif epoch - self._best_epochs >= patience:
                break
        if best_state:
            self._network.load_state_dict(best_state)

    def _pass(
        self, patches: Floats, answers: Classes, optimiser: torch.optim.Optimizer | None
    ) -> tuple[float, float]:
        """Go through the patches once, learning if there is an optimiser: loss and accuracy."""
        features, classes = torch.from_numpy(patches), torch.from_numpy(answers)
        learning, loss_sum, right = optimiser is not None, 0.0, 0
        self._network.train(learning)
        order = torch.randperm(len(classes)) if learning else torch.arange(len(classes))
        for rows in order.tensor_split(-(-len(order) // self.settings["batch"])):
            with torch.set_grad_enabled(learning), torch.autocast("cpu", enabled=self._halved):
                logits = self._network(features[rows].to(self._device)).cpu()
                loss = cross_entropy(logits.float(), classes[rows])
            if optimiser:
                optimiser.zero_grad()
                torch.autograd.backward(loss)
                optimiser.step()
            loss_sum += loss.item() * len(rows)
            right += int((logits.argmax(dim=1) == classes[rows]).sum())
        return loss_sum / len(order), right / len(order)

    def _optimiser(self) -> torch.optim.Optimizer:
        weights = self._network.parameters()
        if self.settings["optimiser"] == "adadelta":
            return torch.optim.Adadelta(weights, self.settings.get("learning_rate", 1.0), rho=0.95)
        rate = _ADAM_RATE * min(1, math.sqrt(_INPUTS_AT_FULL_RATE / self.values_a_patch))
        return torch.optim.Adam(weights, self.settings.get("learning_rate", rate), fused=True)

    def _dense_layers(self) -> list[nn.Linear]:
        return [layer for layer in self._network if isinstance(layer, nn.Linear)]

    def _head(self, inputs: int, layers: int, classes: int) -> list[nn.Module]:
        units, head = self.settings["dense"], list[nn.Module]()
        for size in [inputs] + [units] * (layers - 1):
            head += [nn.Linear(size, units), nn.ReLU(), nn.Dropout(self.settings["dropout"])]
        return [*head, nn.Linear(units, classes)]


class ConvolutionalNetwork(NeuralClassifier):
    """One unpadded convolution and one dense layer. The kernel shrinks to fit a narrow patch."""

    def build(self, dimensions: int, width: int, classes: int) -> nn.Sequential:
        high, wide = (min(self.settings["kernel"], side) for side in (dimensions, width))
        outputs = (dimensions - high + 1) * (width - wide + 1) * self.settings["filters"]
        convolution = _Convolution(high, wide, self.settings["filters"])
        return nn.Sequential(convolution, *self._head(outputs, 1, classes))


class Perceptron(NeuralClassifier):
    def build(self, dimensions: int, width: int, classes: int) -> nn.Sequential:
        head = self._head(dimensions * width, self.settings["layers"], classes)
        return nn.Sequential(nn.Flatten(), *head)


class _Convolution(nn.Module):
    """With its ReLU, and flattened filter by filter. On one channel, a matrix product over
    shifted copies of the patch is several times as fast as PyTorch's convolution.
    """

    def __init__(self, high: int, wide: int, filters: int) -> None:
        super().__init__()
        self._shape, self.filters = (high, wide), nn.Linear(high * wide, filters)

    def forward(self, patches: Tensor) -> Tensor:
        high, wide = self._shape
        windows = patches.unfold(1, high, 1).unfold(2, wide, 1).permute(0, 3, 4, 1, 2)
        shifted = windows.reshape(len(patches), high * wide, -1)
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
