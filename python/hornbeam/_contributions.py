"""SHAP values in XGBoost's layout, with the bias as one more column. Arguments as in `_predict`."""

from typing import Any

import numpy as np

from . import _core
from ._model import Model
from ._predict import Floats, Rounds, matrix_of, predictor_of, range_of, start_of

_Method = _core.infer.Method


def contributions(
    model: Model,
    X: Any,
    *,
    approximate: bool = False,
    missing: float | None = np.nan,
    rounds: Rounds = None,
    base_margin: Any = None,
    n_threads: int = 0,
) -> Floats:
    """Of shape (rows, outputs, features + 1). Along the last axis they sum to the margin."""
    method = _Method.approximate if approximate else _Method.exact
    return _explain(
        model, matrix_of(model, X, missing, n_threads), method, rounds, base_margin, n_threads
    )


def interactions(
    model: Model,
    X: Any,
    *,
    approximate: bool = False,
    missing: float | None = np.nan,
    rounds: Rounds = None,
    base_margin: Any = None,
    n_threads: int = 0,
) -> Floats:
    """Of shape (rows, outputs, features + 1, features + 1). They sum to `contributions`.

    The approximation sees no interaction, so it has only a diagonal.
    """
    method = _Method.approximate if approximate else _Method.interactions
    values = _explain(
        model, matrix_of(model, X, missing, n_threads), method, rounds, base_margin, n_threads
    )
    return values[..., None] * np.eye(values.shape[-1]) if approximate else values


def _explain(
    model: Model,
    matrix: _core.data.Matrix,
    method: _core.infer.Method,
    rounds: Rounds,
    base_margin: Any,
    n_threads: int,
) -> Floats:
    start = start_of(model, matrix, base_margin)
    predictor = predictor_of(model.forest)
    values = predictor.explain(matrix, range_of(model, rounds), start, method, n_threads)
    if model.derived is not None:
        for axis in range(2, values.ndim):
            values = model.derived.credit(values, axis)
    return values
