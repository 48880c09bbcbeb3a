"""Reads the columns of pandas, polars and pyarrow tables.

narwhals recognises a table and interprets its types. It costs some 50 microseconds a column, so
each library's reader first takes the columns that it can hand over directly: plain numbers, which
are not copied, and text and categories, which the library's own hash table encodes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import get_pandas, get_polars, get_pyarrow

from .arrays import array_column, categorical_column, objects_column
from .columns import (
    ENGINE_DTYPES,
    LARGEST_EXACT,
    TICKS_PER_SECOND,
    Array,
    Column,
    Levels,
    Times,
    engine_numbers,
    with_gaps,
)
from .sparse import canonical_rows

# Up to this many rows, Python's objects are quicker than any vectorised call.
_FEW_ROWS = 16

# As NumPy arrays these are exact, with NaN for null.
_POLARS_PLAIN = {"Float32", "Float64", "Int8", "Int16", "Int32", "UInt8", "UInt16", "UInt32"}

_POLARS_NUMBERS = {name: np.dtype(name.lower()) for name in (*_POLARS_PLAIN, "Int64", "UInt64")}
_POLARS_NUMBERS["Boolean"] = np.dtype(bool)
_POLARS_TEXT = {"String", "Categorical", "Enum"}
_POLARS_SCALARS = {*_POLARS_NUMBERS, *_POLARS_TEXT}
_FIRST = np.zeros(1, np.intp)

# The column labels, the number of rows, and the data as `Table` holds it.
Contents = tuple[list[Any], int, Any]


def read_frame(frame: Any) -> Contents | None:
    """None if `frame` is not a table."""
    pandas, polars, pyarrow = get_pandas(), get_polars(), get_pyarrow()
    if pandas and isinstance(frame, pandas.DataFrame):
        return _read_pandas(frame)
    if polars and isinstance(frame, polars.DataFrame):
        return _read_polars(frame)
    if pyarrow and isinstance(frame, pyarrow.Table | pyarrow.RecordBatch):
        return _read_arrow(frame)
    other = nw.from_native(frame, pass_through=True)
    if isinstance(other, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy {type(frame).__name__}. Compute it first, with collect() or compute()."
        )
    if isinstance(other, nw.DataFrame):
        pandas_like = other.implementation.is_pandas_like()
        return read_frame(other.to_pandas() if pandas_like else other.to_native())
    return None


def read_series(series: Any, name: str) -> Column | None:
    """None if `series` is not one of the three libraries' columns."""
    pandas, polars, pyarrow = get_pandas(), get_polars(), get_pyarrow()
    if pandas and isinstance(series, pandas.Series | pandas.Index):
        return _pandas_column(series.array, name)
    if pandas and isinstance(series, pandas.api.extensions.ExtensionArray):
        return _pandas_column(series, name)
    if polars and isinstance(series, polars.Series):
        return _polars_column(series, name)
    if pyarrow and isinstance(series, pyarrow.Array | pyarrow.ChunkedArray):
        return _arrow_column(series, name)
    return None


def split_frame(frame: Any, name: str) -> tuple[Any, Any]:
    """A table without one of its columns, and that column or None."""
    table = nw.from_native(frame, eager_only=True, pass_through=True)
    if not isinstance(table, nw.DataFrame) or name not in table.columns:
        return frame, None
    return table.drop(name).to_native(), table.get_column(name).to_native()


def _typed_column(native: Any, name: str) -> Column:
    """Any library's column, by the type that narwhals gives it."""
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if dtype.is_float():
        return engine_numbers(series.to_numpy())
    if (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)) or dtype == nw.Boolean:
        values = series.fill_null(0 if dtype.is_integer() else False).to_numpy()
        return with_gaps(values, series.is_null().to_numpy())
    if isinstance(dtype, nw.Datetime) and dtype.time_zone is not None:
        in_utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
        ticks = in_utc.astype(f"M8[{dtype.time_unit}]", copy=False).view(np.int64)
        return Times(ticks, TICKS_PER_SECOND[dtype.time_unit], "zoned_datetime", dtype.time_zone)
    if isinstance(dtype, nw.Date | nw.Datetime | nw.Duration):
        return array_column(series.to_numpy(), name)
    return objects_column(series.to_list(), name)


def _decimals(floats: Array, exact: Callable[[], list[Any]], name: str) -> Column:
    """Databases give large ids as decimals, which floats would round."""
    if (np.abs(floats) >= LARGEST_EXACT).any():
        return objects_column(exact(), name)
    return engine_numbers(floats)


