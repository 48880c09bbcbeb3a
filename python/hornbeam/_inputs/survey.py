"""Learns a schema. Batches are surveyed one by one, and the result ignores how rows were split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import XGBoostError
from .._limits import MAX_CATEGORIES, check_limit
from .arrays import levels_of_numbers
from .categories import sorted_categories, sorted_distinct, tidy_all, tidy_categories
from .columns import (
    LARGEST_EXACT,
    Array,
    Column,
    Levels,
    Times,
    is_empty,
    present,
    take,
    without_marker,
)
from .names import match_columns
from .schema import NUMBER, Encoding, Schema
from .table import Table, check_distinct, read_table
from .text import meaning_of, parse_numbers, parse_times

# A column is shifted if float64 has fewer steps than this across its range.
_ENOUGH_STEPS = 2**32


@dataclass
class Findings:
    """What one column held: an encoding's kind, or "text" or "numeric_text" yet to be judged.

    `bounds` are those of huge integers, or of times in nanoseconds.
    """

    kind: str
    levels: list[Any] = field(default_factory=list)
    bounds: tuple[int, int] | None = None


@dataclass
class Survey:
    """A batch's columns. `findings` leaves out ordinary numbers."""

    n_rows: int
    n_columns: int
    names: tuple[str, ...] | None
    types: tuple[str, ...] | None
    findings: dict[int, Findings]


def survey_features(
    X: Any,
    missing: float | None = np.nan,
    *,
    feature_names: Sequence[str] | None = None,
    feature_types: Sequence[str] | None = None,
    weights: NDArray[np.float64] | None = None,
) -> Survey:
    """A picklable summary of one batch, which may be empty. Rows of weight 0 don't count."""
    table = read_table(X, missing, feature_names=feature_names, feature_types=feature_types)
    check_distinct(table.names or ())
    _refuse_unsplit(table)
    counted = None if weights is None or weights.all() else weights > 0
    findings = {}
    first_row = 0 if counted is None else int(counted.argmax())
    for index, column in table.columns(_worth_a_look(table, first_row)):
        declared = table.types[index] if table.types else None
        if declared != "c" and isinstance(column, np.ndarray):
            head = column[:64] if counted is None else column[:64][counted[:64]]
            if _is_ordinary(head, table.missing).any():
                continue
        column = column if counted is None else take(column, counted)
        found = _survey_column(column, declared, table.missing, table.describe(index))
        if found is not None:
            findings[index] = found
    return Survey(table.n_rows, table.n_columns, table.names, table.types, findings)


def _refuse_unsplit(table: Table) -> None:
    """A CSV file read with the wrong separator is one column of text."""
    if table.n_columns == 1 and table.names and isinstance(table.data, list):
        name, column = table.names[0], table.data[0]
        lines = column.levels if isinstance(column, Levels) and not column.declared else []
        for mark in set(name) & set(",;\t|"):
            if lines and all(str(line).count(mark) == name.count(mark) for line in lines):
                raise XGBoostError(
                    f"X has one column, {name!r}, that looks like several. "
                    f"Read the file with {mark!r} as its separator."
                )


def _worth_a_look(table: Table, first_row: int) -> Iterable[int]:
    """The columns that may be more than ordinary numbers, as told by one row."""
    if isinstance(table.data, list):
        return range(table.n_columns)
    chosen = {index for index, name in enumerate(table.types or ()) if name == "c"}
    if not table.is_sparse and table.n_rows:
        ordinary = _is_ordinary(table.data[first_row], table.missing)
        chosen.update(np.flatnonzero(~ordinary).tolist())
    return sorted(chosen)


def _is_ordinary(values: Array, missing: float) -> Array:
    """One such value shows that its column is neither empty nor made of huge integers."""
    return np.asarray((np.abs(values, dtype=float) < LARGEST_EXACT / 2) & (values != missing))


def _survey_column(
    column: Column, declared: str | None, missing: float, name: str
) -> Findings | None:
    if isinstance(column, Levels):
        if declared not in (None, "c"):
            return _survey_levels(column, "numeric_text", missing)
        return _survey_levels(
            column, "category" if declared or column.declared else "text", missing
        )
    if isinstance(column, Times):
        if declared == "c":
            raise XGBoostError(f"{name} holds times, but feature_types marks it 'c'.")
        return _survey_values(column)
    if declared == "c":
        return _survey_levels(levels_of_numbers(column), "code", missing)
    return _survey_values(without_marker(column, missing))


