"""Reads any container of features into one form, before a model's encodings are applied."""

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from .._errors import XGBoostError
from .._limits import MAX_COLUMNS, MAX_ROWS, check_limit
from .arrays import array_column, objects_column
from .columns import LARGEST_EXACT, Array, Column, engine_numbers, take
from .sparse import canonical_rows, dense_columns, is_sparse

_FEATURE_TYPES = ("q", "c", "float", "int", "i")
_BUILT_IN = (np.ndarray, list, tuple, Mapping, range)


@dataclass(slots=True)
class Table:
    """A user's features. It shares their memory where it can, and never writes to it.

    `data` is a two-dimensional array of numbers, a CSR matrix, or a list of columns.
    """

    data: Any
    n_rows: int
    n_columns: int
    missing: float = np.nan
    names: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    is_frame: bool = False

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.data, np.ndarray | list)

    def describe(self, column: int) -> str:
        return f"Column {column if self.names is None else self.names[column]!r}"

    def columns(self, chosen: Iterable[int]) -> Iterable[tuple[int, Column]]:
        if self.is_sparse:
            return dense_columns(self.data, chosen)
        columns = self.data if isinstance(self.data, list) else self.data.T
        return ((column, columns[column]) for column in chosen)

    def take(self, rows: Any) -> Table:
        """A copy of the rows at the given positions."""
        rows = np.arange(self.n_rows)[rows]
        if isinstance(self.data, list):
            return replace(self, data=[take(c, rows) for c in self.data], n_rows=len(rows))
        return replace(self, data=self.data[rows], n_rows=len(rows))

    def copy(self) -> Table:
        """A table that later changes to the user's data don't reach."""
        return replace(self, data=deepcopy(self.data))

    def renamed(self, names: Iterable[Any] | None, types: Iterable[str] | None) -> Table:
        """The same data under other `feature_names` and `feature_types`."""
        if names is not None:
            names = _names(self._per_column(names, "feature_names"))
            check_distinct(names)
        if types is not None:
            types = (types,) * self.n_columns if isinstance(types, str) else types
            types = self._per_column(types, "feature_types")
            for name in types:
                if name not in _FEATURE_TYPES:
                    raise XGBoostError(
                        f"feature_types has {name!r}. Use 'c' for categories or 'q' for numbers."
                    )
        return replace(self, names=names, types=types)

    def _per_column(self, values: Any, what: str) -> tuple[Any, ...]:
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"{what} must be a sequence of strings, but is {values!r}.")
        listed = tuple(values)
        if len(listed) != self.n_columns:
            raise XGBoostError(
                f"{what} has {len(listed)} entries, but the data has {self.n_columns} columns."
            )
        return listed


def read_table(
    X: Any,
    missing: float | None = np.nan,
    *,
    feature_names: Sequence[str] | None = None,
    feature_types: Sequence[str] | None = None,
    vector_is_column: bool = False,
) -> Table:
    """Reads an array, a list of rows, a dict of columns, a frame or a sparse matrix.

    A `Table` passes through with its own `missing`.
    """
    if isinstance(X, Table):
        table = X
    else:
        table = _read(X, vector_is_column)
        table.missing = check_missing(missing)
    if feature_names is None and feature_types is None:
        return table
    return table.renamed(
        table.names if feature_names is None else feature_names,
        table.types if feature_types is None else feature_types,
    )


def pop_column(X: Any, name: str) -> tuple[Any, Any]:
    """A frame without the named column, and that column. Otherwise X itself, and None."""
    if isinstance(X, (*_BUILT_IN, Table)) or is_sparse(X):
        return X, None
    from .frames import split_frame

    return split_frame(X, name)


def check_missing(missing: Any) -> float:
    if type(missing) is float:
        return missing
    if missing is not None and not isinstance(missing, numbers.Real):
        raise TypeError(f"missing must be a number, but is {missing!r}.")
    return np.nan if missing is None else float(missing)


def check_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise XGBoostError(f"Column names must be unique, but {count} columns are named {name!r}.")


