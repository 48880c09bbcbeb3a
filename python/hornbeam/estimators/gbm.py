"""Friedman's gradient boosting machine, with scikit-learn's interface."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from hornbeam._inputs import read_targets
from hornbeam._model import Model
from hornbeam._predict import predict_class_indices, predict_margins, predict_probabilities

from .classic import Constraints, Doubles
from .classic_odds import class_indices, log_of, probabilities
from .classic_rows import TrainingRows
from .gbm_base import GradientBoosting
from .gbm_losses import LossPlan

_OWN_LOSS = [callable, HasMethods(["gradient"])]


class GradientBoostingClassifier(ClassifierMixin, GradientBoosting):
    """Gradient boosting for classes. The parameters are scikit-learn's, with three additions.

    loss: "log_loss", "exponential", or your own: a function `gradient(y, raw)`, or an object with
        that method and perhaps `loss(y, raw)`. `y` holds positions in `classes_`, and `raw` log
        odds, of shape (rows,) for two classes and (rows, classes) for more.
    max_bin: the most bins in a column, or "exact". By default, tables of up to 4,096 rows split
        exactly and larger ones get 256 bins.
    n_jobs: the number of threads, which never changes the model. By default, all.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **GradientBoosting._parameter_constraints,
        "loss": [StrOptions({"log_loss", "exponential"}), *_OWN_LOSS],
        "init": [StrOptions({"zero"}), None, HasMethods(["fit", "predict_proba"])],
    }

    def __init__(
        self,
        *,
        loss: Any = "log_loss",
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample: float = 1.0,
        criterion: str = "deprecated",
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = 3,
        min_impurity_decrease: float = 0.0,
        init: Any = None,
        random_state: Any = None,
        max_features: float | str | None = None,
        verbose: int = 0,
        max_leaf_nodes: int | None = None,
        warm_start: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        tol: float = 1e-4,
        ccp_alpha: float = 0.0,
        max_bin: int | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _plan(self, classes: NDArray[Any] | None) -> LossPlan:
        return LossPlan.for_classes(self.loss, 0 if classes is None else len(classes))

    def _read_labels(self, rows: TrainingRows, y: Any) -> tuple[Doubles, NDArray[Any]]:
        classes, codes = rows.read_classes(y)
        return codes.astype(np.float64), classes

    def _constant_estimator(self, model: Model) -> Any:
        from sklearn.dummy import DummyClassifier

        prior = probabilities(model, model.forest.intercept[None])[0]
        return DummyClassifier().fit(prior[:, None], np.arange(len(prior)), sample_weight=prior)

    def decision_function(self, X: Any) -> Doubles:
        """The margins, of shape (rows,) for two classes and (rows, classes) for more."""
        return self._predict(predict_margins, X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        return np.asarray(self.classes_[self._predict(predict_class_indices, X)])

    def predict_proba(self, X: Any) -> Doubles:
        """Probabilities, with a column for each of `classes_`."""
        return self._predict(predict_probabilities, X)

    def predict_log_proba(self, X: Any) -> Doubles:
        """The logarithm of `predict_proba`."""
        return log_of(self.predict_proba(X))

    def staged_decision_function(self, X: Any) -> Iterator[Doubles]:
        """The margins after each stage, of shape (rows, 1) for two classes."""
        for margins in self._staged_margins(X):
            yield margins.reshape(len(margins), -1)

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """What `predict` gives after each stage."""
        for margins in self._staged_margins(X):
            yield self.classes_[class_indices(margins)]

    def staged_predict_proba(self, X: Any) -> Iterator[Doubles]:
        """What `predict_proba` gives after each stage."""
        for margins in self._staged_margins(X):
            yield probabilities(self._model, margins)

    def apply(self, X: Any) -> Doubles:
        """Each row's leaves, of shape (rows, stages, `n_trees_per_iteration_`)."""
        return self._leaves(X)


class GradientBoostingRegressor(RegressorMixin, GradientBoosting):
    """Gradient boosting for numbers. The parameters are scikit-learn's, with three additions.

    loss: "squared_error", "absolute_error", "huber", "quantile", or your own: a function
        `gradient(y, raw)`, or an object with that method and perhaps `loss(y, raw)`.
    max_bin: the most bins in a column, or "exact". By default, tables of up to 4,096 rows split
        exactly and larger ones get 256 bins.
    n_jobs: the number of threads, which never changes the model. By default, all.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **GradientBoosting._parameter_constraints,
        "loss": [StrOptions({"squared_error", "absolute_error", "huber", "quantile"}), *_OWN_LOSS],
        "init": [StrOptions({"zero"}), None, HasMethods(["fit", "predict"])],
        "alpha": [Interval(Real, 0, 1, closed="neither")],
    }

    def __init__(
        self,
        *,
        loss: Any = "squared_error",
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample: float = 1.0,
        criterion: str = "deprecated",
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = 3,
        min_impurity_decrease: float = 0.0,
        init: Any = None,
        random_state: Any = None,
        max_features: float | str | None = None,
        alpha: float = 0.9,
        verbose: int = 0,
        max_leaf_nodes: int | None = None,
        warm_start: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        tol: float = 1e-4,
        ccp_alpha: float = 0.0,
        max_bin: int | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _plan(self, classes: NDArray[Any] | None) -> LossPlan:
        return LossPlan.for_values(self.loss, self.alpha)

    def _read_labels(self, rows: TrainingRows, y: Any) -> tuple[Doubles, None]:
        return read_targets(y, rows.n_given, single_output=True), None

    def _constant_estimator(self, model: Model) -> Any:
        from sklearn.dummy import DummyRegressor

        return DummyRegressor().fit([[0]], model.forest.intercept)

    def predict(self, X: Any) -> Doubles:
        """The prediction for each row."""
        return self._predict(predict_margins, X)

    def staged_predict(self, X: Any) -> Iterator[Doubles]:
        """What `predict` gives after each stage."""
        yield from self._staged_margins(X)

    def apply(self, X: Any) -> Doubles:
        """Each row's leaves, of shape (rows, stages)."""
        return self._leaves(X)[:, :, 0]
