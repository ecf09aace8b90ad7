"""The RBF support vector machine, the random forest and naive Bayes."""

import numpy as np
from numpy.typing import NDArray

from wingbeat.core.errors import TrainingError
from wingbeat.core.parallel import map_in_threads
from wingbeat.core.runtime import available_cores
from wingbeat.core.signals import Floats
from wingbeat.models.graph import DOUBLE, FLOAT, Graph
from wingbeat.training.recipes.papers.classifier import Classifier, TrainingSet
from wingbeat.training.recipes.protocol import FitOptions

_MAX_SVM_PATCHES = 20_000

# A patch on the margin then scores 0.88, and one on the boundary 0.5.
_MARGIN_TO_LOGIT = 2.0


class SupportVectorMachine(Classifier):
    """One machine for each class against the rest, all on one table of kernel values."""

    def fit(self, data: TrainingSet, options: FitOptions) -> None:
        from sklearn.svm import SVC

        points = _flat(data.features)
        if len(points) > _MAX_SVM_PATCHES:
            raise TrainingError(
                f"An SVM's memory grows with the square of its patches, and {len(points):,} are "
                f"too many. Set most_patches to {_MAX_SVM_PATCHES:,} or fewer."
            )
        # Distances from far-off points lose their digits in single precision.
        self._centre = points.mean(axis=0)
        spread = float(points.var(axis=0, dtype=np.float64).sum())
        self._gamma = self.settings["gamma"] / max(spread, 1e-30)
        kernel = self._kernel(points, points)

        def fit_class(index: int) -> SVC:
            machine = SVC(C=self.settings["c"], kernel="precomputed")
            return machine.fit(kernel, data.classes == index)

        # With two classes, the second's machine says it all and the first's logit stays 0.
        fitted = [1] if data.class_count == 2 else list(range(data.class_count))
        weights = np.zeros((data.class_count, len(points)))
        self._offsets = np.zeros(data.class_count)
        machines = map_in_threads(fit_class, fitted, threads=available_cores())
        for index, machine in zip(fitted, machines, strict=True):
            weights[index, machine.support_] = _MARGIN_TO_LOGIT * machine.dual_coef_[0]
            self._offsets[index] = _MARGIN_TO_LOGIT * machine.intercept_[0]
        used = weights.any(axis=0)
        self._support = points[used]
        self._weights = weights[:, used]
        self.values_per_patch = len(self._support)
        self.summary = f"{len(self._support):,} support vectors"

    def probabilities(self, features: Floats) -> NDArray[np.float64]:
        from scipy.special import softmax

        kernel = self._kernel(_flat(features), self._support)
        return np.asarray(softmax(kernel @ self._weights.T + self._offsets, axis=1))

    def export(self, graph: Graph, features: str) -> str:
        points = graph.add("Sub", graph.add("Flatten", features), self._centre)
        support = (self._support - self._centre).astype(np.float64)
        squares = graph.add("ReduceSumSquare", points, axes=[1])
        lengths = graph.add("Mul", squares, np.float32(self._gamma))
        near = graph.dense(points, 2 * self._gamma * support, -self._gamma * (support**2).sum(1))
        kernel = graph.add("Exp", graph.add("Sub", near, lengths))
        return graph.add("Softmax", graph.dense(kernel, self._weights, self._offsets))

    def _kernel(self, points: Floats, others: Floats) -> NDArray[np.float64]:
        from sklearn.metrics.pairwise import rbf_kernel

        pair = ((values - self._centre).astype(np.float64) for values in (points, others))
        return np.asarray(rbf_kernel(*pair, gamma=self._gamma))


class RandomForest(Classifier):
    def fit(self, data: TrainingSet, options: FitOptions) -> None:
        from sklearn.ensemble import RandomForestClassifier

        self._forest = RandomForestClassifier(
            self.settings["trees"],
            min_samples_leaf=self.settings["leaf"],
            n_jobs=available_cores(),
            random_state=options.seed % 2**32,
        ).fit(_flat(data.features), data.classes)
        self.summary = f"{self.settings['trees']} trees"

    def probabilities(self, features: Floats) -> NDArray[np.float64]:
        return np.asarray(self._forest.predict_proba(_flat(features)))

    def export(self, graph: Graph, features: str) -> str:
        trees = [estimator.tree_ for estimator in self._forest.estimators_]
        left, right, dimension, threshold, shares = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        tree_ids = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
        node_ids = np.concatenate([np.arange(tree.node_count) for tree in trees])
        leaves, classes = np.nonzero(shares[:, 0] * (left < 0)[:, None])
        # Rounded up, a threshold could land on the very value that it should exclude.
        single = threshold.astype(np.float32)
        single = np.where(single > threshold, np.nextafter(single, np.float32(-np.inf)), single)
        columns = {
            "nodes_treeids": tree_ids,
            "nodes_nodeids": node_ids,
            "nodes_modes": np.where(left < 0, b"LEAF", b"BRANCH_LEQ"),
            "nodes_featureids": dimension.clip(0),
            "nodes_values": single,
            "nodes_truenodeids": left.clip(0),
            "nodes_falsenodeids": right.clip(0),
            "target_treeids": tree_ids[leaves],
            "target_nodeids": node_ids[leaves],
            "target_ids": classes,
            "target_weights": shares[leaves, 0, classes] / len(trees),
        }
        total = graph.add(
            "TreeEnsembleRegressor",
            graph.add("Flatten", features),
            domain="ai.onnx.ml",
            n_targets=shares.shape[2],
            **{name: column.tolist() for name, column in columns.items()},
        )
        return graph.add("Min", total, np.float32(1))


class NaiveBayes(Classifier):
    def fit(self, data: TrainingSet, options: FitOptions) -> None:
        from sklearn.naive_bayes import GaussianNB

        points = _flat(data.features).astype(np.float64)
        self._bayes = GaussianNB(var_smoothing=1e-6).fit(points, data.classes)
        self.summary = "a Gaussian for each class and dimension"

    def probabilities(self, features: Floats) -> NDArray[np.float64]:
        return np.asarray(self._bayes.predict_proba(_flat(features).astype(np.float64)))

    def export(self, graph: Graph, features: str) -> str:
        mean = self._bayes.theta_
        variance = self._bayes.var_
        normalisers = (mean**2 / variance + np.log(variance)).sum(axis=1) / 2
        offsets = np.log(self._bayes.class_prior_) - normalisers
        # Log-likelihoods run to thousands, where single precision would show in the scores.
        points = graph.add("Cast", graph.add("Flatten", features), to=DOUBLE)
        linear = graph.add("Gemm", points, mean / variance, offsets, transB=1)
        squares = graph.add("Mul", points, points)
        logits = graph.add("Gemm", squares, -0.5 / variance, linear, transB=1)
        return graph.add("Cast", graph.add("Softmax", logits), to=FLOAT)


def _flat(features: Floats) -> Floats:
    return features.reshape(len(features), -1)
