"""Reads a one-dimensional NumPy array, or a list of Python objects, as a column."""

import datetime as dt
import enum
import itertools
import numbers
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from .._errors import XGBoostError
from .columns import (
    LARGEST_EXACT,
    NOT_A_TIME,
    Array,
    Column,
    Integers,
    Levels,
    Times,
    engine_numbers,
    expand,
    times_of,
    with_gaps,
)
from .messages import warn

_NULL_TYPES = ("NoneType", "NAType", "NaTType", "MaskedConstant")
_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)


def array_column(array: Array, name: str) -> Column:
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        return _masked_column(array.data, np.ma.getmaskarray(array), name)
    kind = array.dtype.kind
    if kind in "biuf":
        return engine_numbers(array)
    if kind in "mM":
        return times_of(array, name)
    if kind == "c":
        raise XGBoostError(f"Complex data not supported: {name} has dtype {array.dtype}.")
    return objects_column(array.tolist(), name)


def _masked_column(array: Array, absent: Array, name: str) -> Column:
    if array.dtype.kind in "biuf":
        return with_gaps(engine_numbers(array), absent)
    filled = array.copy() if array.dtype.kind in "mMc" else array.astype(object)
    filled[absent] = None
    return array_column(filled, name)


def objects_column(values: list[Any], name: str) -> Column:
    """Numbers or times if every value present is one, and otherwise text."""
    if len(values) == 1 and type(values[0]) is str:
        return Levels(np.zeros(1, np.int32), values)
    factorized = None
    if str in map(type, values[:16]):  # text repeats, so its types are quicker to see afterwards
        with suppress(TypeError):  # an unhashable value, which is named below
            factorized = factorize(values)
    sorts = {_sort_of(cls) for cls in set(map(type, factorized[1] if factorized else values))}
    if "complex" in sorts:
        raise XGBoostError(f"Complex data not supported: {name} holds complex numbers.")
    if "other" in sorts:
        row = next(row for row, value in enumerate(values) if _sort_of(type(value)) == "other")
        raise TypeError(
            f"{name} holds a {type(values[row]).__name__} in row {row}, but each value of this "
            "argument must be a string, a number, a time or missing."
        )
    if sorts <= {"integer", "real", "null"}:
        return _numbers(values, sorts, name)
    codes, distinct = factorized or factorize(values)
    if sorts <= {"text", "null"}:
        return Levels(codes, [None if _sort_of(type(v)) == "null" else str(v) for v in distinct])
    distinct = [None if is_null(value) else value for value in distinct]
    sorts = {_sort_of(type(value)) for value in distinct} - {"null"}
    if sorts in ({"instant"}, {"duration"}):
        return expand(object_times(distinct, name), codes)
    return Levels(codes, [None if value is None else as_text(value) for value in distinct])


def factorize(values: list[Any]) -> tuple[Array, list[Any]]:
    """Each value's position among the distinct values, and those values."""
    position: dict[Any, int] = defaultdict(itertools.count().__next__)
    return np.fromiter(map(position.__getitem__, values), np.int32, len(values)), list(position)


def is_null(value: Any) -> bool:
    return _sort_of(type(value)) == "null" or bool(value != value)


