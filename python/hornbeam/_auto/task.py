"""The rows that the recipe learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._inputs import Schema, Table

from .folds import Fold, Rows

Floats = NDArray[np.float64]

# Each class costs a column of statistics, so only the commonest get one.
_MOST_CLASSES_DESCRIBED = 8


@dataclass(frozen=True, eq=False)
class Task:
    """An encoded table and its targets. `labels` are positions among `classes`, if any.

    `weights` are positive, with a mean of 1. Rows that share one of `units` are alike in ways that
    new rows won't be, and with `in_time_order` so are neighbours.
    """

    table: Table
    schema: Schema
    labels: Floats
    classes: NDArray[Any] | None
    weights: Floats | None
    units: Rows | None
    in_time_order: bool
    seed: int
    n_threads: int

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def n_outputs(self) -> int:
        return 1 if self.classes is None or len(self.classes) <= 2 else len(self.classes)

    @cached_property
    def columns(self) -> list[NDArray[Any]]:
        """Those of a dense table."""
        return [column for _, column in self.table.columns(range(self.table.n_columns))]  # type: ignore[misc]

    @cached_property
    def matrix(self) -> _core.data.Matrix:
        """A dense table, as the engine reads it."""
        return _core.data.Matrix.from_columns(self.columns, np.nan)

    @cached_property
    def described_classes(self) -> list[int]:
        """The classes whose rates are worth a column. Of two, one says it all."""
        if self.n_outputs == 1:
            return [] if self.classes is None else [len(self.classes) - 1]
        sizes = np.bincount(self.labels.astype(np.intp), minlength=self.n_outputs)
        return sorted(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES_DESCRIBED].tolist())

    @cached_property
    def targets(self) -> Floats:
        """What is averaged over a category's rows, of shape (statistics, rows)."""
        if self.classes is not None:
            return np.equal.outer(self.described_classes, self.labels).astype(np.float64)
        # The statistics are float32, so the target is brought within its range.
        return np.ldexp(self.labels, -np.frexp(np.ptp(self.labels))[1])[None]

    def weights_of(self, rows: Rows) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def params(self, fold: Fold) -> dict[str, Any]:
        """What any booster on this fold needs to know."""
        params: dict[str, Any] = {"nthread": self.n_threads, "objective": "reg:squarederror"}
        if self.classes is None:
            return params
        # Half a row of each class keeps the start finite where a fold lacks one.
        codes, n_classes = self.labels[fold.kept].astype(np.intp), max(len(self.classes), 2)
        sizes = np.bincount(codes, self.weights_of(fold.kept), n_classes) + 0.5
        shares = sizes / sizes.sum()
        if n_classes == 2:
            return params | {"objective": "binary:logistic", "base_score": shares[1]}
        start = _core.objective.invert_link(_core.objective.Link.exp, shares)
        return params | {"objective": "multi:softprob", "num_class": n_classes, "base_score": start}

    def take(self, rows: Rows) -> Task:
        """The task on some of the rows."""
        return replace(
            self,
            table=self.table.take(rows),
            labels=self.labels[rows],
            weights=None if self.weights is None else self.weights[rows],
            units=None if self.units is None else self.units[rows],
        )
