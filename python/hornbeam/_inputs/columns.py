"""The four forms that any container's column is read into."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._errors import XGBoostError

type Array = NDArray[Any]
type Level = str | int | float | bool
type TimeKind = Literal["datetime", "zoned_datetime", "duration"]

ENGINE_DTYPES = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))
LARGEST_EXACT = 2**53  # float64 holds every integer up to here
NOT_A_TIME = -(2**63)
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(slots=True)
class Integers:
    """Integers with gaps, which floats might round."""

    values: Array
    absent: NDArray[np.bool_]


@dataclass(slots=True)
class Times:
    """Instants counted from 1970 UTC, or durations. NOT_A_TIME is missing."""

    values: NDArray[np.int64]
    per_second: int
    kind: TimeKind
    zone: str | None = None


@dataclass(slots=True)
class Levels:
    """Positions in `levels`, or -1 for missing. A level may be unused, repeated or None.

    A column is `declared` if its type is categorical, and is otherwise text. `positions` has each
    level's code in that type, if the type fixes one, or finds them when called.
    """

    values: Array
    levels: list[Any]
    declared: bool = False
    positions: Array | range | Callable[[], Array] | None = None

    def recode(self, per_level: Any, absent: Any, dtype: Any) -> Array:
        """Each row's entry of `per_level`, or `absent` for a missing row."""
        lookup = np.empty(len(self.levels) + 1, dtype)
        lookup[:-1] = per_level
        lookup[-1] = absent
        return lookup.take(self.values)

    def used(self) -> NDArray[np.bool_]:
        used = np.zeros(len(self.levels) + 1, bool)
        used[self.values] = True
        return used[:-1]


# A bare array holds numbers of one of ENGINE_DTYPES.
type Column = Array | Integers | Times | Levels


def take(column: Column, rows: Any) -> Column:
    if isinstance(column, np.ndarray):
        return np.asarray(column[rows])
    if isinstance(column, Integers):
        return Integers(column.values[rows], column.absent[rows])
    return replace(column, values=column.values[rows])


def expand(distinct: Array | Integers | Times, codes: Array) -> Array | Integers | Times:
    """The values at `codes`, where -1 is missing."""
    if isinstance(distinct, Times):
        return replace(distinct, values=np.append(distinct.values, NOT_A_TIME).take(codes))
    if isinstance(distinct, Integers):
        values = np.append(distinct.values, np.zeros(1, distinct.values.dtype))
        return Integers(values.take(codes), np.append(distinct.absent, True).take(codes))
    if distinct.dtype.kind == "f":
        return np.asarray(np.append(distinct, np.nan).take(codes))
    return expand(Integers(distinct, np.zeros(len(distinct), bool)), codes)


def engine_numbers(array: Array) -> Array:
    """Real numbers of any width, byte order or alignment, copied only if the engine needs it."""
    if array.dtype in ENGINE_DTYPES and array.flags.aligned:
        return array
    if array.dtype.kind == "f":
        return array.astype(np.float32 if array.itemsize <= 4 else np.float64)
    return array.astype(array.dtype.newbyteorder("="))


def with_gaps(values: Array, absent: NDArray[np.bool_]) -> Array | Integers:
    """Numbers, of which those marked `absent` are missing."""
    if not absent.any():
        return values
    if values.dtype.kind in "iu" and values.itemsize == 8:
        return Integers(values, absent)
    return np.where(absent, np.nan, values)


def without_marker(column: Array | Integers, missing: float) -> Array | Integers:
    """Numbers in which the value `missing` has become a gap."""
    if missing != missing:
        return column
    if isinstance(column, Integers):
        return Integers(column.values, column.absent | (column.values == missing))
    with np.errstate(over="ignore"):
        return with_gaps(column, column == missing)


def present(column: Array | Integers | Times) -> Array:
    """The values that are not missing."""
    values: Array
    if isinstance(column, Times):
        values = column.values[column.values != NOT_A_TIME]
    elif isinstance(column, Integers):
        values = column.values[~column.absent]
    else:
        values = column[column == column] if column.dtype.kind == "f" else column
    return values


def is_empty(column: Array | Integers | Times) -> bool:
    """Whether every value is missing. The first few usually tell."""
    head: Any = take(column, slice(64))
    return not (len(present(head)) or len(present(column)))


def times_of(array: Array, name: str, zone: str | None = None) -> Times:
    """NumPy's datetime64 or timedelta64, in any unit."""
    kind = array.dtype.kind
    unit = np.datetime_data(array.dtype)[0]
    if kind == "m" and unit in ("Y", "M"):
        raise XGBoostError(f"{name} counts months or years, whose length varies. Use days.")
    if unit not in TICKS_PER_SECOND:
        unit = "ns" if unit in ("ps", "fs", "as") else "s"
    ticks = array.astype(f"{kind}8[{unit}]", copy=False).view(np.int64)
    if kind == "m":
        return Times(ticks, TICKS_PER_SECOND[unit], "duration")
    return Times(ticks, TICKS_PER_SECOND[unit], "zoned_datetime" if zone else "datetime", zone)
