"""The user's own objectives and metrics: both signatures, and checks of what they return."""

from __future__ import annotations

import functools
import inspect
import math
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._errors import XGBoostError
from hornbeam._inputs import read_margins

if TYPE_CHECKING:
    from hornbeam.dmatrix import DMatrix

Floats = NDArray[np.float64]
NativeObjective = Callable[[Floats, "DMatrix"], tuple[Any, Any]]
NativeMetric = Callable[[Floats, "DMatrix"], tuple[str, float] | list[tuple[str, float]]]

# XGBoost's prefixes, less the words that only begin alike: "mape" and "prediction_error".
_MAXIMISED = re.compile(r"auc|ndcg|map(?!e)|pre(?!d)|ams@|interval-regression-accuracy")


class _ScoreName(str):
    """The name of one of scikit-learn's scores. A user's metric of that name may be a loss."""


def is_maximised(metric: str) -> bool:
    """Whether a higher value of this metric is better."""
    return isinstance(metric, _ScoreName) or _MAXIMISED.match(metric) is not None


def _name_of(function: Callable[..., float]) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name = str(getattr(function, "__name__", type(function).__name__))
    from_sklearn = str(getattr(function, "__module__", "")).startswith("sklearn.metrics")
    return _ScoreName(name) if from_sklearn and name.endswith(("_score", "_corrcoef")) else name


def split_metrics(eval_metric: Any) -> tuple[list[str] | None, list[Callable[..., float]]]:
    """The built-in metrics and the functions in an estimator's `eval_metric`."""
    if eval_metric is None:
        return None, []
    one = isinstance(eval_metric, str) or not isinstance(eval_metric, Iterable)
    metrics = [eval_metric] if one else list(eval_metric)
    for metric in metrics:
        if not isinstance(metric, str) and not callable(metric):
            raise TypeError(
                f"Invalid type for the `eval_metric`: {metric!r} is no name or function."
            )
    return [m for m in metrics if isinstance(m, str)] or None, [m for m in metrics if callable(m)]


def native_objective(function: Callable[..., tuple[Any, Any]]) -> NativeObjective:
    """From `function(y_true, margin[, sample_weight])`. If it takes no weights, they multiply."""
    takes_weights = "sample_weight" in inspect.signature(function).parameters

    def objective(margins: Floats, data: DMatrix) -> tuple[Any, Any]:
        weights = data._info.row_weights
        if weights is None:
            return function(data.get_label(), margins)
        if takes_weights:
            return function(data.get_label(), margins, sample_weight=weights.copy())
        pair = _pair(function(data.get_label(), margins))
        gradient, hessian = (np.reshape(part, (len(weights), -1)) for part in pair)
        return gradient * weights[:, None], hessian * weights[:, None]

    return objective


def native_metric(functions: list[Callable[..., float]], by_query: bool = False) -> NativeMetric:
    """From functions `(y_true, prediction[, sample_weight])`, on all rows or on each query."""
    names = [_name_of(function) for function in functions]
    if len(set(names)) < len(names):
        raise XGBoostError(f"The functions in eval_metric need distinct names, but have {names}.")
    evaluate = _mean_over_queries if by_query else _over_rows

    def metric(predictions: Floats, data: DMatrix) -> list[tuple[str, float]]:
        return [(n, evaluate(f, predictions, data)) for n, f in zip(names, functions, strict=True)]

    return metric


def _over_rows(function: Callable[..., float], predictions: Floats, data: DMatrix) -> float:
    weights = data._info.row_weights
    if weights is None:
        return function(data.get_label(), predictions)
    return function(data.get_label(), predictions, sample_weight=weights.copy())


def _mean_over_queries(function: Callable[..., float], scores: Floats, data: DMatrix) -> float:
    info, labels = data._info, data.get_label()
    order = np.argsort(info.query_of_row, kind="stable")
    queries = [rows for rows in np.split(order, np.cumsum(data.get_group())[:-1]) if len(rows)]
    # A query of one row is always in order.
    values = [function(labels[rows], scores[rows]) if len(rows) > 1 else 1.0 for rows in queries]
    weights = None if info.row_weights is None else info.row_weights[[q[0] for q in queries]]
    return float(np.average(values, weights=weights))


def _pair(result: Any) -> tuple[Any, Any]:
    if not hasattr(result, "__len__") or len(result) != 2:
        raise TypeError("A custom objective must return a pair: the gradient and the hessian.")
    return result[0], result[1]


def read_derivatives(result: Any, n_rows: int, n_outputs: int) -> tuple[Floats, Floats]:
    """An objective's result as two arrays of shape (outputs, rows)."""
    gradient, hessian = _pair(result)
    return (
        read_margins(gradient, n_rows, n_outputs, name="gradient"),
        read_margins(hessian, n_rows, n_outputs, name="hessian"),
    )


def read_scores(result: Any) -> list[tuple[str, float]]:
    """A native metric's result as a list of (name, value)."""
    pairs = result if isinstance(result, list) and not isinstance(result[0], str) else [result]
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2 or not isinstance(pair[0], str):
            raise TypeError(
                f"A custom metric must return (name, value) or a list of them, but gave {result!r}."
            )
        if not math.isfinite(pair[1]):
            raise XGBoostError(
                f"The custom metric {pair[0]!r} gave {pair[1]}, which is not finite."
            )
    return [(name, float(value)) for name, value in pairs]
