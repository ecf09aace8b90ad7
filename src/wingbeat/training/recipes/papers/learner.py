"""From examples to a graph: sample patches, prepare them, fit a classifier, export it."""

from dataclasses import replace

import numpy as np

from wingbeat.core.errors import TrainingError
from wingbeat.core.progress import Progress
from wingbeat.core.runtime import Network
from wingbeat.features.patches import PatchTransform
from wingbeat.models.graph import Graph, check_graph
from wingbeat.training.datasets.examples import Example
from wingbeat.training.recipes.papers import classical
from wingbeat.training.recipes.papers.classifier import Classifier, Lesson
from wingbeat.training.recipes.papers.preparation import prepare
from wingbeat.training.recipes.papers.sampling import Patches, sample_patches
from wingbeat.training.recipes.protocol import Fitted
from wingbeat.training.recipes.registry import Recipe

_PROBE_PATCHES = 32
_HELD_OUT_SHARE = 0.25


class PatchLearner:
    def __init__(
        self,
        recipe: Recipe,
        front_end: PatchTransform,
        labels: list[str],
        *,
        seed: int,
        start_stage: Progress,
        curves: bool,
    ) -> None:
        self._settings, self._front_end, self._labels = recipe.settings, front_end, labels
        self._seed, self._start_stage = seed, start_stage
        self._classifier = _classifier_type(recipe.classifier)(self._settings)
        self._watches = recipe.needs_torch
        self.needs_held_out = self._watches and (curves or self._settings["patience"] > 0)

    def fit(self, seen: list[Example], held_out: list[Example]) -> Fitted:
        rng, most = np.random.default_rng(self._seed), self._settings["most_patches"]
        patches = self._sample(seen, most, rng)
        # Background is a class only where there is some, so the others' places stay as they are.
        count = self._check_classes(patches)
        graph = Graph()
        prepared = prepare(graph, patches, self._settings, rng)
        preparation = Network(graph.serialize_to(prepared))
        lesson = Lesson(
            preparation(patches.features), patches.classes, count, None, self._seed,
            self._start_stage,
        )  # fmt: skip
        if held_out and self._watches:
            watched = self._sample(held_out, round(_HELD_OUT_SHARE * most), rng)
            if (known := watched.classes < count).any():
                pair = preparation(watched.features[known]), watched.classes[known]
                lesson = replace(lesson, held_out=pair)
        self._classifier.fit(lesson)

        shares = self._classifier.export(graph, prepared)
        scores = graph.add("Slice", shares, [0], [len(self._labels)], [1])
        exported = graph.serialize_to(graph.add("Unsqueeze", scores, [0]))
        probe = rng.permutation(len(patches.classes))[:_PROBE_PATCHES]
        expected = self._classifier.probabilities(preparation(patches.features[probe]))
        check_graph(exported, patches.features[probe], expected[:, : len(self._labels)])
        return Fitted(
            exported,
            values_per_step=max(self._classifier.values_a_patch, patches.features[0].size),
            notes=[self._note(patches)],
            limits=self._limits(count),
            curves=self._classifier.curves,
        )

    def finish(self, everything: list[Example]) -> Fitted:
        return self.fit(everything, [])

    def _sample(self, examples: list[Example], most: int, rng: np.random.Generator) -> Patches:
        first_s = self._settings["first_s"]
        return sample_patches(
            examples, self._labels, self._front_end, most=most, first_s=first_s, rng=rng
        )

    def _check_classes(self, patches: Patches) -> int:
        counts = np.bincount(patches.classes, minlength=len(self._labels))
        if lacking := [label for label, n in zip(self._labels, counts, strict=False) if not n]:
            raise TrainingError(
                f"No patch of {', '.join(lacking)} is left to learn from: its labels lie in "
                "digital silence or after first_s. Correct the labels or the setting."
            )
        if len(counts) < 2:
            raise TrainingError(
                f"Every patch of {self._front_end.step_s:.3g} s holds {self._labels[0]}, so there "
                "is nothing to tell it from. Add recordings without it, or lower the setting width."
            )
        return len(counts)

    def _note(self, patches: Patches) -> str:
        used = f"{len(patches.classes):,}"
        if patches.available > len(patches.classes):
            used = f"A random sample of {used} of the {patches.available:,}"
        return f"{used} patches of {self._front_end.step_s:.3g} s; {self._classifier.summary}."

    def _limits(self, count: int) -> list[str]:
        limits = ["Its scores share one whole, so it names one class at a time."]
        if count == len(self._labels):
            limits.append("It has met no background, so it gives every sound to some class.")
        if self._settings["keep_level"]:
            limits.append("It heeds loudness, so another gain or distance changes its scores.")
        return limits


def _classifier_type(name: str | None) -> type[Classifier]:
    if name in ("cnn", "mlp"):
        from wingbeat.training.recipes.papers import neural  # PyTorch takes seconds to load

        return neural.ConvolutionalNetwork if name == "cnn" else neural.Perceptron
    if name == "svm":
        return classical.SupportVectorMachine
    return classical.RandomForest if name == "rf" else classical.NaiveBayes
