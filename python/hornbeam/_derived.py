"""Columns that a model computes from the user's, and that follow them in its trees' numbering."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._inputs import Schema


@dataclass(frozen=True, eq=False)
class Derivation:
    """One step, whose kinds `cpp/data/derived.h` lists. `sources` are the user's columns.

    A lookup adds a column for each of `table`'s, and `labels` says what they hold. Any other
    step adds one column.
    """

    kind: str
    sources: tuple[int, ...]
    constant: float = 0.0
    levels: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))
    table: NDArray[np.float32] = field(default_factory=lambda: np.empty((0, 1), np.float32))
    labels: tuple[str, ...] = ()

    def names(self, schema: Schema) -> list[str]:
        """A formula for each column that it adds."""
        names = [schema.name(column) for column in self.sources]
        if self.kind == "ratio":
            return [" / ".join(names)]
        if self.kind == "sum":
            factor = "" if abs(self.constant) == 1 else f"{abs(self.constant):.3g} * "
            return [f" {'+' if self.constant > 0 else '-'} {factor}".join(names)]
        return [f"{label}({', '.join(names)})" for label in self.labels or (self.kind,)]


@dataclass(frozen=True, eq=False)
class Derived:
    """All of a model's steps, in the order of their columns."""

    n_inputs: int
    steps: Sequence[Derivation]

    @cached_property
    def engine(self) -> _core.derived.Deriver:
        """The steps, checked and ready to run."""
        engine = _core.derived.Deriver(self.n_inputs)
        for step in self.steps:
            kind = getattr(_core.derived.Kind, step.kind)
            engine.add(kind, step.sources, step.constant, step.levels, step.table)
        return engine

    @cached_property
    def sources(self) -> list[tuple[int, ...]]:
        """For each derived column, the user's columns that it comes from."""
        return [step.sources for step in self.steps for _ in range(step.table.shape[1])]

    def credit(self, values: NDArray[np.float64], axis: int = -1) -> NDArray[np.float64]:
        """Shares each derived column's entries on `axis` equally among its sources.

        Entries after the derived columns, such as a bias, are kept.
        """
        given = np.moveaxis(values, axis, 0)
        end = self.n_inputs + len(self.sources)
        credited = np.concatenate([given[: self.n_inputs], given[end:]])
        for entries, sources in zip(given[self.n_inputs : end], self.sources, strict=True):
            for column in sources:
                credited[column] += entries / len(sources)
        return np.moveaxis(credited, 0, axis)

    def widen(self, schema: Schema) -> Schema:
        """The schema of the columns that the trees see."""
        names = [schema.name(column) for column in range(schema.n_features)]
        names += [name for step in self.steps for name in step.names(schema)]
        return Schema(len(names), tuple(names), schema.encodings)

    def to_record(self) -> list[dict[str, Any]]:
        """Plain values and arrays, for a file."""
        return [dataclasses.asdict(step) for step in self.steps]

    @classmethod
    def from_record(cls, n_inputs: int, record: Any) -> Derived:
        """The inverse of `to_record`. It trusts nothing in `record`."""
        derived = cls(n_inputs, [Derivation(**step) for step in record])
        for step in derived.steps:
            named = len(step.labels) == (step.table.shape[1] if step.kind == "lookup" else 0)
            if not (named and all(type(c) is int and 0 <= c < n_inputs for c in step.sources)):
                raise ValueError("a derived column is not fully described")
        _ = derived.engine
        return derived
