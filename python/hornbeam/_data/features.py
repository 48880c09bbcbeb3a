"""The sources of a DMatrix's features. Each keeps its latest bins, so they are made once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._inputs import Schema, Table, count_categories, encode_features, learn_features

Weights = NDArray[np.float64] | None
Names = Sequence[str] | None
Rows = NDArray[np.int64]
Join = Callable[[list[Any]], Any]
OnBatch = Callable[[Table, Any], Any]

EXACT = 0  # as max_bin: a bin for each distinct value


@dataclass(frozen=True, eq=False)
class Binned:
    """Binned rows, and what decided their bins."""

    dataset: _core.data.Dataset
    cuts: _core.data.Cuts
    schema: Schema
    max_bin: int
    weights: Weights = None

    def take(self, rows: Rows, n_threads: int) -> Binned:
        return Binned(self.dataset.take(rows, n_threads), self.cuts, self.schema, self.max_bin)


class _Again[Item]:
    """Makes a generator into something that the engine can iterate several times."""

    def __init__(self, start: Callable[[], Iterator[Item]]) -> None:
        self._start = start

    def __iter__(self) -> Iterator[Item]:
        return self._start()


class Features(ABC):
    """Rows of features, which never change. On a cluster they are one worker's share.

    Threads may train on them at once, so a method reads what is kept only once.
    """

    n_rows: int
    n_columns: int
    names: tuple[str, ...] | None
    types: tuple[str, ...] | None
    collective: _core.data.Collective | None = None
    row_runs: NDArray[np.uint64] | None = None

    _for_training: Binned | None = None
    _for_scoring: Binned | None = None

    def __getstate__(self) -> dict[str, Any]:
        """The engine's objects are left out, and made again when they are needed."""
        return vars(self) | dict.fromkeys(("_for_training", "_for_scoring", "_encoded"))

    @abstractmethod
    def tables(self) -> Iterable[Table]:
        """The raw rows, in batches and in the order in which they are stored."""

    @abstractmethod
    def learn_schema(self, weights: Weights) -> Schema:
        """How a new model would encode these columns."""

    @abstractmethod
    def renamed(self, names: Names, types: Names) -> Features:
        """The same rows under other column names and types."""

    def subset(self, rows: Rows, weights: Weights) -> Features:
        """Some of the rows, in the bins that all of them get under these weights."""
        return Subset(self, weights, rows)

    def latest_bins(self) -> Binned | None:
        """The bins that are kept, if any."""
        return self._for_training or self._for_scoring

    def map_rows(self, function: OnBatch, per_row: Any = None, join: Join = np.concatenate) -> Any:
        """A result for each row, from `function` of each batch and its part of `per_row`."""
        parts, start = [], 0
        for table in self.tables():
            end = start + table.n_rows
            parts.append(function(table, None if per_row is None else per_row[start:end]))
            start = end
        return parts[0] if len(parts) == 1 else join(parts)

    def _matrices(self, schema: Schema) -> Iterator[_core.data.Matrix]:
        return (encode_features(table, schema) for table in self.tables())

    def bin_for_training(
        self, schema: Schema, max_bin: int, weights: Weights, n_threads: int
    ) -> Binned:
        """The rows in bins of their own."""
        weights = None if max_bin == EXACT else weights
        kept = self._for_training
        if kept and kept.max_bin == max_bin and kept.weights is weights and kept.schema == schema:
            return kept
        self._for_training = kept = None  # frees the old bins before making the new
        batches = _Again(lambda: self._weighted(schema, weights))
        counts = self._count_categories(schema)
        cuts = _core.data.Cuts(batches, max_bin, counts, n_threads, self.collective)
        dataset = self._dataset(schema, cuts, n_threads)
        binned = self._for_training = Binned(dataset, cuts, schema, max_bin, weights)
        return binned

    def bin_for_scoring(self, training: Binned, n_threads: int) -> Binned:
        """The rows in bins that the splits grown on `training` never cut through."""
        if training.max_bin == EXACT:
            return self.bin_for_training(training.schema, EXACT, None, n_threads)
        for kept in (self._for_training, self._for_scoring):
            if kept and kept.cuts is training.cuts:
                return kept
        dataset = self._dataset(training.schema, training.cuts, n_threads)
        binned = Binned(dataset, training.cuts, training.schema, training.max_bin)
        self._for_scoring = binned
        return binned

    def _count_categories(self, schema: Schema) -> Sequence[int]:
        return count_categories(schema, self.tables())

    def _dataset(self, schema: Schema, cuts: _core.data.Cuts, n_threads: int) -> _core.data.Dataset:
        batches = _Again(lambda: self._matrices(schema))
        return _core.data.Dataset(batches, cuts, n_threads, self.collective)

    def _weighted(
        self, schema: Schema, weights: Weights
    ) -> Iterator[tuple[_core.data.Matrix, Weights]]:
        start = 0
        for matrix in self._matrices(schema):
            yield matrix, None if weights is None else weights[start : start + matrix.n_rows]
            start += matrix.n_rows