def read_column(values: Any, name: str) -> Column:
    """A one-dimensional container of any kind."""
    if isinstance(values, list | tuple | range):
        return objects_column(list(values), name)
    if not isinstance(values, np.ndarray):
        from .frames import read_series

        column = read_series(values, name)
        if column is not None:
            return column
    array = np.asanyarray(values)
    if array.ndim != 1:
        raise XGBoostError(f"{name} must be one-dimensional, but has shape {array.shape}.")
    return array_column(array, name)


def nested_array(values: Any, name: str) -> Array:
    """`np.asarray`, but numbers among text stay numbers and large integers stay exact."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise XGBoostError(f"The rows of {name} differ in length, or hold sequences.") from None
    if isinstance(values, list | tuple):
        kind = array.dtype.kind
        if kind in "US":
            return np.array(values, dtype=object)
        if kind == "f" and (large := np.abs(array) >= LARGEST_EXACT).any():
            exact = np.array(values, dtype=object)
            if any(isinstance(value, numbers.Integral) for value in exact[large]):
                return exact
    return array


def _read(X: Any, vector_is_column: bool) -> Table:
    if isinstance(X, np.ndarray):
        if X.dtype.names is not None and X.ndim == 1:
            return _from_mapping({name: X[name] for name in X.dtype.names})
        return _from_array(X, vector_is_column)
    if is_sparse(X):
        if X.ndim == 1 and vector_is_column:
            X = X.reshape(-1, 1)
        _check_shape(X.shape)
        return Table(canonical_rows(X), *X.shape)
    if isinstance(X, Mapping):
        return _from_mapping(X)
    if isinstance(X, list | tuple) and X and all(hasattr(row, "items") for row in X):
        return _from_records(X)
    if not isinstance(X, _BUILT_IN):
        from .frames import read_frame

        contents = read_frame(X)
        if contents is not None:
            labels, n_rows, data = contents
            _check_shape((n_rows, len(labels)))
            return Table(data, n_rows, len(labels), names=_names(labels), is_frame=True)
    array = nested_array(X, "X")
    if array.ndim == 0:
        raise TypeError(
            "X must be an array, a list of rows, a data frame or a sparse matrix, "
            f"but its type is {type(X).__name__}."
        )
    return _from_array(array, vector_is_column)


def _from_array(array: Array, vector_is_column: bool) -> Table:
    if array.ndim == 1 and vector_is_column:
        array = array[:, None]
    _check_shape(array.shape)
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        array = np.ma.array(np.asarray(array), mask=np.ma.getmaskarray(array))
    else:
        array = np.asarray(array)
        if array.dtype.kind in "biuf":
            return Table(engine_numbers(array), *array.shape)
    columns = [array_column(values, f"Column {i}") for i, values in enumerate(array.T)]
    return Table(columns, *array.shape)


def _from_mapping(mapping: Mapping[Any, Any]) -> Table:
    columns = [read_column(values, f"Column {label!r}") for label, values in mapping.items()]
    lengths = {label: len(values) for label, values in mapping.items()}
    n_rows = max(lengths.values(), default=0)
    for label, length in lengths.items():
        if length != n_rows:
            raise XGBoostError(f"Column {label!r} has {length} rows, but another has {n_rows}.")
    _check_shape((n_rows, len(columns)))
    return Table(columns, n_rows, len(columns), names=_names(list(mapping)), is_frame=True)


def _from_records(records: Sequence[Any]) -> Table:
    """Rows that name their values: dicts, or pandas series. A value that one lacks is missing."""
    rows = [dict(record.items()) for record in records]
    labels = dict.fromkeys(chain.from_iterable(rows))
    return _from_mapping({label: [row.get(label) for row in rows] for label in labels})


def _names(labels: Sequence[Any]) -> tuple[str, ...]:
    if set(map(type, labels)) == {str}:
        return tuple(labels)
    return tuple(" ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in labels)


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise XGBoostError(
            f"X must be two-dimensional, but has shape {shape}. Reshape your data: use "
            "X.reshape(-1, 1) for a single feature, or X.reshape(1, -1) for a single row."
        )
    if shape[1] == 0:
        raise XGBoostError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    check_limit(shape[0], MAX_ROWS, "rows")
    check_limit(shape[1], MAX_COLUMNS, "columns")
