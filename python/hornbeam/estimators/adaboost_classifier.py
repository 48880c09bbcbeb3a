"""AdaBoost for classes, with scikit-learn's interface."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import has_fit_parameter

from hornbeam._errors import XGBoostError
from hornbeam._inputs import learn_classes
from hornbeam._model import Model
from hornbeam._predict import (
    predict_class_indices,
    predict_margins,
    predict_probabilities,
    staged_margins,
)

from .adaboost_base import AdaBoost, learner_input, starting_weights
from .adaboost_odds import last, scale_of_foreign, scale_of_trees, staged_votes, voting_forest
from .adaboost_training import Boosting, Learners
from .classic import Doubles
from .classic_odds import class_indices, class_link, log_of, probabilities
from .classic_rows import TrainingRows


class AdaBoostClassifier(ClassifierMixin, AdaBoost):
    """SAMME, which for two classes is the textbook AdaBoost. The parameters are scikit-learn's.

    estimator: the weak learner, by default a stump. The engine grows a `DecisionTreeClassifier`
        itself; any other classifier that takes `sample_weight` is fitted in a Python loop.
    max_bin: the most bins in a column, or "exact". By default, tables of up to 4,096 rows split
        exactly and larger ones get 256 bins.
    n_jobs: the number of threads, which never changes the model. By default, all.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        random_state: Any = None,
        max_bin: int | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boosts until `n_estimators`, a perfect learner, or one that is no better than chance."""
        params = self._tree_params()
        if params is None:
            return self._fit_foreign(X, y, sample_weight)
        rows = TrainingRows(X, sample_weight)
        classes, codes = rows.read_classes(y)
        task = self._task(rows.pick(codes).astype(np.int32), classes)
        dataset, seed = rows.bin(self.max_bin, task.n_threads), self._seed()

        def boost(weights: Doubles) -> Learners:
            return task.with_trees(dataset, weights, params, seed)

        learners = _better_than_chance(boost(rows.weights))
        forest = voting_forest(learners)
        scale = scale_of_trees(forest, task, rows, boost)
        forest = forest.replace(tree_weight=forest.tree_weight * scale)
        extras = self._extras(learners, params) | {"node_shares": learners.forest.value}
        link = class_link(len(classes))
        return self._finish(
            Model(forest=forest, schema=rows.schema, classes=classes, extras=extras, **link)
        )

    def _fit_foreign(self, X: Any, y: Any, sample_weight: Any) -> Self:
        if not has_fit_parameter(self.estimator, "sample_weight"):
            raise XGBoostError(f"{type(self.estimator).__name__} doesn't support sample_weight.")
        X, schema = learner_input(X)
        classes, codes = learn_classes(y, X.shape[0])
        weights = starting_weights(sample_weight, len(codes))
        task = self._task(codes.astype(np.int32), classes)
        learners = _better_than_chance(
            task.with_learner(self.estimator, X, weights, self.random_state)
        )
        scale = scale_of_foreign(learners, task, self.estimator, X, weights, self.random_state)
        extras = self._extras(learners, None) | {"vote_weights": learners.shares * scale}
        link = class_link(len(classes))
        model = Model(forest=learners.forest, schema=schema, classes=classes, extras=extras, **link)
        return self._finish(model, learners.foreign)

    def _task(self, codes: NDArray[np.int32], classes: NDArray[Any]) -> Boosting:
        return Boosting(
            codes, classes, self.n_estimators, self.learning_rate, "linear", self._threads()
        )

    def _make_views(self, model: Model) -> list[Any]:
        from .classic_views import ClassificationTreeView, params_by_round

        return list(self._foreign) or [
            ClassificationTreeView.of(model, index, params).with_classes(model.classes)
            for index, params in enumerate(params_by_round(model))
        ]

    def _vote_weights(self) -> Doubles:
        """What each learner's vote adds to the log odds."""
        model = self._fitted()
        return model.extras["vote_weights"] if self._foreign else model.forest.tree_weight

    def _staged_margins(self, X: Any) -> Iterator[Doubles]:
        model = self._fitted()
        if not self._foreign:
            return staged_margins(model, X, n_threads=self._threads())
        X = self._learner_input(X)
        stages = staged_votes(self._foreign, self._vote_weights(), self.classes_, X)
        return (votes if votes.shape[1] > 1 else votes[:, 0] for votes in stages)

    def _margins(self, X: Any) -> Doubles:
        if self._foreign:
            return last(self._staged_margins(X))
        return predict_margins(self._fitted(), X, n_threads=self._threads())

    def _decision(self, margins: Doubles, total_weight: float) -> Doubles:
        if self.n_classes_ == 1:
            return margins[:, None]
        return margins / (total_weight / 2 if margins.ndim == 1 else total_weight)

    def decision_function(self, X: Any) -> Doubles:
        """The weighted mean of the votes: 1 for a class, and -1 / (K - 1) against it.

        For two classes it is the second one's mean less the first one's, of shape (rows,).
        """
        return self._decision(self._margins(X), np.cumsum(self._vote_weights())[-1])

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the heaviest votes."""
        if self._foreign:
            indices = class_indices(self._margins(X))
        else:
            indices = predict_class_indices(self._fitted(), X, n_threads=self._threads())
        return np.asarray(self.classes_[indices])

    def predict_proba(self, X: Any) -> Doubles:
        """The softmax of the votes, at a temperature fitted in training."""
        if self._foreign:
            return probabilities(self._model, self._margins(X))
        return predict_probabilities(self._fitted(), X, n_threads=self._threads())

    def predict_log_proba(self, X: Any) -> Doubles:
        """The logarithm of `predict_proba`."""
        return log_of(self.predict_proba(X))

    def staged_decision_function(self, X: Any) -> Iterator[Doubles]:
        """What `decision_function` gives after each round."""
        yield from map(
            self._decision, self._staged_margins(X), np.cumsum(self._vote_weights()), strict=False
        )

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """What `predict` gives after each round."""
        for margins in self._staged_margins(X):
            yield self.classes_[class_indices(margins)]

    def staged_predict_proba(self, X: Any) -> Iterator[Doubles]:
        """Probabilities from the votes so far after each round, at the final temperature."""
        for margins in self._staged_margins(X):
            yield probabilities(self._model, margins)


def _better_than_chance(learners: Learners) -> Learners:
    if not len(learners.weights):
        raise XGBoostError(
            "The first weak learner is worse than random, or no better, so there is nothing to "
            "boost. Try a stronger estimator, such as a deeper tree."
        )
    return learners