def _survey_levels(column: Levels, kind: str, missing: float) -> Findings:
    used = compress(column.levels, column.used().tolist())
    levels = [level for level in used if level is not None and level != missing]
    if kind == "numeric_text":
        levels = list(map(str, levels))
    elif kind == "text":
        levels = list(filter(None, tidy_all(levels)))
    return Findings(kind if levels else "empty", levels)


def _survey_values(column: Any) -> Findings | None:
    if is_empty(column):
        return Findings("empty")
    if isinstance(column, Times):
        ticks, step = present(column), 10**9 // column.per_second
        return Findings(column.kind, bounds=(int(ticks.min()) * step, int(ticks.max()) * step))
    values = present(column) if not isinstance(column, np.ndarray) else column
    if values.dtype.kind in "iu" and abs(int(values[0])) >= LARGEST_EXACT // 2:
        return Findings("number", bounds=(int(values.min()), int(values.max())))
    return None


def learn_schema(surveys: Iterable[Survey]) -> Schema:
    """The schema of all the batches together, with the columns in the first one's order."""
    batches = [survey for survey in surveys if survey.n_rows]
    if not batches:
        raise XGBoostError("X has 0 rows, but training needs at least one.")
    first = batches[0]
    layout = Schema(first.n_columns, first.names)
    findings = []
    for batch in batches:
        order = match_columns(batch.names, batch.n_columns, layout)
        found = batch.findings
        if order is not None:
            found = {index: found[place] for index, place in enumerate(order) if place in found}
        findings.append(found)
    encodings = {}
    for index in sorted(set().union(*findings)):
        name = f"Column {index if first.names is None else first.names[index]!r}"
        encoding = _encoding([found.get(index, Findings("number")) for found in findings], name)
        if encoding != NUMBER:
            encodings[index] = encoding
    return Schema(first.n_columns, first.names, encodings, first.types)


def _encoding(parts: list[Findings], name: str) -> Encoding:
    parts = [part for part in parts if part.kind != "empty"]
    kinds = {part.kind for part in parts}
    if not kinds:
        return Encoding("empty")
    levels = list(chain.from_iterable(part.levels for part in parts))
    if kinds <= {"category", "code", "text"} and kinds != {"text"}:
        return _categorical(sorted_categories(levels, name), kinds == {"code"}, name)
    mark = None
    if levels and not kinds & {"category", "code"}:
        texts = sorted_distinct(levels)
        parts = [part for part in parts if not part.levels]
        if kinds == {"text"}:
            meaning = meaning_of(texts, name)
        else:
            meaning = "time" if kinds & {"datetime", "zoned_datetime"} else "number"
        if meaning == "category":
            return _categorical(tidy_categories(texts, name), False, name)
        if meaning == "time":
            values: Any = parse_times(texts, name)
        else:
            values, mark = parse_numbers(texts, name, None)
        parts.append(_survey_values(values) or Findings("number"))
    return _ordered([part for part in parts if part.kind != "empty"], mark, name)


def _categorical(categories: list[Any], from_codes: bool, name: str) -> Encoding:
    check_limit(len(categories), MAX_CATEGORIES, f"categories in {name[0].lower()}{name[1:]}")
    if from_codes and all(type(value) is int for value in categories):
        codes = categories[1:] if categories[0] == -1 else categories  # -1 is pandas's missing
        if codes and codes[0] >= 0 and codes[-1] < min(4 * len(codes) + 256, MAX_CATEGORIES):
            return Encoding("code", tuple(codes))
    return Encoding("category", tuple(categories))


def _ordered(parts: list[Findings], decimal_mark: str | None, name: str) -> Encoding:
    kinds: set[Any] = {part.kind for part in parts} or {"empty"}
    if len(kinds) > 1:
        raise XGBoostError(f"{name} differs in type between batches: {', '.join(sorted(kinds))}.")
    kind, origin = kinds.pop(), 0
    bounds = [part.bounds for part in parts if part.bounds is not None]
    if bounds and len(bounds) == len(parts):
        unit = 1 if kind == "number" else 10**9
        low, high = min(low for low, _ in bounds), max(high for _, high in bounds)
        step = float(np.spacing(max(-low, high) / unit)) * unit
        if step > 1 and 0 < high - low < _ENOUGH_STEPS * step:
            origin = low // unit
    return Encoding(kind, origin=origin, decimal_mark=decimal_mark)
