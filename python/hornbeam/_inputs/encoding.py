"""Turns one column into the numbers that a model's trees compare, whatever its type has become."""

from itertools import compress

import numpy as np

from .._errors import XGBoostError
from .arrays import levels_of_numbers, objects_column
from .columns import (
    LARGEST_EXACT,
    NOT_A_TIME,
    Array,
    Column,
    Integers,
    Levels,
    Times,
    expand,
    is_empty,
    present,
    without_marker,
)
from .messages import warn
from .schema import Encoding
from .text import is_null_word, parse_numbers, parse_times

_WORDS = {
    "number": "numbers",
    "category": "categories",
    "code": "category codes",
    "datetime": "times",
    "zoned_datetime": "times",
    "duration": "durations",
}


def encode_column(column: Column, encoding: Encoding, missing: float, name: str) -> Array:
    """An array in which NaN alone is missing."""
    kind = encoding.kind
    if kind in ("category", "code"):
        return _encode_categories(column, encoding, missing, name)
    if kind == "empty":
        if isinstance(column, Levels | Times):
            return np.full(len(column.values), np.nan, np.float32)
    elif isinstance(column, Levels):
        column = values_of_levels(column, encoding, name)
    if isinstance(column, Times):
        if _WORDS[column.kind] == _WORDS[kind]:
            return _seconds(column, encoding, name)
    else:
        column = without_marker(column, missing)
        if kind in ("number", "empty"):
            return _shifted(column, encoding.origin, name)
    return _all_missing(column, encoding, name)


def _all_missing(column: Array | Integers | Times, encoding: Encoding, name: str) -> Array:
    """A column of the wrong type is fine if it holds nothing."""
    if not is_empty(column):
        found = _WORDS[column.kind if isinstance(column, Times) else "number"]
        raise XGBoostError(f"{name} had {_WORDS[encoding.kind]} in training, but now has {found}.")
    values = column if isinstance(column, np.ndarray) else column.values
    return np.full(len(values), np.nan, np.float32)


def values_of_levels(column: Levels, encoding: Encoding, name: str) -> Array | Integers | Times:
    """The numbers or times that text or categories stand for."""
    used = column.used().tolist()
    levels = [level if use else None for level, use in zip(column.levels, used, strict=True)]
    texts = [level for level in levels if isinstance(level, str)]
    if not texts:
        distinct = objects_column(levels, name)
        assert not isinstance(distinct, Levels)
        return expand(distinct, column.values)
    spelt = [None if level is None else str(level) for level in levels]
    if encoding.kind == "number" or all(map(is_null_word, texts)):
        return expand(parse_numbers(spelt, name, encoding.decimal_mark).values, column.values)
    if encoding.kind == "duration":
        raise XGBoostError(f"{name} had durations in training, but now has the text {texts[0]!r}.")
    return expand(parse_times(spelt, name), column.values)


def _encode_categories(column: Column, encoding: Encoding, missing: float, name: str) -> Array:
    if isinstance(column, Times):
        return _all_missing(column, encoding, name)
    if encoding.categories is None:
        return _plain_codes(column, missing, name)
    if not isinstance(column, Levels):
        if isinstance(column, np.ndarray) and encoding.index.has_large_integers:
            _refuse_rounded(column, name)
        column = levels_of_numbers(column)
    if len(column.values) == len(column.levels) == 1 and column.values[0] == 0:
        return encoding.index.codes(column.levels, name, missing)
    used, codes = column.used(), np.empty(len(column.levels), np.float32)
    codes[used] = encoding.index.codes([*compress(column.levels, used.tobytes())], name, missing)
    return column.recode(codes, np.nan, "f4")


def _plain_codes(column: Array | Integers | Levels, missing: float, name: str) -> Array:
    """For a model that knows no categories by name, and so reads a frame's own codes."""
    if isinstance(column, Levels):
        if column.positions is not None:
            own = column.positions() if callable(column.positions) else column.positions
            known = [level is not None for level in column.levels]
            return column.recode(np.where(known, own, np.nan), np.nan, "f4")
        if not all(map(is_null_word, column.levels)):
            raise XGBoostError(
                f"{name} is text, but the model's file has no names for its categories. "
                "Give the column the categorical type that it had in training, or pass its codes."
            )
        return np.full(len(column.values), np.nan, np.float32)
    return _shifted(without_marker(column, missing), 0, name)


def _refuse_rounded(column: Array, name: str) -> None:
    if column.dtype.kind == "f" and (np.abs(present(column)) >= LARGEST_EXACT).any():
        raise XGBoostError(
            f"{name} had integers in training that are too large for floats to tell apart, but "
            "now has floats. Keep it as integers; pandas's Int64 allows missing values."
        )


def _shifted(column: Array | Integers, origin: int, name: str) -> Array:
    if isinstance(column, Integers):
        return np.where(column.absent, np.nan, _shifted(column.values, origin, name))
    if not origin:
        return column
    if column.dtype.kind not in "iu" or column.itemsize < 8:
        _refuse_rounded(column, name)
        return column.astype(np.float64) - origin
    # By halves, so that nothing overflows or is rounded before the subtraction.
    high = (column >> 32).astype(np.float64) - (origin >> 32)
    low = (column & 0xFFFFFFFF).astype(np.float64) - (origin & 0xFFFFFFFF)
    return np.asarray(high * 2.0**32 + low)


def _seconds(column: Times, encoding: Encoding, name: str) -> Array:
    if column.kind != encoding.kind and column.zone != "UTC" and not is_empty(column):
        warn(
            f"{name} had {'a' if column.zone is None else 'no'} time zone in training, but now has "
            f"{column.zone or 'none'}. Times without a zone are taken to be UTC."
        )
    # Whole seconds and their fraction apart, so that an instant is the same float in any unit.
    whole = column.values // column.per_second
    fraction = (column.values - whole * column.per_second) / column.per_second
    seconds: Array = (whole - float(encoding.origin)) + fraction
    seconds[column.values == NOT_A_TIME] = np.nan
    return seconds
