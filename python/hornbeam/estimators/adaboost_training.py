"""AdaBoost's two loops: one over the engine's trees, and one over any other weak learner.

Both leave the arithmetic to the same `Reweighter`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import check_random_state

from hornbeam._config import get_config
from hornbeam._core import families
from hornbeam._core.data import Dataset
from hornbeam._forest import Forest
from hornbeam._inputs import encode_classes, read_targets
from hornbeam._progress import Progress

from .classic import MOST_INT, Doubles
from .classic_rows import NO_CODES, NO_VALUES, total_weight
from .classic_rules import CRITERIA, TREE_CONSTRAINTS, tree_params, tree_rules

# In the order of ErrorShape in `cpp/boost/families/reweighting_kernels.h`.
ERROR_SHAPES = ("linear", "square", "exponential")

_DEFAULT_TREE = {
    "min_samples_split": 2,
    "min_samples_leaf": 1,
    "min_weight_fraction_leaf": 0.0,
    "max_features": None,
    "max_leaf_nodes": None,
    "min_impurity_decrease": 0.0,
    "ccp_alpha": 0.0,
}


class Verdict(IntEnum):
    """As in `cpp/boost/families/reweighting.h`."""

    useful = 0
    perfect = 1
    overflow = 2
    too_weak = 3


def engine_tree_params(learner: Any, classifies: bool) -> dict[str, Any] | None:
    """The weak learner's parameters, if it is a decision tree that the engine can grow."""
    if learner is None:
        criterion, depth = ("gini", 1) if classifies else ("squared_error", 3)
        return {"criterion": criterion, "max_depth": depth, **_DEFAULT_TREE}
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    if type(learner) is not kind:
        return None
    learner._validate_params()
    for name, default in kind().get_params().items():
        value = getattr(learner, name)
        honoured = name in TREE_CONSTRAINTS or name in ("criterion", "random_state")
        if not (honoured or (type(value) is type(default) and value == default)):
            return None
    return tree_params(learner, learner.criterion) if learner.criterion in CRITERIA else None


@dataclass(frozen=True)
class Learners:
    """The result of a loop: `forest` with its nodes' details, or else `foreign` learners."""

    weights: Doubles
    errors: Doubles
    verdict: Verdict
    forest: Forest
    node_rows: NDArray[np.int32]
    node_variance: Doubles
    foreign: tuple[Any, ...] = ()

    @property
    def shares(self) -> Doubles:
        """Each learner's share of the weight. A first learner that was too weak has none."""
        return self.weights / self.weights.sum() if len(self.weights) else np.zeros(1)


@dataclass(frozen=True)
class Boosting:
    """A task for AdaBoost. `labels` are targets, or positions in `classes`."""

    labels: NDArray[Any]
    classes: NDArray[Any] | None
    n_rounds: int
    learning_rate: float
    loss: str
    n_threads: int

    def _reweighter(self, weights: Doubles) -> families.Reweighter:
        n_classes = 0 if self.classes is None else len(self.classes)
        shape = ERROR_SHAPES.index(self.loss)
        return families.Reweighter(len(self.labels), weights, n_classes, shape, self.learning_rate)

    def _progress(self) -> Progress:
        return Progress(self.n_rounds, wanted=get_config()["verbosity"] > 0)

    def with_trees(
        self, dataset: Dataset, weights: Doubles, params: Mapping[str, Any], seed: int
    ) -> Learners:
        """Boosts the engine's trees. Their leaves hold class shares or means."""
        n_rows, regresses = dataset.n_rows, self.classes is None
        weight = n_rows if regresses else total_weight(weights, n_rows)
        rules = tree_rules(params, (n_rows, dataset.n_columns), weight, draws_are_rows=regresses)
        reweighter = self._reweighter(weights)
        codes, targets = (NO_CODES, self.labels) if regresses else (self.labels, NO_VALUES)
        engine = families.AdaBoost(dataset, rules, reweighter, codes, targets, seed, self.n_threads)
        verdict = Verdict.useful
        with self._progress() as progress:
            while progress.done < progress.total and verdict == Verdict.useful:
                step = progress.next_step()
                verdict = Verdict(engine.advance(step, self.n_threads))
                progress.advance(step)
        forest, node_rows, node_variance = engine.trees()
        return Learners(*reweighter.learners(), verdict, forest, node_rows, node_variance)

    def with_learner(self, template: Any, X: Any, weights: Doubles, random_state: Any) -> Learners:
        """Boosts copies of any estimator, with the seeds and resamples that scikit-learn draws."""
        random, reweighter = check_random_state(random_state), self._reweighter(weights)
        seeded = sorted(n for n in template.get_params() if n.split("__")[-1] == "random_state")
        learners: list[Any] = []
        verdict = Verdict.useful
        with self._progress() as progress:
            while len(learners) < self.n_rounds and verdict == Verdict.useful:
                learner = clone(template)
                learner.set_params(**{name: random.randint(MOST_INT) for name in seeded})
                errors = self._errors_of(learner, X, reweighter.row_weights(), random)
                verdict = Verdict(
                    reweighter.judge(errors * (weights > 0) if len(weights) else errors)
                )
                if verdict != Verdict.too_weak or not learners:
                    learners.append(learner)
                progress.advance(1)
        forest = Forest.empty(X.shape[1], 0)
        return Learners(*reweighter.learners(), verdict, forest, NO_CODES, NO_VALUES, (*learners,))

    def _errors_of(self, learner: Any, X: Any, weights: Doubles, random: Any) -> Doubles:
        """Fits a learner, and returns its error on each row."""
        n_rows = len(self.labels)
        if self.classes is None:
            drawn = random.choice(n_rows, n_rows, p=weights / weights.sum())
            learner.fit(X[drawn], self.labels[drawn])
            return np.asarray(np.abs(predicted_values(learner, X) - self.labels))
        learner.fit(X, self.classes[self.labels], sample_weight=weights)
        return np.asarray(predicted_codes(learner, X, self.classes) != self.labels, np.float64)


def predicted_values(learner: Any, X: Any) -> Doubles:
    """A foreign learner's predictions, checked."""
    return read_targets(learner.predict(X), X.shape[0], name="the weak learner's prediction")


def predicted_codes(learner: Any, X: Any, classes: NDArray[Any]) -> NDArray[np.int64]:
    """A foreign learner's predictions, as positions in `classes`."""
    return encode_classes(learner.predict(X), classes, X.shape[0], "the weak learner's prediction")
