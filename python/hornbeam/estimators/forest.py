"""Breiman's random forests, with scikit-learn's interface."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, compute_sample_weight
from sklearn.utils._param_validation import StrOptions

from hornbeam._errors import XGBoostError
from hornbeam._inputs import (
    as_array,
    classes_from_json,
    classes_to_json,
    encode_classes,
    learn_classes,
    read_targets,
    warn,
)
from hornbeam._model import Model
from hornbeam._predict import predict_margins

from .classic import Constraints, Doubles
from .classic_odds import log_of
from .classic_rows import NO_CODES, TrainingRows
from .forest_base import ForestTargets, RandomForest


def _labellings(model: Model) -> list[NDArray[Any]]:
    """The classes of each target."""
    if model.classes is not None:
        return [model.classes]
    return [classes_from_json(classes) for classes in model.extras["labellings"]]


def _by_target(shares: Doubles, labellings: list[NDArray[Any]]) -> list[Doubles]:
    return np.split(shares, np.cumsum(list(map(len, labellings)))[:-1], axis=1)


def _as_shares(sums: Doubles) -> Doubles:
    return sums / sums.sum(axis=1, keepdims=True)


def _columns_of(y: Any, earlier: Model | None) -> NDArray[Any]:
    array = as_array(y)
    n_targets = array.shape[1] if array.ndim == 2 else 1
    if earlier and n_targets != earlier.extras["n_targets"]:
        raise XGBoostError(
            f"y has {n_targets} columns, but warm_start continues a model of "
            f"{earlier.extras['n_targets']}."
        )
    return array


class RandomForestClassifier(ClassifierMixin, RandomForest):
    """A random forest for classes. The parameters are scikit-learn's, but for these two.

    max_bin: the most bins in a column, or "exact". By default, tables of up to 4,096 rows split
        exactly and larger ones get 256 bins.
    n_jobs: the number of threads, which never changes the model. By default, all.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **RandomForest._parameter_constraints,
        "criterion": [StrOptions({"gini", "entropy", "log_loss"})],
        "class_weight": [StrOptions({"balanced", "balanced_subsample"}), dict, list, None],
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        max_bin: int | str | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read_targets(self, rows: TrainingRows, y: Any, earlier: Model | None) -> ForestTargets:
        y = _columns_of(y, earlier)
        columns = list(y.T) if y.ndim == 2 and y.shape[1] > 1 else [y]
        if earlier:
            known = zip(columns, _labellings(earlier), strict=True)
            read = [(c, encode_classes(column, c, rows.n_given)) for column, c in known]
        else:
            read = [learn_classes(column, rows.n_given) for column in columns]
        labellings = [classes for classes, _ in read]
        truth = np.column_stack([codes for _, codes in read])
        each_tree = self.class_weight == "balanced_subsample" and self.bootstrap
        if self.class_weight is not None and not each_tree:
            rows.reweigh(self._class_weights(labellings, truth, rows.given_weights))
        codes = np.ascontiguousarray(rows.pick(truth).T, np.int32)
        targets = ForestTargets(truth=truth, balanced=codes if each_tree else NO_CODES)
        if len(labellings) == 1:
            targets.classes, targets.codes = labellings[0], codes[0]
            targets.n_classes = len(labellings[0])
            return targets
        if self.criterion != "gini":
            raise XGBoostError("With several columns in y, the criterion must be 'gini'.")
        # Gini impurity is the summed variance of the classes' indicators.
        indicators = [
            row == k for row, c in zip(codes, labellings, strict=True) for k in range(len(c))
        ]
        targets.values = np.array(indicators, np.float64)
        targets.extras = {"labellings": list(map(classes_to_json, labellings))}
        return targets

    def _class_weights(
        self, labellings: list[NDArray[Any]], codes: NDArray[np.int64], weights: Doubles | None
    ) -> Doubles:
        if not isinstance(self.class_weight, str):
            labels = np.column_stack([c[k] for c, k in zip(labellings, codes.T, strict=True)])
            return np.asarray(compute_sample_weight(self.class_weight, labels), np.float64)
        if self.warm_start:
            warn("With warm_start, class_weight='balanced' weighs each fit by its own rows alone.")
        factors = np.ones(len(codes))
        for column in codes.T:
            totals = np.bincount(column, weights)
            shares = totals * np.count_nonzero(totals) / totals.sum()
            factors /= np.where(totals > 0, shares, 1)[column]
        return factors

    def _score_out_of_bag(
        self, targets: ForestTargets, means: Doubles, metric: Callable[..., float] | None
    ) -> tuple[Doubles, float]:
        from sklearn.metrics import accuracy_score

        metric = metric or accuracy_score
        if targets.classes is not None:
            return means, metric(targets.truth[:, 0], means.argmax(axis=1))
        if any(len(classes_from_json(c)) != 2 for c in targets.extras["labellings"]):
            raise XGBoostError("With several columns in y, oob_score needs two classes in each.")
        shares = means.reshape(len(means), -1, 2).transpose(0, 2, 1)
        return shares, metric(targets.truth, shares.argmax(axis=1))

    def _make_views(self, model: Model) -> list[Any]:
        from .classic_views import ClassificationTreeView, params_by_round

        # As in scikit-learn, a forest's trees predict positions in `classes_`.
        positions = [np.arange(len(classes), dtype=np.float64) for classes in _labellings(model)]
        classes = positions if model.classes is None else positions[0]
        return [
            ClassificationTreeView.of(model, index, params).with_classes(classes)
            for index, params in enumerate(params_by_round(model))
        ]

    def _shares(self, X: Any) -> Doubles:
        shares = predict_margins(self._fitted(), X, n_threads=self._threads())
        return shares if shares.ndim == 2 else shares[:, None]

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the largest mean share, for each row and each column of `y`."""
        shares, model = self._shares(X), self._model
        if model.classes is not None:
            return np.asarray(model.classes[shares.argmax(axis=1)])
        labellings = _labellings(model)
        pairs = zip(labellings, _by_target(shares, labellings), strict=True)
        return np.column_stack([classes[part.argmax(axis=1)] for classes, part in pairs])

    def predict_proba(self, X: Any) -> Any:
        """The mean of the leaves' class shares, or a list of those if `y` had several columns."""
        # A hundred hundredths don't add up to exactly 1, but a unanimous vote should.
        shares, model = self._shares(X), self._model
        if model.classes is not None:
            return _as_shares(shares)
        return list(map(_as_shares, _by_target(shares, _labellings(model))))

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        shares = self.predict_proba(X)
        return list(map(log_of, shares)) if isinstance(shares, list) else log_of(shares)

    @property
    def classes_(self) -> Any:
        """The labels, or a list of them for each column if `y` had several."""
        model = self._fitted()
        return _labellings(model) if model.classes is None else model.classes

    @property
    def n_classes_(self) -> Any:
        """The number of classes, or a list of numbers if `y` had several columns."""
        classes = self.classes_
        return list(map(len, classes)) if isinstance(classes, list) else len(classes)

    @property
    def oob_decision_function_(self) -> Doubles:
        """The training rows' class shares, from the trees that didn't draw them."""
        return np.array(self._out_of_bag_result("oob"))


