"""Labels, weights, margins and queries: all that a DMatrix knows besides its features."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._errors import XGBoostError
from hornbeam._inputs import Queries, as_array, read_queries, read_targets, read_weights
from hornbeam._objectives import Targets

Floats = NDArray[np.float64]

ROW_FIELDS = ("label", "base_margin", "label_lower_bound", "label_upper_bound")
FLOAT_FIELDS = (*ROW_FIELDS, "weight", "feature_weights")
FIELDS = (*FLOAT_FIELDS, "group", "qid")


@dataclass(frozen=True, eq=False)
class RowInfo:
    """Checked values, in the user's row order. `weight` has one for each row or each query."""

    n_rows: int
    n_columns: int
    label: Floats | None = None
    weight: Floats | None = None
    base_margin: Floats | None = None
    label_lower_bound: Floats | None = None
    label_upper_bound: Floats | None = None
    feature_weights: Floats | None = None
    queries: Queries | None = None

    def with_fields(self, fields: dict[str, Any], copy: bool) -> RowInfo:
        """Reads the user's values for some of `FIELDS`. None keeps a field; empty clears it."""
        given = {name: value for name, value in fields.items() if value is not None}
        changes: dict[str, Any] = {}
        if "group" in given or "qid" in given:
            group, qid = given.pop("group", None), given.pop("qid", None)
            changes["queries"] = read_queries(self.n_rows, qid=qid, group=group)
        for name, value in given.items():
            array = self._read(name, as_array(value, name))
            changes[name] = array.copy() if copy and array is not None else array
        return replace(self, **changes) if changes else self

    def _read(self, name: str, values: NDArray[Any]) -> Floats | None:
        if values.shape == (0,):
            return None
        if name == "weight":
            return read_weights(values, len(values) if values.ndim else self.n_rows, name=name)
        if name == "feature_weights":
            if values.size != self.n_columns:
                raise XGBoostError(
                    f"feature_weights has {values.size} values, but the data has "
                    f"{self.n_columns} columns."
                )
            return read_weights(values, self.n_columns, name=name)
        if name == "base_margin" and values.ndim == 1 and len(values) % self.n_rows == 0:
            values = values.reshape(self.n_rows, -1)
        return read_targets(values, self.n_rows, name=name, allow_infinite=name.endswith("bound"))

    @cached_property
    def query_of_row(self) -> NDArray[np.int64]:
        """Each row's query, numbered as in `queries`. With no queries, all rows are in one."""
        if self.queries is None:
            return np.zeros(self.n_rows, np.int64)
        sizes = np.diff(self.queries.offsets)
        numbers = np.repeat(np.arange(len(sizes)), sizes)
        if self.queries.order is not None:
            numbers[self.queries.order] = numbers.copy()
        return numbers

    @cached_property
    def targets(self) -> Targets:
        """As objectives and metrics take them."""
        bounds = (self.label_lower_bound, self.label_upper_bound)
        return Targets(self.n_rows, self.label, self.weight, self.queries, *bounds)

    @property
    def row_weights(self) -> Floats | None:
        """Each row's weight, or its query's."""
        return self.targets.row_weights

    @property
    def awaits_queries(self) -> bool:
        """Whether the weights can only be those of queries that `set_group` has yet to give."""
        return self.queries is None and self.weight is not None and len(self.weight) < self.n_rows

    def take(self, rows: NDArray[np.int64]) -> RowInfo:
        """The values of the rows at these positions."""
        fields = {name: getattr(self, name) for name in ROW_FIELDS} | {"weight": self.row_weights}
        taken: dict[str, Any] = {
            k: values[rows] for k, values in fields.items() if values is not None
        }
        if self.queries is not None:
            queries = taken["queries"] = read_queries(len(rows), qid=self.query_of_row[rows])
            if self.weight is not self.row_weights and queries is not None:
                first = queries.offsets[:-1]
                first = first if queries.order is None else queries.order[first]
                taken["weight"] = taken["weight"][first]
        return replace(self, n_rows=len(rows), **taken)
