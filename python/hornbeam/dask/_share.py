"""One worker's share of a matrix."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._data.features import Features, Join, Names, OnBatch, Weights
from hornbeam._data.row_info import RowInfo
from hornbeam._errors import XGBoostError
from hornbeam._inputs import (
    Queries,
    Schema,
    Survey,
    Table,
    as_array,
    learn_schema,
    read_table,
    read_weights,
    survey_features,
)
from hornbeam._inputs.survey import Findings
from hornbeam.dmatrix import QuantileDMatrix, refuse_categories

from ._peers import Peers

# Some rows' "data" and fields, and their "numbers" among all the rows: a range or an array.
Piece = dict[str, Any]
# Surveys that differ only in their columns' values, with the number of the first row they saw.
Surveys = dict[Any, tuple[int, Survey]]


@dataclass(frozen=True)
class Layout:
    """What is the same for all of a matrix's rows. `shapes` has that of each field's one row."""

    n_columns: int
    shapes: dict[str, tuple[int, ...]]
    missing: float | None
    names: Names
    types: Names
    enable_categorical: bool
    feature_weights: Any
    read_labels: Callable[[Any, int], NDArray[Any]] | None = None
    max_bin: int | None = None

    def read(self, data: Any) -> Table:
        """A partition's features."""
        return read_table(
            data,
            self.missing,
            feature_names=self.names,
            feature_types=self.types,
            vector_is_column=True,
        )

    def row_info(self, pieces: Sequence[Piece]) -> RowInfo:
        """The fields of these pieces, joined and checked."""
        n_rows = sum(len(piece["numbers"]) for piece in pieces)
        info = RowInfo(n_rows, self.n_columns)
        info = info.with_fields({"feature_weights": self.feature_weights}, copy=False)
        if not n_rows:
            empty: dict[str, Any] = {k: np.empty((0, *shape)) for k, shape in self.shapes.items()}
            if empty.pop("qid", None) is not None:
                empty["queries"] = Queries(None, np.zeros(1, np.int64))
            return replace(info, **empty)
        fields = {
            name: np.concatenate([as_array(piece[name], name) for piece in pieces])
            for name in self.shapes
        }
        if self.read_labels is not None:
            fields["label"] = self.read_labels(fields["label"], n_rows)
        # Only the weights of all the workers together must not all be zero.
        weight = read_weights(fields.pop("weight", None), n_rows, allow_all_zero=True)
        return replace(info.with_fields(fields, copy=False), weight=weight)


def check_piece(piece: Piece) -> None:
    """That the features and the fields have the same number of rows."""
    expected = len(piece["numbers"])
    for name, values in piece.items():
        if name != "numbers" and values.shape[0] != expected:
            raise XGBoostError(
                f"Partitions are inconsistent: the one at row {piece['numbers'][0]:,} should have "
                f"{expected:,} rows, but its {name} has {values.shape[0]:,}. Give all the "
                "collections the same partitions."
            )


class Share(Features):
    """The features of this worker's pieces, which may be none."""

    def __init__(self, pieces: Sequence[Piece], layout: Layout, peers: Peers) -> None:
        self.collective = self._peers = peers
        self._tables = [layout.read(piece["data"]) for piece in pieces]
        self._first_numbers = [int(piece["numbers"][0]) for piece in pieces]
        self._schema: Schema | None = None
        self.n_rows, self.n_columns = sum(t.n_rows for t in self._tables), layout.n_columns
        self.names = self.types = None  # only the schema has them
        runs, start = [], 0
        for piece in pieces:
            numbers = piece["numbers"]
            if isinstance(numbers, range):
                runs.append(np.array([[start, numbers.start]]))
            else:
                firsts = np.flatnonzero(np.diff(numbers, prepend=-2) != 1)
                runs.append(np.column_stack([start + firsts, numbers[firsts]]))
            start += len(numbers)
        self.row_runs = np.concatenate(runs).astype(np.uint64) if runs else None

    def tables(self) -> Iterable[Table]:
        return self._tables

    def renamed(self, names: Names, types: Names) -> Features:
        raise XGBoostError("A worker can't rename columns. Give the names to DaskDMatrix.")

    def map_rows(self, function: OnBatch, per_row: Any = None, join: Join = np.concatenate) -> Any:
        if self._tables:
            return super().map_rows(function, per_row, join)
        return function(read_table(np.full((1, self.n_columns), np.nan)), None)[:0]

    def learn_schema(self, weights: Weights) -> Schema:
        if self._schema is None:
            own: Surveys = {}
            start = 0
            for first, table in zip(self._first_numbers, self._tables, strict=True):
                counted = None if weights is None else weights[start : start + table.n_rows]
                start += table.n_rows
                if counted is None or counted.any():
                    survey = survey_features(table, weights=counted)
                    own = _merge_surveys(own, {_kind_of(survey): (first, survey)})
            everyones = self._peers.combine("the schema", own, _merge_surveys).values()
            self._schema = learn_schema(s for _, s in sorted(everyones, key=lambda pair: pair[0]))
        return self._schema

    def _count_categories(self, schema: Schema) -> Sequence[int]:
        own = np.array(super()._count_categories(schema), np.int64)
        counts: list[int] = self._peers.combine("categories", own, np.maximum).tolist()
        return counts


def _kind_of(survey: Survey) -> Any:
    columns = tuple((k, found.kind, not found.bounds) for k, found in survey.findings.items())
    return survey.n_columns, survey.names, columns


def _merge_surveys(these: Surveys, those: Surveys) -> Surveys:
    """What the workers exchange then has each level once, however many partitions hold it."""
    merged = these | those
    for kind in these.keys() & those.keys():
        (first, survey), (other_first, other) = these[kind], those[kind]
        findings = {k: _union(found, other.findings[k]) for k, found in survey.findings.items()}
        merged[kind] = min(first, other_first), replace(survey, findings=findings)
    return merged


def _union(first: Findings, second: Findings) -> Findings:
    ends = [*(first.bounds or ()), *(second.bounds or ())]
    levels = list(dict.fromkeys(first.levels + second.levels))
    return Findings(first.kind, levels, (min(ends), max(ends)) if ends else None)


class ShareMatrix(QuantileDMatrix):
    """What training, and a custom objective, see on a worker."""

    def __init__(self, pieces: Sequence[Piece], layout: Layout, peers: Peers) -> None:
        for piece in pieces:
            check_piece(piece)
        self._features, self._info = Share(pieces, layout, peers), layout.row_info(pieces)
        self.missing = np.nan if layout.missing is None else layout.missing
        self.max_bin, self.nthread = layout.max_bin, None
        if not layout.enable_categorical:
            refuse_categories(self._schema())