def as_text(value: Any) -> str:
    """The one spelling of a value among text, in which 1.0 is "1"."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, enum.Enum):
        return as_text(value.value)
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _classify(cls: type) -> str:
    if cls.__name__ in _NULL_TYPES:
        return "null"
    sorts: tuple[tuple[str, Any], ...] = (
        ("named", enum.Enum | bytes),
        ("text", str),
        ("instant", dt.date | np.datetime64),
        ("duration", dt.timedelta | dt.time | np.timedelta64),
        ("integer", numbers.Integral | np.bool_),
        ("real", numbers.Real),
        ("complex", numbers.Complex),
        ("real", numbers.Number),
        ("other", np.ndarray),
    )
    for sort, bases in sorts:
        if issubclass(cls, bases):
            return sort
    # UUIDs, intervals and the like say what they are; the default text has an address in it.
    describes_itself = issubclass(cls, tuple) or cls.__str__ is not object.__str__
    return "named" if describes_itself and cls.__hash__ is not None else "other"


_sort_of: Callable[[type], str] = lru_cache(maxsize=256)(_classify)


def _numbers(values: list[Any], sorts: set[str], name: str) -> Array | Integers:
    if "null" in sorts:
        values = [np.nan if _sort_of(type(value)) == "null" else value for value in values]
    try:
        floats = np.array(values, np.float64)
    except OverflowError:
        raise XGBoostError(f"{name} holds an integer that is too large for float64.") from None
    if not (np.abs(floats) >= LARGEST_EXACT).any() or np.isinf(floats).any():
        return floats
    absent = np.isnan(floats)
    filled = [0 if gap else value for value, gap in zip(values, absent.tolist(), strict=True)]
    if any(isinstance(value, float | np.floating) or value != int(value) for value in filled):
        return floats
    whole = list(map(int, filled))
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
            return with_gaps(np.array(whole, dtype), absent)
    if 2 * len(np.unique(floats)) <= len(set(whole)):
        warn(
            f"{name} holds integers of over 64 bits, and as floats many of them are equal. "
            "Subtract the smallest, or give the column a categorical type."
        )
    return floats


def object_times(values: list[Any], name: str) -> Times:
    """Dates, datetimes, times of day or durations, with None for missing."""
    known = [value for value in values if value is not None]
    nanoseconds = [None if value is None else _nanoseconds(value, name) for value in values]
    fine = all(count is None or abs(count) < 2**63 for count in nanoseconds)
    step = 1 if fine else 1000
    ticks = [NOT_A_TIME if count is None else count // step for count in nanoseconds]
    if any(abs(count) > 2**63 for count in ticks):
        raise XGBoostError(f"{name} holds a time that is out of range.")
    times = Times(np.array(ticks, np.int64), 10**9 // step, "datetime")
    if _sort_of(type(known[0])) == "duration":
        return replace(times, kind="duration")
    zones = {getattr(value, "tzinfo", None) is not None for value in known}
    if len(zones) > 1:
        raise XGBoostError(f"{name} mixes times with and without a time zone.")
    if zones == {False}:
        return times
    zone = next((str(value.tzinfo) for value in known if value.utcoffset()), "UTC")
    return replace(times, kind="zoned_datetime", zone=zone)


def _nanoseconds(value: Any, name: str) -> int:
    if hasattr(value, "asm8"):  # pandas keeps nanoseconds, which datetime's arithmetic drops
        value = value.asm8
    if isinstance(value, np.generic):
        times = times_of(np.array([value]), name)
        return int(times.values[0]) * (10**9 // times.per_second)
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, tzinfo=None)
    elif not isinstance(value, dt.datetime | dt.timedelta):
        value = dt.datetime(value.year, value.month, value.day)
    if isinstance(value, dt.datetime):
        value = value - (_EPOCH if value.tzinfo is None else _EPOCH.replace(tzinfo=dt.UTC))
    return int(value // _MICROSECOND) * 1000


def categorical_column(codes: Array, levels: Column, positions: Array | range) -> Column:
    """A column of a categorical type, from its codes and its levels read as a column."""
    if isinstance(levels, Times):
        return expand(levels, codes)
    if isinstance(levels, Levels):
        values = [*levels.levels, None]
        return Levels(codes, [values[code] for code in levels.values.tolist()], True, positions)
    return Levels(codes, number_levels(levels), True, positions)


def number_levels(column: Array | Integers) -> list[Any]:
    """Python numbers, with None for missing and whole floats as ints."""
    if isinstance(column, Integers):
        return list(np.where(column.absent, np.array(None), column.values.astype(object)))
    if column.dtype.kind != "f":
        return list(column.tolist())
    return [
        None if v != v else int(v) if v.is_integer() and abs(v) < LARGEST_EXACT else v
        for v in column.tolist()
    ]


def levels_of_numbers(column: Array | Integers) -> Levels:
    """Numbers as categories."""
    if isinstance(column, Integers):
        distinct, codes = np.unique(column.values, return_inverse=True)
        return Levels(np.where(column.absent, -1, codes), distinct.tolist(), True)
    if len(column) > 64:  # small codes index a table, with no sort
        with np.errstate(invalid="ignore"):
            codes = column.astype(np.intp)
        absent = column != column
        codes[absent] = 0
        if codes.min() >= 0 and codes.max() < len(codes) and ((codes == column) | absent).all():
            levels = list(range(codes.max() + 1))
            codes[absent] = -1
            return Levels(codes, levels, True)
        distinct, codes = np.unique(column, return_inverse=True)
        return Levels(codes, number_levels(distinct), True)
    return Levels(np.arange(len(column)), number_levels(column), True)
