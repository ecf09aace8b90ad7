"""From embeddings to a head: find the calls in weakly labelled files, fit, and set thresholds."""

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.errors import TrainingError
from wingbeat.core.events import BACKGROUND
from wingbeat.core.signals import Floats
from wingbeat.features.embedding import directions
from wingbeat.formats.text import label_key
from wingbeat.inference.species import split_name
from wingbeat.metrics.splits import assign_folds, link
from wingbeat.models.backbone import Backbone
from wingbeat.models.graph import Graph, check_graph
from wingbeat.models.model import Model
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.head.kernel import Fit, KernelRidge
from wingbeat.training.recipes.head.knowledge import Knowledge, find_knowledge
from wingbeat.training.recipes.head.thresholds import choose_values
from wingbeat.training.recipes.head.windows import (
    Windows,
    label_windows,
    noise_embeddings,
    with_lessons,
)
from wingbeat.training.recipes.protocol import Fitted
from wingbeat.training.recipes.settings import Settings

_FOLDS, _ROUNDS = 5, 2
_CENTRES, _CENTRES_A_CLASS, _MOST_CENTRES = 1024, 16, 4096
_STEEPNESS = 10.0  # of the score, against a value that runs from 0 to 1
_FOCUS = 1.5
# In a file whose best window is this clear, one with under this share of its margin is a pause.
_CLEAR_MARGIN, _PAUSE_SHARE, _PAUSE_IMPORTANCE = 0.3, 0.25, 0.2


class HeadLearner:
    needs_held_out = False

    def __init__(
        self,
        backbone: Backbone,
        labels: list[str],
        settings: Settings,
        seed: int,
        before: Model | None,
    ) -> None:
        self._backbone, self._labels, self._settings, self._seed = backbone, labels, settings, seed
        self._noise, self._before = noise_embeddings(backbone.front_end), before

    def fit(self, seen: list[Example], held_out: list[Example]) -> Fitted:
        labels, rng = self._labels, np.random.default_rng(self._seed)
        windows = label_windows(seen, labels, self._backbone.front_end, self._noise, self._seed)
        if self._before:
            windows = with_lessons(windows, labels, self._before)
        if lacking := [
            label for label, own in zip(labels, windows.targets.T, strict=True) if not own.any()
        ]:
            raise TrainingError(
                f"The labels of {', '.join(lacking)} lie in digital silence. Correct them."
            )
        knowledge = find_knowledge(self._backbone.classifier, labels, windows)
        known, unit = knowledge(windows.embeddings), directions(windows.embeddings)
        order, sharpness = _in_turns(windows, known, rng), 2 * self._settings["gamma"]
        centres = unit[
            np.sort(order[: min(max(_CENTRES, _CENTRES_A_CLASS * len(labels)), _MOST_CENTRES)])
        ]
        earlier = np.arange(len(seen), windows.recording.max() + 1) % _FOLDS
        folds = np.r_[_folds(seen, rng), earlier, -1][windows.recording]
        ridge = KernelRidge(
            unit, centres, folds, sharpness=sharpness, penalty=0.1 / self._settings["c"]
        )
        targets, importance = windows.targets, _focus(windows, 0.6 * known)[0]
        for _ in range(_ROUNDS if windows.weak.any() else 0):
            importance, is_pause = _focus(windows, ridge.fit(targets, known, importance)[1])
            targets = np.where(is_pause[:, None] & windows.weak, np.float32(0), windows.targets)
        fit, unseen = ridge.fit(targets, known, importance)
        graph = _export(centres, sharpness, fit, knowledge)
        probe = rng.permutation(len(unit))[:64]
        values = np.exp(sharpness * (unit[probe] @ centres.T - 1)) @ fit.weights
        check_graph(
            graph, windows.embeddings[probe], _score(values + fit.trust * known[probe])[None]
        )
        is_known = np.array([label in knowledge.names for label in labels]) & (fit.trust > 0.5)
        chosen = _score(choose_values(windows, unseen, is_known)).tolist()
        return Fitted(
            graph,
            values_per_step=max(len(centres), len(labels)),
            lessons=windows.packed(np.sort(order[:_MOST_CENTRES])),
            notes=[self._note(len(unit) - len(self._noise), knowledge)],
            thresholds={label: round(own, 2) for label, own in zip(labels, chosen, strict=True)},
        )

    def finish(self, everything: list[Example]) -> Fitted:
        return self.fit(everything, [])

    def _note(self, count: int, knowledge: Knowledge) -> str:
        front = self._backbone.front_end
        words = f"{count:,} windows of {front.step_s:g} s, as {front.backbone} hears them."
        if pairs := [_paired(label, name) for label, name in knowledge.names.items()]:
            words += f" It builds on what {front.backbone} knows of: {', '.join(pairs)}."
        return words


