"""Class labels as JSON, with their types."""

import datetime as dt
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from .._errors import XGBoostError
from .._limits import MAX_OUTPUTS
from .columns import Array
from .messages import warn

_MICROSECOND = dt.timedelta(microseconds=1)


def _interval(parts: Any) -> Any:
    import pandas

    return pandas.Interval(_from_json(parts[0]), _from_json(parts[1]), parts[2])


# A tag, the type, and its conversions to and from JSON. A subclass comes before its base.
_TAGGED: list[tuple[str, type, Callable[[Any], Any], Callable[[Any], Any]]] = [
    ("bytes", bytes, bytes.hex, bytes.fromhex),
    ("decimal", Decimal, str, Decimal),
    ("uuid", UUID, str, UUID),
    ("datetime", dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    ("date", dt.date, dt.date.isoformat, dt.date.fromisoformat),
    ("time", dt.time, dt.time.isoformat, dt.time.fromisoformat),
    ("timedelta", dt.timedelta, lambda v: v // _MICROSECOND, lambda v: v * _MICROSECOND),
    ("tuple", tuple, lambda v: list(map(_to_json, v)), lambda v: tuple(map(_from_json, v))),
    ("float", float, repr, float),  # only infinities, which JSON lacks
]
_READERS = {tag: read for tag, _, _, read in _TAGGED} | {"interval": _interval}


def classes_to_json(classes: Array) -> dict[str, Any]:
    """Plain values for `json.dumps`."""
    dtype = classes.dtype.newbyteorder("=") if classes.dtype.kind != "T" else np.dtype(object)
    values = classes.astype(np.int64) if dtype.kind in "mM" else classes
    name = dtype.kind if dtype.kind in "US" else dtype.name
    return {"dtype": name, "values": list(map(_to_json, values.tolist()))}


def classes_from_json(record: Any) -> Array:
    """The inverse of `classes_to_json`. It trusts nothing in `record`."""
    try:
        name, values = record["dtype"], list(map(_from_json, record["values"]))
        dtype = np.dtype(name) if isinstance(name, str) and name.isidentifier() else None
        dtype = np.dtype(name) if name.startswith(("datetime64[", "timedelta64[")) else dtype
        if dtype is None or not 0 < len(values) <= MAX_OUTPUTS:
            raise ValueError("bad type or count")
        if dtype.kind == "O":
            return np.fromiter(values, object, len(values))
        sized = dtype.kind in "US" and dtype.itemsize == 0
        if not (sized or dtype.kind in "biufmM") or tuple in set(map(type, values)):
            raise ValueError(f"bad type {name}")
        return np.array(values, dtype)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        raise XGBoostError(f"The model's list of classes is damaged: {error}.") from None


def _to_json(label: Any) -> Any:
    if isinstance(label, np.generic):
        label = float(label) if isinstance(label, np.floating) else label.item()
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, int):
        return label if isinstance(label, bool) else int(label)
    if isinstance(label, float) and np.isfinite(label):
        return label
    for tag, cls, write, _ in _TAGGED:
        if isinstance(label, cls):
            return [tag, write(label)]
    if "pandas" in sys.modules and isinstance(label, sys.modules["pandas"].Interval):
        return ["interval", [_to_json(label.left), _to_json(label.right), label.closed]]
    warn(f"Class labels of type {type(label).__name__} are saved as their text.")
    return str(label)


def _from_json(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return value
    tag, content = value
    return _READERS[tag](content)
