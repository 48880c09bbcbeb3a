"""AdaBoost for numbers, with scikit-learn's interface."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import StrOptions

from hornbeam._inputs import read_targets
from hornbeam._model import Model
from hornbeam._predict import (
    predict_margins,
    staged_margins,
)

from .adaboost_base import AdaBoost, learner_input, starting_weights
from .adaboost_training import ERROR_SHAPES, Boosting, predicted_values
from .classic import Constraints, Doubles
from .classic_rows import TrainingRows


def _weighted_medians(predictions: Doubles, weights: Doubles) -> Doubles:
    """For each row, the first sorted prediction at which the running weight reaches half."""
    order = np.argsort(predictions, axis=1, kind="stable")
    running = np.cumsum(weights[order], axis=1)
    rows = np.arange(len(predictions))
    return np.asarray(
        predictions[rows, order[rows, (running >= running[:, -1:] / 2).argmax(axis=1)]]
    )


class AdaBoostRegressor(RegressorMixin, AdaBoost):
    """AdaBoost.R2: the weighted median of learners on resamples. The parameters are scikit-learn's.

    estimator: the weak learner, by default a tree of depth 3. The engine grows a
        `DecisionTreeRegressor` itself; any other regressor is fitted in a Python loop.
    max_bin: the most bins in a column, or "exact". By default, tables of up to 4,096 rows split
        exactly and larger ones get 256 bins.
    n_jobs: the number of threads, which never changes the model. By default, all.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **AdaBoost._parameter_constraints,
        "loss": [StrOptions(set(ERROR_SHAPES))],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_estimators: int = 50,
        learning_rate: float = 1.0,
        loss: str = "linear",
        random_state: Any = None,
        max_bin: int | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boosts until `n_estimators`, a perfect learner, or one whose mean loss reaches 0.5."""
        params = self._tree_params()
        if params is None:
            X, schema = learner_input(X)
            task = self._task(read_targets(y, X.shape[0], single_output=True))
            weights = starting_weights(sample_weight, X.shape[0])
            learners = task.with_learner(self.estimator, X, weights, self.random_state)
            forest = learners.forest
        else:
            rows = TrainingRows(X, sample_weight)
            task = self._task(rows.pick(read_targets(y, rows.n_given, single_output=True)))
            dataset, schema = rows.bin(self.max_bin, task.n_threads), rows.schema
            learners = task.with_trees(dataset, rows.weights, params, self._seed())
            weights = learners.weights if len(learners.weights) else np.ones(1)
            forest = learners.forest.replace(combine="weighted_median", tree_weight=weights)
        model = Model(forest=forest, schema=schema, extras=self._extras(learners, params))
        return self._finish(model, learners.foreign)

    def _task(self, targets: Doubles) -> Boosting:
        return Boosting(
            targets, None, self.n_estimators, self.learning_rate, self.loss, self._threads()
        )

    def _make_views(self, model: Model) -> list[Any]:
        from .classic_views import RegressionTreeView, params_by_round

        return list(self._foreign) or [
            RegressionTreeView.of(model, *item) for item in enumerate(params_by_round(model))
        ]

    def _foreign_predictions(self, X: Any) -> Doubles:
        X = self._learner_input(X)
        return np.column_stack([predicted_values(learner, X) for learner in self._foreign])

    def predict(self, X: Any) -> Doubles:
        """The weighted median of the learners' predictions."""
        if self._foreign:
            return _weighted_medians(self._foreign_predictions(X), self._voting_weights())
        return predict_margins(self._fitted(), X, n_threads=self._threads())

    def staged_predict(self, X: Any) -> Iterator[Doubles]:
        """What `predict` gives after each round."""
        if not self._foreign:
            yield from staged_margins(self._fitted(), X, n_threads=self._threads())
            return
        predictions, weights = self._foreign_predictions(X), self._voting_weights()
        for count in range(1, len(weights) + 1):
            yield _weighted_medians(predictions[:, :count], weights)