def _paired(label: str, name: str) -> str:
    names = split_name(name)
    return names[1] if label_key(label) in map(label_key, names) else f"{names[1]} (for {label})"


def _folds(examples: list[Example], rng: np.random.Generator) -> list[int]:
    groups = link([[e.fingerprint, *filter(None, [e.recording.group])] for e in examples])
    return assign_folds([e.labels or {BACKGROUND} for e in examples], groups, folds=_FOLDS, rng=rng)


def _in_turns(windows: Windows, known: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
    """Take the classes in turn, with background as several, so that no rare one is left out."""
    labels = windows.targets.shape[1]
    spare = labels + rng.integers(1 + labels // 3, size=len(known))
    kinds = np.where(windows.targets.any(axis=1), windows.targets.argmax(axis=1), spare)
    order = np.lexsort((rng.random(len(kinds)) - (known * windows.targets).max(axis=1), kinds))
    turns = np.arange(len(order)) - np.searchsorted(kinds[order], kinds[order])
    return order[np.argsort(turns, kind="stable")]


def _focus(windows: Windows, values: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Give each window's importance, and whether it is a pause between a weak label's calls."""
    is_weak, files = windows.weak.any(axis=1), windows.recording + 1
    own = np.where(windows.weak, values, 0).max(axis=1)
    rival = np.where(windows.targets > 0, 0, values).max(axis=1)
    margin, best = own - rival, np.full(files.max() + 1, -np.inf)
    np.maximum.at(best, files, margin)
    is_pause = is_weak & (best[files] > _CLEAR_MARGIN) & (margin < _PAUSE_SHARE * best[files])
    weight = np.where(is_weak, np.exp(_FOCUS * (margin - best[files])), 1)
    # A long recording tells more than a short one, but not in proportion.
    kinds = 2 * files + (windows.targets.any(axis=1) & ~is_pause)
    weight = np.where(is_pause, 1, weight)
    weight /= np.sqrt(np.bincount(kinds, weight))[kinds]
    return np.where(is_pause, _PAUSE_IMPORTANCE * weight, weight).astype(np.float32), is_pause


def _score(values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.asarray(0.5 + 0.5 * np.tanh(_STEEPNESS * (values - 0.5) / 2))


def _export(centres: Floats, sharpness: float, fit: Fit, knowledge: Knowledge) -> bytes:
    graph = Graph()
    size = graph.add("Abs", graph.features)
    roots = graph.add("Mul", graph.add("Sign", graph.features), graph.add("Sqrt", size))
    length = graph.add(
        "Sqrt", graph.add("Max", graph.add("ReduceSum", size, [1]), np.float32(1e-12))
    )
    near = graph.dense(
        graph.add("Div", roots, length), sharpness * centres, np.full(len(centres), -sharpness)
    )
    learnt = graph.dense(graph.add("Exp", near), fit.weights.T, np.full(len(fit.trust), -0.5))
    known = graph.add("Sigmoid", graph.dense(graph.features, knowledge.weights, knowledge.offsets))
    values = graph.add("Add", learnt, graph.add("Mul", known, fit.trust.astype(np.float32)))
    scores = graph.add("Sigmoid", graph.add("Mul", values, np.float32(_STEEPNESS)))
    return graph.serialize_to(graph.add("Unsqueeze", scores, [0]))