class RandomForestRegressor(RegressorMixin, RandomForest):
    """A random forest for numbers. The parameters are scikit-learn's, but for these three.

    criterion: only "squared_error", or its other name "friedman_mse".
    max_bin: the most bins in a column, or "exact". By default, tables of up to 4,096 rows split
        exactly and larger ones get 256 bins.
    n_jobs: the number of threads, which never changes the model. By default, all.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **RandomForest._parameter_constraints,
        "criterion": [StrOptions({"squared_error", "friedman_mse"})],
    }

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[..., float] = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
        max_bin: int | str | None = None,
    ) -> None:
        self._store(locals())

    def _read_targets(self, rows: TrainingRows, y: Any, earlier: Model | None) -> ForestTargets:
        y = _columns_of(y, earlier)
        truth = read_targets(y, rows.n_given, single_output=y.shape[1:] in ((), (1,)))
        return ForestTargets(truth=truth, values=rows.pick(truth).T)

    def _score_out_of_bag(
        self, targets: ForestTargets, means: Doubles, metric: Callable[..., float] | None
    ) -> tuple[Doubles, float]:
        from sklearn.metrics import r2_score

        means = means.reshape(targets.truth.shape)
        return means, (metric or r2_score)(targets.truth, means)

    def _make_views(self, model: Model) -> list[Any]:
        from .classic_views import RegressionTreeView, params_by_round

        return [RegressionTreeView.of(model, *item) for item in enumerate(params_by_round(model))]

    def predict(self, X: Any) -> Doubles:
        """The mean of the trees' predictions."""
        return predict_margins(self._fitted(), X, n_threads=self._threads())

    @property
    def oob_prediction_(self) -> Doubles:
        """The training rows' predictions, from the trees that didn't draw them."""
        return np.array(self._out_of_bag_result("oob"))
