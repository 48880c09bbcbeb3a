"""AutoClassifier and AutoRegressor."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state

from hornbeam import _predict
from hornbeam._auto.clock import Clock
from hornbeam._auto.ensemble import fit_ensemble
from hornbeam._auto.folds import Fold, Rows, make_folds, read_groups
from hornbeam._auto.scoring import check_metric
from hornbeam._auto.search import LEAST_ROWS
from hornbeam._auto.task import Floats, Task
from hornbeam._config import get_config, n_threads
from hornbeam._errors import XGBoostError
from hornbeam._inputs import (
    Table,
    encode_table,
    learn_classes,
    learn_schema,
    read_table,
    read_targets,
    read_weights,
    survey_features,
)
from hornbeam._param_kinds import Flag, Integer, Number
from hornbeam._params import read_value

from .base import ForestEstimator

# A sparse table no wider than this is read as the dense one would be.
_MOST_COLUMNS_MADE_DENSE = 100


class AutoEstimator(ForestEstimator):
    """Cross-validated boosters, averaged, whose settings and columns are chosen from the data."""

    def __init__(
        self,
        *,
        time_limit: float | None = None,
        cv: Any = None,
        eval_metric: Any = None,
        derive_columns: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbosity: int | None = None,
    ) -> None:
        self.time_limit = time_limit
        self.cv = cv
        self.eval_metric = eval_metric
        self.derive_columns = derive_columns
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbosity = verbosity

    def _read_labels(self, y: Any, n_rows: int) -> tuple[NDArray[Any] | None, NDArray[Any]]:
        """Any classes, and a number for each row."""
        raise NotImplementedError

    def fit(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, groups: Any = None
    ) -> Self:
        """Fits the model. Rows that share a value of `groups` are never split across folds."""
        given = self._checked_params()
        clock = Clock(given["time_limit"])
        if y is None:
            raise XGBoostError("fit requires y to be passed, but the target y is None.")
        table = read_table(X)
        classes, labels = self._read_labels(y, table.n_rows)
        weights = read_weights(sample_weight, table.n_rows)
        units = read_groups(groups, table.n_rows)
        schema = learn_schema([survey_features(table, weights=weights)])
        encoded = _dense_if_narrow(encode_table(table, schema))

        rows = np.arange(table.n_rows) if weights is None else np.flatnonzero(weights)
        cv = (5 if len(rows) >= LEAST_ROWS else 9) if self.cv is None else self.cv
        seed, stratified = self._seed(), classes is not None
        folds = make_folds(
            cv, X, labels, stratified=stratified, groups=units, weights=weights, seed=seed
        )
        task = Task(
            table=encoded,
            schema=schema,
            labels=labels.astype(np.float64),
            classes=classes,
            weights=_around_one(weights),
            units=units,
            in_time_order=all(fold.kept[-1] < fold.held[0] for fold in folds),
            seed=seed,
            n_threads=n_threads(given["n_jobs"]),
        )
        if len(rows) < table.n_rows:
            task, folds = task.take(rows), [_within(fold, rows) for fold in folds]

        derive = given["derive_columns"] and not encoded.is_sparse
        shows = (get_config()["verbosity"] if self.verbosity is None else given["verbosity"]) > 0
        model = fit_ensemble(task, folds, self.eval_metric, derive, clock, shows)
        found = model.extras["oof_prediction"]
        predictions = np.full((table.n_rows, *found.shape[1:]), np.nan)
        predictions[rows] = found
        return self._adopt(model.replace(extras={**model.extras, "oof_prediction": predictions}))

    def _checked_params(self) -> dict[str, Any]:
        check_metric(self.eval_metric)
        kinds = {"time_limit": Number(above=0), "n_jobs": Integer(), "verbosity": Integer(0, 3)}
        return {
            name: None if (value := getattr(self, name)) is None else read_value(name, kind, value)  # type: ignore[arg-type]
            for name, kind in kinds.items()
        } | {"derive_columns": read_value("derive_columns", Flag(), self.derive_columns)}

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    @property
    def oof_score_(self) -> float:
        """`eval_metric`, or else log loss or RMSE, over all the folds' held-out rows."""
        return float(self._fitted().extras["oof_score"])

    @property
    def booster_params_(self) -> list[dict[str, Any]]:
        """The settings that were chosen for each of the averaged boosters."""
        return [dict(settings) for settings in self._fitted().extras["boosters"]]

    @property
    def derived_columns_(self) -> list[str]:
        """The formula of each column that the model computes from the given ones."""
        model = self._fitted()
        steps = model.derived.steps if model.derived else ()
        return [name for step in steps for name in step.names(model.schema)]


