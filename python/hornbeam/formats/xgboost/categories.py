"""The values of categorical columns, which XGBoost has kept in its files since 3.1."""

from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam._forest import offsets_of
from hornbeam._inputs import Schema, warn
from hornbeam.formats.checks import expect

# By the "type" of a column of numeric categories.
_NUMBER_TYPES = dict(enumerate(["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 7))
_INT64 = 15
_FLIP_SIGN = bytes(byte ^ 0x80 for byte in range(256))


def read_categories(cats: dict[str, Any], version: list[int]) -> dict[int, list[Any] | None]:
    """Each categorical column's values in the order of their codes, or None if they are lost."""
    return {
        column: _read_numbers(entry) if "type" in entry else _read_text(entry, column, version)
        for column, entry in enumerate(cats["enc"])
        if len(entry["values"]) or len(entry.get("offsets", ())) > 1
    }


def _read_numbers(entry: dict[str, Any]) -> list[Any]:
    values: list[Any] = np.asarray(entry["values"]).astype(_NUMBER_TYPES[entry["type"]]).tolist()
    return values


def _read_text(entry: dict[str, Any], column: int, version: list[int]) -> list[str] | None:
    text = np.asarray(entry["values"]).astype(np.int8).tobytes()
    offsets = [int(offset) for offset in entry["offsets"]]
    if version < [3, 4] and not text.isascii():
        warn(
            f"XGBoost before 3.4 garbled category names that are not ASCII, and column {column} "
            "has some. That column is read by its codes, so give it the training data's "
            "categories in the same order."
        )
        return None
    expect(
        offsets == sorted(offsets) and offsets[0] == 0 and offsets[-1] == len(text),
        "a column's category names are out of range",
    )
    return [text[begin:end].decode() for begin, end in pairwise(offsets)]


def write_categories(schema: Schema) -> dict[str, Any]:
    """XGBoost's "cats", with which it matches a data frame's categories by value."""
    columns = {
        column: _write_column(encoding.categories or ())
        for column, encoding in sorted(schema.encodings.items())
        if encoding.kind == "category"
    }
    if not columns:
        nothing = np.zeros(0, np.int32)
        return {"enc": [], "feature_segments": nothing, "sorted_idx": nothing}
    numeric = _write_column(())
    entries, orders = zip(*(columns.get(c, numeric) for c in range(schema.n_features)), strict=True)
    return {
        "enc": list(entries),
        "feature_segments": offsets_of([len(order) for order in orders]).astype(np.int32),
        "sorted_idx": np.array([code for order in orders for code in order], np.int32),
    }


def _write_column(values: tuple[Any, ...]) -> tuple[dict[str, Any], list[int]]:
    """A column's entry, and its codes in the order in which XGBoost searches them."""
    keys: list[Any]
    if values and all(isinstance(value, int) and abs(value) < 2**63 for value in values):
        keys, entry = list(values), {"type": _INT64, "values": np.array(values, np.int64)}
    else:
        # XGBoost has no float categories. As text, they at least keep their codes.
        texts = [str(value).encode(errors="replace") for value in values]
        keys = [text.translate(_FLIP_SIGN) for text in texts]  # it compares signed bytes
        offsets = offsets_of([len(text) for text in texts]) if texts else np.zeros(0)
        entry = {
            "offsets": offsets.astype(np.int32),
            "values": np.frombuffer(b"".join(texts), np.int8),
        }
    return entry, sorted(range(len(keys)), key=keys.__getitem__)