def _one_category(value: Any, code: int, name: str) -> Column:
    own = range(code, code + 1)
    if type(value) is str:
        return Levels(_FIRST, [value], True, own)
    return categorical_column(_FIRST, objects_column([value], name), own)


def _read_pandas(frame: Any) -> Contents:
    labels = frame.columns.tolist()
    # These two private names have no public equal that takes under 15 microseconds a column.
    if frame._can_fast_transpose and frame.values.dtype.kind in "biuf":
        return labels, len(frame), engine_numbers(frame.values)
    arrays = list(frame._iter_column_arrays())
    if arrays and all(map(_is_mostly_zero, arrays)):
        return labels, len(frame), _join_sparse(arrays)
    columns = [
        array
        if type(array) is np.ndarray and array.dtype in ENGINE_DTYPES and array.flags.aligned
        else _pandas_column(array, f"Column {label!r}")
        for label, array in zip(labels, arrays, strict=True)
    ]
    return labels, len(frame), columns


def _is_mostly_zero(array: Any) -> bool:
    pandas = get_pandas()
    if not isinstance(array, pandas.arrays.SparseArray) or array.dtype.kind not in "biuf":
        return False
    return bool(pandas.notna(array.fill_value) and array.fill_value == 0)


def _join_sparse(arrays: list[Any]) -> Any:
    from scipy import sparse

    values = np.concatenate([array.sp_values for array in arrays])
    rows = np.concatenate([array.sp_index.to_int_index().indices for array in arrays])
    offsets = np.cumsum([0, *(array.npoints for array in arrays)])
    shape = len(arrays[0]), len(arrays)
    return canonical_rows(sparse.csc_array((values, rows, offsets), shape=shape))


def _pandas_column(array: Any, name: str) -> Column:
    if isinstance(array, np.ndarray):
        return array_column(array, name)
    pandas, dtype = get_pandas(), array.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        return _pandas_categorical(array.codes, dtype.categories, name)
    if isinstance(dtype, pandas.StringDtype):
        if len(array) <= _FEW_ROWS:
            return objects_column([array[row] for row in range(len(array))], name)
        codes, distinct = array.factorize()
        return Levels(codes, distinct.to_numpy(object).tolist())
    if isinstance(dtype, pandas.ArrowDtype):
        return _arrow_column(get_pyarrow().array(array), name)
    if isinstance(dtype, pandas.PeriodDtype):
        return array_column(np.asarray(array.to_timestamp()), name)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return Times(array.asi8, TICKS_PER_SECOND[dtype.unit], "zoned_datetime", str(dtype.tz))
    if dtype.kind in "biuf" and not isinstance(
        array, pandas.arrays.SparseArray | pandas.arrays.NumpyExtensionArray
    ):
        return with_gaps(array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna())
    return array_column(np.asarray(array), name)


def _pandas_categorical(codes: Array, categories: Any, name: str) -> Column:
    if len(codes) == 1 and codes[0] >= 0:
        return _one_category(categories[codes[0]], int(codes[0]), name)
    if len(codes) <= _FEW_ROWS and categories.dtype.kind not in "mM":
        held = categories.array
        values = [None if code < 0 else held[code] for code in codes.tolist()]
        return categorical_column(np.arange(len(codes)), objects_column(values, name), codes)
    positions: Array | range = range(len(categories))
    if len(codes) < len(categories):
        positions, inverse = np.unique(np.maximum(codes, 0), return_inverse=True)
        codes, categories = np.where(codes < 0, -1, inverse), categories.take(positions)
    if categories.inferred_type == "string":
        return Levels(codes, categories.to_numpy(object).tolist(), True, positions)
    return categorical_column(codes, _pandas_column(categories.array, name), positions)


def _read_polars(frame: Any) -> Contents:
    names, n_rows = frame.columns, frame.height
    types = [type(dtype).__name__ for dtype in frame.dtypes]
    if n_rows == 1 and set(types) <= _POLARS_SCALARS:
        return names, 1, _polars_row(frame, types)
    columns = [
        series.to_numpy()
        if type_name in _POLARS_PLAIN or (type_name.endswith("Int64") and not series.has_nulls())
        else _polars_column(series, f"Column {name!r}")
        for name, type_name, series in zip(names, types, frame.get_columns(), strict=True)
    ]
    return names, n_rows, columns


