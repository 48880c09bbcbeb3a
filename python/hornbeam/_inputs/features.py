"""From the user's features to the engine's Matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import data
from .._errors import XGBoostError
from .._limits import MAX_CATEGORIES, MAX_ROWS, check_limit
from .columns import ENGINE_DTYPES, Column, without_marker
from .encoding import encode_column
from .names import match_columns
from .schema import NUMBER, Schema
from .sparse import canonical_rows, replace_columns
from .survey import learn_schema, survey_features
from .table import Table, read_table

_view_array = data.Matrix.from_array


def learn_features(
    X: Any,
    missing: float | None = np.nan,
    *,
    feature_names: Sequence[str] | None = None,
    feature_types: Sequence[str] | None = None,
    weights: NDArray[np.float64] | None = None,
) -> tuple[data.Matrix, Schema]:
    """Training features, and the schema that reads later ones the same way."""
    table = read_table(X, missing, feature_names=feature_names, feature_types=feature_types)
    schema = learn_schema([survey_features(table, weights=weights)])
    return encode_features(table, schema), schema


def encode_features(
    X: Any,
    schema: Schema,
    missing: float | None = np.nan,
    *,
    validate_features: bool = True,
    allow_empty: bool = False,
) -> data.Matrix:
    """Features as the model of `schema` reads them. Without validation, names are ignored."""
    if type(X) is np.ndarray and type(missing) is float and schema.reads_arrays_as_is:
        shape = X.shape
        fits = len(shape) == 2 and shape[1] == schema.n_features and 0 < shape[0] <= MAX_ROWS
        if fits and X.dtype in ENGINE_DTYPES and X.flags.aligned:
            return _view_array(X, missing)
    table = _encode(read_table(X, missing), schema, validate_features, allow_empty)
    values = table.data
    if isinstance(values, np.ndarray):
        return _view_array(values, table.missing)
    if isinstance(values, list):
        return data.Matrix.from_columns(values, table.missing)
    parts = values.indptr, values.indices, values.data
    return data.Matrix.from_csr(*parts, table.n_columns, table.missing)


def encode_array(
    X: Any,
    schema: Schema,
    missing: float | None = np.nan,
    *,
    validate_features: bool = True,
    allow_empty: bool = False,
) -> Any:
    """What `encode_features` shows the engine, as a new float64 array or CSR matrix with NaN."""
    table = _encode(read_table(X, missing), schema, validate_features, allow_empty)
    if table.is_sparse:
        rows = table.data.astype(np.float64)
        rows.data[table.data.data == table.missing] = np.nan
        return rows
    array = np.empty((table.n_rows, table.n_columns), order="F")
    for index, column in table.columns(range(table.n_columns)):
        array[:, index] = encode_column(column, NUMBER, table.missing, "")
    return array


def encode_table(X: Any, schema: Schema) -> Table:
    """What `encode_features` shows the engine, with no copy of a column that needs no encoding."""
    return _encode(read_table(X), schema, by_name=True, allow_empty=False)


def count_categories(schema: Schema, batches: Iterable[Any]) -> tuple[int, ...]:
    """`schema.n_categories`, with any count that an imported model lacks taken from the data."""
    unknown = {
        index: 1
        for index, encoding in schema.encodings.items()
        if encoding.kind == "code" and encoding.categories is None
    }
    if not unknown:
        return schema.n_categories
    for batch in batches:
        table = _encode(read_table(batch), schema, by_name=True, allow_empty=True)
        for index, column in table.columns(unknown):
            codes = encode_column(column, NUMBER, table.missing, "")
            largest = min(float(np.fmax.reduce(codes, initial=0)), 2.0**63)
            unknown[index] = max(unknown[index], int(largest) + 1)
    check_limit(max(unknown.values()), MAX_CATEGORIES, "category codes in one column")
    return tuple(unknown.get(index, count) for index, count in enumerate(schema.n_categories))


def _encode(table: Table, schema: Schema, by_name: bool, allow_empty: bool) -> Table:
    """A table of plain numbers, in the model's order."""
    order = match_columns(table.names if by_name else None, table.n_columns, schema)
    if not (table.n_rows or allow_empty):
        raise XGBoostError("X has 0 rows, but at least one is needed.")
    if table.is_sparse:
        return _encode_sparse(table, schema, order)
    codes_given = schema.arrays_hold_codes and not table.is_frame
    if isinstance(table.data, np.ndarray):
        if order is None and (codes_given or schema.keeps_numbers):
            return table
        table = replace(table, data=list(table.data.T))
    columns: list[Column] = table.data
    columns = list(columns) if order is None else [columns[place] for place in order]
    encodings = schema.encodings
    changing = [
        index
        for index, column in enumerate(columns)
        if type(column) is not np.ndarray
        or (index in encodings and not (codes_given or encodings[index].keeps_numbers))
    ]
    missing = table.missing
    if changing and missing == missing:  # the marker must not match a code or a shifted value
        changing, missing = list(range(len(columns))), np.nan
    for index in changing:
        column, encoding = columns[index], encodings.get(index, NUMBER)
        if codes_given and type(column) is np.ndarray:
            encoding = NUMBER
        name = f"Column {index if schema.names is None else schema.names[index]!r}"
        columns[index] = encode_column(column, encoding, table.missing, name)
    return Table(columns, table.n_rows, table.n_columns, missing)


def _encode_sparse(table: Table, schema: Schema, order: list[int] | None) -> Table:
    rows = table.data if order is None else canonical_rows(table.data[:, order])
    if schema.reads_arrays_as_is:
        return replace(table, data=rows)
    missing = table.missing

    def encode(index: int, column: NDArray[Any]) -> NDArray[Any]:
        name = f"Column {index if schema.names is None else schema.names[index]!r}"
        return encode_column(column, schema.encodings[index], missing, name)

    if missing == 0:
        raise XGBoostError("missing=0 can't be combined with categories in a sparse matrix.")
    if missing == missing:
        rows = rows.astype(np.float64)
        rows.data = without_marker(rows.data, missing)
    changing = [index for index, known in schema.encodings.items() if not known.keeps_numbers]
    return replace(table, data=replace_columns(rows, changing, encode), missing=np.nan)
