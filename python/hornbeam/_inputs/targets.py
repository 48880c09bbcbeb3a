"""Numeric targets, weights and margins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import XGBoostError
from .._limits import MAX_OUTPUTS, check_limit
from .columns import Array, Times
from .encoding import encode_column
from .messages import warn
from .schema import NUMBER
from .sparse import is_sparse
from .table import nested_array, read_column


def as_array(values: Any, name: str = "y") -> Array:
    """Any container's values as an array. Masked values become None."""
    if values is None:
        raise XGBoostError(
            f"This estimator requires {name} to be passed, but the target {name} is None."
        )
    if is_sparse(values):
        return np.asarray(values.toarray())
    if isinstance(values, np.ndarray):
        if type(values) is not np.ndarray and np.ma.is_masked(values):
            return np.where(np.ma.getmaskarray(values), np.array(None), np.asarray(values, object))
        return np.asarray(values)
    array = nested_array(values, name)
    if isinstance(values, list | tuple) and array.dtype == object:
        return np.array(values) if set(map(type, array.flat)) == {str} else array
    return array


def one_column(array: Array, name: str) -> Array:
    """For estimators with one output, which take a column vector as scikit-learn's do."""
    if array.ndim == 2 and array.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        warn(
            f"A column-vector {name} was passed when a 1d array was expected. "
            f"Change its shape to (n_samples,), as with {name}.ravel().",
            DataConversionWarning,
        )
        return array[:, 0]
    if array.ndim != 1:
        raise XGBoostError(f"{name} should be a 1d array, but has shape {array.shape}.")
    return array


def check_length(array: Array, n_rows: int | None, name: str) -> None:
    if n_rows is not None and len(array) != n_rows:
        raise XGBoostError(
            f"Found inconsistent numbers of samples: {name} has length {len(array):,}, "
            f"but X has {n_rows:,} rows."
        )


def read_targets(
    y: Any,
    n_rows: int | None,
    *,
    name: str = "y",
    single_output: bool = False,
    allow_infinite: bool = False,
) -> NDArray[np.float64]:
    """Finite numbers in C order, of shape (rows,) or (rows, outputs). They may share y's memory."""
    array = as_array(y, name)
    if single_output:
        array = one_column(array, name)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise XGBoostError(f"{name} must have a value for each row, but has shape {array.shape}.")
    check_length(array, n_rows, name)
    if array.ndim == 2:
        check_limit(array.shape[1], MAX_OUTPUTS, f"columns in {name}")
        array = array[:, 0] if array.shape[1] == 1 else array
    return _finite(array, name, allow_infinite)


def read_weights(
    weights: Any, n_rows: int | None, *, name: str = "sample_weight", allow_all_zero: bool = False
) -> NDArray[np.float64] | None:
    """A weight for each row, or None. One number stands for every row."""
    if weights is None:
        return None
    array = as_array(weights, name)
    if array.ndim == 0:
        array = np.full(n_rows or 1, array)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise XGBoostError(f"{name} must be one-dimensional, but has shape {array.shape}.")
    check_length(array, n_rows, name)
    values = _finite(array.reshape(-1), name)
    if values.min(initial=0) < 0:
        raise XGBoostError(f"{name} must not be negative, but {_first(values < 0, values, name)}.")
    if len(values) and not (allow_all_zero or values.any()):
        raise XGBoostError(f"{name} is zero for every row. At least one weight must be above zero.")
    with np.errstate(over="ignore"):
        if values.sum() == np.inf:
            raise XGBoostError(f"The sum of {name} overflows float64. Scale the weights down.")
    return values


def read_margins(
    margins: Any, n_rows: int, n_outputs: int, *, name: str = "base_margin"
) -> NDArray[np.float64]:
    """A new array of shape (outputs, rows), from one of shape (rows, outputs) or its flat form."""
    array = as_array(margins, name)
    if array.shape not in ((n_rows, n_outputs), (n_rows * n_outputs,), (n_rows * n_outputs, 1)):
        expected = (n_rows,) if n_outputs == 1 else (n_rows, n_outputs)
        raise XGBoostError(f"{name} must have shape {expected}, but has shape {array.shape}.")
    return _finite(array, name).reshape(n_rows, n_outputs).T.copy()


def _finite(array: Array, name: str, allow_infinite: bool = False) -> NDArray[np.float64]:
    if array.dtype.kind not in "biuf":
        column = read_column(array.reshape(-1), name)
        if isinstance(column, Times):
            raise XGBoostError(f"{name} holds times. Convert them to numbers, such as days.")
        array = encode_column(column, NUMBER, np.nan, name).reshape(array.shape)
    values = np.require(array, np.float64, ["C", "A"])
    good = values == values if allow_infinite else np.isfinite(values)
    if not good.all():
        what = "NaN, a missing value" if np.isnan(values[~good][0]) else "infinity"
        raise XGBoostError(f"Input {name} contains {what}: {_first(~good, values, name)}.")
    return values


def _first(bad: NDArray[np.bool_], values: Array, name: str) -> str:
    place = np.unravel_index(np.argmax(bad), bad.shape)
    return (
        f"{name}[{', '.join(map(str, place))}] is {values[place]:g} "
        f"({np.count_nonzero(bad):,} of {bad.size:,} values)"
    )