def _polars_row(frame: Any, types: list[str]) -> list[Column]:
    """A single row comes out in one call, where each of its columns would take several."""
    columns: list[Column] = []
    for place, (value, type_name) in enumerate(zip(frame.row(0), types, strict=True)):
        if type_name in _POLARS_TEXT:
            own = partial(_polars_own_codes, frame, place) if type_name == "Enum" else None
            columns.append(Levels(_FIRST, [value], type_name != "String", own))
        else:
            dtype = np.float32 if value is None else _POLARS_NUMBERS[type_name]
            columns.append(np.array((value,), dtype))
    return columns


def _polars_own_codes(frame: Any, place: int) -> Array:
    return _polars_codes(frame.to_series(place))


def _polars_column(series: Any, name: str) -> Column:
    polars, dtype = get_polars(), series.dtype
    if isinstance(dtype, polars.Enum):
        codes = _polars_codes(series)
        if len(codes) <= _FEW_ROWS:
            return Levels(np.arange(len(codes)), series.to_list(), True, codes)
        return Levels(codes, dtype.categories.to_list(), True, range(len(dtype.categories)))
    if isinstance(dtype, polars.String | polars.Categorical):
        declared = isinstance(dtype, polars.Categorical)
        if len(series) <= _FEW_ROWS:
            return Levels(np.arange(len(series)), series.to_list(), declared)
        distinct = series.drop_nulls().unique(maintain_order=True).cast(polars.String)
        codes = _polars_codes(series.cast(polars.Enum(distinct)))
        return Levels(codes, distinct.to_list(), declared)
    if dtype.is_decimal():  # by way of text, the nearest float; a direct cast can be one step off
        floats = series.cast(polars.String).cast(polars.Float64)
        return _decimals(floats.to_numpy(), series.to_list, name)
    if isinstance(dtype, polars.Boolean) and not series.has_nulls():
        return np.asarray(series.to_numpy())
    if isinstance(dtype, polars.Date | polars.Datetime) and not getattr(dtype, "time_zone", None):
        return array_column(series.to_numpy(), name)
    return _typed_column(series, name)


def _polars_codes(series: Any) -> Array:
    codes = series.to_physical()
    if codes.null_count():
        codes = codes.cast(get_polars().Int32).fill_null(-1)
    return np.asarray(codes.to_numpy())


def _read_arrow(table: Any) -> Contents:
    pyarrow, names = get_pyarrow(), table.schema.names
    plain = {pyarrow.float32().id, pyarrow.float64().id, pyarrow.int32().id, pyarrow.int64().id}
    columns = [
        engine_numbers(array.to_numpy())
        if array.type.id in plain and not array.null_count
        else _arrow_column(array, f"Column {name!r}")
        for name, array in zip(names, table.columns, strict=True)
    ]
    return names, table.num_rows, columns


def _arrow_column(array: Any, name: str) -> Column:
    pyarrow = get_pyarrow()
    types, dtype = pyarrow.types, array.type
    exact = types.is_floating(dtype) or types.is_integer(dtype) or types.is_boolean(dtype)
    if exact and not array.null_count:
        return engine_numbers(array.to_numpy(zero_copy_only=False))
    if types.is_decimal(dtype):
        floats = array.cast(pyarrow.string()).cast(pyarrow.float64())
        return _decimals(floats.to_numpy(zero_copy_only=False), array.to_pylist, name)
    is_text = str(dtype) in ("string", "large_string", "string_view")
    if is_text and len(array) <= _FEW_ROWS:
        return Levels(np.arange(len(array)), array.to_pylist())
    if types.is_dictionary(dtype) and len(array) == 1 and not array.null_count:
        entry = array[0]
        return _one_category(entry.as_py(), entry.index.as_py(), name)
    chunks = array if isinstance(array, pyarrow.ChunkedArray) else pyarrow.chunked_array([array])
    if not (is_text or types.is_dictionary(dtype)):
        return _typed_column(chunks, name)
    if is_text:
        chunks = chunks.cast(pyarrow.large_string()).dictionary_encode()
    encoded = chunks.combine_chunks()
    codes = encoded.indices.cast(pyarrow.int64()).fill_null(-1).to_numpy()
    if is_text:
        return Levels(codes, encoded.dictionary.to_numpy(zero_copy_only=False).tolist())
    dictionary = encoded.dictionary
    return categorical_column(codes, _arrow_column(dictionary, name), range(len(dictionary)))