class InMemory(Features):
    """One table."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.n_rows, self.n_columns = table.n_rows, table.n_columns
        self.names, self.types = table.names, table.types
        self._learned: tuple[Weights, Schema] | None = None
        self._encoded: tuple[Schema, _core.data.Matrix] | None = None

    def tables(self) -> Iterable[Table]:
        return [self.table]

    def learn_schema(self, weights: Weights) -> Schema:
        if self._learned is None or self._learned[0] is not weights:
            matrix, schema = learn_features(self.table, weights=weights)
            self._learned, self._encoded = (weights, schema), (schema, matrix)
        return self._learned[1]

    def renamed(self, names: Names, types: Names) -> Features:
        return InMemory(self.table.renamed(names, types))

    def _matrices(self, schema: Schema) -> Iterator[_core.data.Matrix]:
        encoded = self._encoded
        if encoded is None or encoded[0] is not schema:
            encoded = self._encoded = (schema, encode_features(self.table, schema))
        return iter([encoded[1]])


class Subset(Features):
    """Some of `whole`'s rows, in `whole`'s bins. Folds share one binning this way."""

    def __init__(self, whole: Features, weights: Weights, rows: Rows) -> None:
        self._whole, self._weights, self._rows = whole, weights, rows
        self.n_rows, self.n_columns = len(rows), whole.n_columns
        self.names, self.types = whole.names, whole.types

    def tables(self) -> Iterable[Table]:
        rows, start = np.sort(self._rows), 0
        for table in self._whole.tables():
            low, high = np.searchsorted(rows, [start, start + table.n_rows])
            if high > low:
                yield table.take(rows[low:high] - start)
            start += table.n_rows

    def map_rows(self, function: OnBatch, per_row: Any = None, join: Join = np.concatenate) -> Any:
        order = np.argsort(self._rows, kind="stable")
        stored = super().map_rows(function, None if per_row is None else per_row[order], join)
        return stored[np.argsort(order)]

    def subset(self, rows: Rows, weights: Weights) -> Features:
        return Subset(self._whole, self._weights, self._rows[rows])

    def learn_schema(self, weights: Weights) -> Schema:
        return self._whole.learn_schema(self._weights)

    def renamed(self, names: Names, types: Names) -> Features:
        return Subset(self._whole.renamed(names, types), self._weights, self._rows)

    def bin_for_training(
        self, schema: Schema, max_bin: int, weights: Weights, n_threads: int
    ) -> Binned:
        whole = self._whole.bin_for_training(schema, max_bin, self._weights, n_threads)
        return self._take(whole, n_threads)

    def bin_for_scoring(self, training: Binned, n_threads: int) -> Binned:
        return self._take(self._whole.bin_for_scoring(training, n_threads), n_threads)

    def _take(self, whole: Binned, n_threads: int) -> Binned:
        kept = self._for_training
        if kept is None or kept.cuts is not whole.cuts:
            kept = self._for_training = whole.take(self._rows, n_threads)
        return kept
