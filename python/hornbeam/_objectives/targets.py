"""What is to be learned, and the labels that each objective and metric accepts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbeam._core import objective as engine
from hornbeam._errors import XGBoostError

if TYPE_CHECKING:
    from hornbeam._core.data import Collective
    from hornbeam._inputs import Queries

Floats = NDArray[np.float64]


class Domain(NamedTuple):
    """The labels that make sense to a loss."""

    description: str
    contains: Callable[[Floats], NDArray[np.bool_]]


PROBABILITIES = Domain("from 0 to 1", lambda y: (y >= 0) & (y <= 1))
ZERO_OR_ONE = Domain("that are 0 or 1", lambda y: (y == 0) | (y == 1))
NOT_NEGATIVE = Domain("of at least 0", lambda y: y >= 0)
POSITIVE = Domain("above 0", lambda y: y > 0)
ABOVE_MINUS_ONE = Domain("above -1", lambda y: y > -1)


def class_numbers(n_classes: int) -> Domain:
    """The labels of `n_classes` classes."""
    return Domain(
        f"that are whole numbers from 0 to {n_classes - 1} (num_class is {n_classes})",
        lambda y: (y >= 0) & (y < n_classes) & (y == np.floor(y)),
    )


def _require(user: str, name: str, values: Floats, domain: Domain) -> None:
    inside = domain.contains(values)
    if inside.all():
        return
    outside = np.argwhere(~inside)
    place = ", ".join(map(str, outside[0]))
    raise XGBoostError(
        f"{user} needs labels {domain.description}, but {name}[{place}] is "
        f"{values[tuple(outside[0])]:g} ({len(outside)} of {values.size} values are not)."
    )


@dataclass(frozen=True, eq=False)
class Targets:
    """Checked arrays from `_inputs`, in the rows' own order. They are borrowed, not copied.

    `labels` has shape (rows,) or (rows, columns). With `queries`, `weights` has a value for each
    row or for each query. `lower` and `upper` bound survival times. On one of several workers,
    `row_runs` has a line for each run of consecutive rows: its first row here, and that row's
    number among all the workers' rows.
    """

    n_rows: int
    labels: Floats | None = None
    weights: Floats | None = None
    queries: Queries | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    collective: Collective | None = None
    row_runs: NDArray[np.uint64] | None = None

    @property
    def n_labels(self) -> int:
        """The number of label columns."""
        return 1 if self.labels is None or self.labels.ndim == 1 else int(self.labels.shape[1])

    @cached_property
    def row_weights(self) -> Floats | None:
        """The weights, with those of queries repeated for their rows."""
        if self.weights is None or len(self.weights) == self.n_rows:
            return self.weights
        n_queries = 0 if self.queries is None else len(self.queries.offsets) - 1
        if self.queries is None or len(self.weights) != n_queries:
            raise XGBoostError(
                f"There are {len(self.weights)} weights for {self.n_rows} rows"
                + (f" in {n_queries} queries." if n_queries else ".")
            )
        grouped = np.repeat(self.weights, np.diff(self.queries.offsets))
        if self.queries.order is None:
            return grouped
        weights = np.empty_like(grouped)
        weights[self.queries.order] = grouped
        return weights

    def check_labels(self, user: str, domain: Domain | None, *, several: bool = True) -> Floats:
        """The labels, if `user`, an objective or a metric, can work with them."""
        if self.labels is None:
            raise XGBoostError(f"{user} needs labels, but the data has none.")
        if self.n_labels > 1 and not several:
            raise XGBoostError(f"{user} needs one label a row, but there are {self.n_labels}.")
        if domain is not None:
            _require(user, "label", self.labels, domain)
        return self.labels

    def with_labels(self, user: str, domain: Domain | None, *, several: bool) -> engine.Targets:
        """For the engine, after `check_labels`."""
        labels = self.check_labels(user, domain, several=several)
        return self._for_engine(labels.reshape(self.n_rows, self.n_labels).T)

    def with_intervals(self, user: str, *, log: bool) -> engine.Targets:
        """For the engine, with the bounds as labels. Without bounds, labels are exact times."""
        lower, upper = self.lower, self.upper
        if lower is None and upper is None and self.labels is not None:
            lower = upper = self.check_labels(user, POSITIVE, several=False).reshape(-1)
        if lower is None or upper is None:
            raise XGBoostError(f"{user} needs both label_lower_bound and label_upper_bound.")
        lower = np.where(lower == -np.inf, 0, lower)  # both mean that there is no lower bound
        finite = Domain("that are finite and at least 0", lambda y: (y >= 0) & (y < np.inf))
        _require(user, "label_lower_bound", lower, finite)
        ordered = Domain("above 0 and not below the lower bound", lambda y: (y > 0) & (y >= lower))
        _require(user, "label_upper_bound", upper, ordered)
        bounds = np.stack([lower, upper])
        if log:
            bounds = engine.elementary(engine.Elementary.log, bounds).reshape(2, -1)
        return self._for_engine(bounds)

    def _for_engine(self, labels: Floats) -> engine.Targets:
        queries = self.queries
        offsets, order = (None, None) if queries is None else (queries.offsets, queries.order)
        return engine.Targets(
            labels, self.row_weights, offsets, order, self.collective, self.row_runs
        )