def _dense_if_narrow(table: Table) -> Table:
    if table.is_sparse and table.n_columns <= _MOST_COLUMNS_MADE_DENSE:
        return replace(table, data=table.data.toarray())
    return table


def _around_one(weights: Floats | None) -> Floats | None:
    """Weights whose positive ones have a mean of 1, or None if those are all alike."""
    if weights is None:
        return None
    scaled = weights / weights.max()
    positive = scaled[weights > 0]
    return None if (positive == 1).all() else np.asarray(scaled / positive.mean())


def _within(fold: Fold, rows: Rows) -> Fold:
    return Fold(np.searchsorted(rows, fold.kept), np.searchsorted(rows, fold.held))


class AutoClassifier(ClassifierMixin, AutoEstimator):
    """An accurate classifier that takes a raw table and needs no tuning.

    time_limit      the most seconds that `fit` may take; without one, fits are reproducible
    cv              a number of folds, a scikit-learn splitter, or (training, validation) pairs
    eval_metric     what picks the number of rounds: a metric's name, or f(y_true, y_predicted)
    derive_columns  whether to add target statistics, calendar parts, sums and ratios
    """

    def _read_labels(self, y: Any, n_rows: int) -> tuple[NDArray[Any] | None, NDArray[Any]]:
        return learn_classes(y, n_rows)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest label of each row."""
        model, classes = self._fitted(), self.classes_
        indices = _predict.predict_class_indices(model, X, n_threads=n_threads(self.n_jobs))
        labels: NDArray[Any] = classes[indices if len(classes) > 1 else 0 * indices]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """A probability for each entry of `classes_`."""
        model = self._fitted()
        shares = _predict.predict_probabilities(model, X, n_threads=n_threads(self.n_jobs))
        return shares if len(self.classes_) > 1 else np.ones((len(shares), 1))

    def decision_function(self, X: Any) -> Floats:
        """The margins that `explain` accounts for: log odds, or one for each of many classes."""
        return _predict.predict_margins(self._fitted(), X, n_threads=n_threads(self.n_jobs))

    @property
    def oof_prediction_(self) -> Floats:
        """Each training row's probabilities from boosters that didn't see it, or else NaN."""
        shares: Floats = self._fitted().extras["oof_prediction"]
        if shares.ndim == 2:
            return shares.copy()
        both = np.column_stack([1 - shares, shares])
        return both if len(self.classes_) > 1 else both.sum(axis=1, keepdims=True)


class AutoRegressor(RegressorMixin, AutoEstimator):
    """An accurate regressor of the mean, which takes a raw table and needs no tuning.

    Its parameters are those of `AutoClassifier`.
    """

    def _read_labels(self, y: Any, n_rows: int) -> tuple[NDArray[Any] | None, NDArray[Any]]:
        return None, read_targets(y, n_rows, single_output=True)

    def predict(self, X: Any) -> Floats:
        """The predicted mean of each row."""
        return _predict.predict_values(self._fitted(), X, n_threads=n_threads(self.n_jobs))

    @property
    def oof_prediction_(self) -> Floats:
        """Each training row's prediction from boosters that didn't see it, or else NaN."""
        return np.array(self._fitted().extras["oof_prediction"])
