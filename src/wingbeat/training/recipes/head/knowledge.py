"""What a backbone's own classifier already knows of the user's classes."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import numpy_helper

from wingbeat.core.signals import Floats
from wingbeat.formats.text import label_key
from wingbeat.inference.species import labels_by_name
from wingbeat.models.model import Model
from wingbeat.training.recipes.head.windows import Windows

# Its logits are softened and raised, since a faint call that it half hears is still evidence.
_RAISE, _SOFTEN = 1.0, 1.5
_LEAST_CONTRAST = 0.3
_NEVER = -50.0


@dataclass(frozen=True)
class Knowledge:
    """One logistic unit for each label. ``names`` are the backbone's classes behind them."""

    weights: Floats
    offsets: Floats
    names: dict[str, str]

    def __call__(self, embeddings: Floats) -> Floats:
        return _sigmoid(embeddings @ self.weights.T + self.offsets)


def find_knowledge(classifier: Model | None, labels: list[str], windows: Windows) -> Knowledge:
    """Take the class of the same name, or else one that sounds in a label's recordings alone."""
    weights = np.zeros((len(labels), windows.embeddings.shape[1]), np.float32)
    found = Knowledge(weights, np.full(len(labels), _NEVER, np.float32), {})
    if classifier is None:
        return found
    constants = onnx.load_model_from_string(classifier.graph).graph.initializer
    rows, offsets = (numpy_helper.to_array(each) for each in constants[:2])
    rows, offsets = rows / np.float32(_SOFTEN), (offsets + _RAISE) / np.float32(_SOFTEN)
    by_name, contrast = labels_by_name(classifier.labels), None
    for column, label in enumerate(labels):
        if name := by_name.get(label_key(label)):
            row = classifier.labels.index(name)
        else:
            contrast = _contrast(windows, rows, offsets) if contrast is None else contrast
            # One mislabelled recording among a few must not be enough.
            count = len(np.unique(windows.recording[windows.targets[:, column] > 0]))
            least = max(_LEAST_CONTRAST, 1.1 / count if count > 1 else 0)
            if contrast[column, row := int(contrast[column].argmax())] < least:
                continue
        found.weights[column], found.offsets[column] = rows[row], offsets[row]
        found.names[label] = classifier.labels[row]
    return found


def _contrast(windows: Windows, rows: Floats, offsets: Floats) -> Floats:
    """How much more each class is heard where each label is than elsewhere: ``[label, class]``."""
    has, heard = [], []
    edges = np.flatnonzero(np.diff(windows.recording)) + 1
    for first, stop in zip([0, *edges], [*edges, len(windows.recording)], strict=True):
        logits, targets = (
            windows.embeddings[first:stop] @ rows.T + offsets,
            windows.targets[first:stop],
        )
        for kind in np.unique(targets, axis=0):
            has.append(kind)
            heard.append(_sigmoid(logits[(targets == kind).all(axis=1)].max(axis=0)))
    with_it, without = np.array(has), 1 - np.array(has)
    shares = with_it / np.maximum(with_it.sum(axis=0), 1) - without / np.maximum(
        without.sum(axis=0), 1
    )
    return np.asarray(shares.T @ np.array(heard), np.float32)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)
