"""Features that arrive in batches, and are read again whenever they are needed."""

import copy
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._errors import XGBoostError
from hornbeam._inputs import (
    Schema,
    Table,
    as_array,
    learn_schema,
    read_table,
    read_weights,
    survey_features,
)

from .external import Spool, in_memory
from .features import Features, Names, Weights
from .row_info import FIELDS


class DataIter(ABC):
    """The base of a source of batches for `QuantileDMatrix`, which never holds the raw table.

    It is read several times, also to predict, and must give the same rows each time.
    A batch is released as soon as it has been read. `cache_prefix` is how the paths of the files
    of `ExtMemQuantileDMatrix` start. The other arguments concern only XGBoost's GPU code.
    """

    cache_prefix: str | None = None

    def __init__(
        self,
        cache_prefix: str | None = None,
        release_data: bool = True,
        *,
        on_host: bool = True,
        min_cache_page_bytes: int | None = None,
    ) -> None:
        self.cache_prefix = cache_prefix
        self.release_data = release_data
        self.on_host = on_host
        self.min_cache_page_bytes = min_cache_page_bytes

    @abstractmethod
    def reset(self) -> None:
        """Goes back to the first batch."""

    @abstractmethod
    def next(self, input_data: Callable[..., None]) -> bool | int:
        """Calls `input_data(data=X, label=y, ...)` and returns True, or returns False at the end.

        The keywords are those of `DMatrix`.
        """


def _read_batches(source: DataIter) -> Iterator[dict[str, Any]]:
    given: list[dict[str, Any]] = []

    def input_data(*unnamed: Any, data: Any = None, **fields: Any) -> None:
        if unnamed or data is None:
            raise TypeError("Keyword arguments are required: input_data(data=X, label=y).")
        for name in fields.keys() - {*FIELDS, "feature_names", "feature_types"}:
            raise TypeError(f"input_data got an unexpected keyword argument {name!r}.")
        given.append({"data": data} | {k: v for k, v in fields.items() if v is not None})

    source.reset()
    while source.next(input_data):
        if len(given) != 1:
            raise XGBoostError("DataIter.next must call input_data once before it returns True.")
        yield given.pop()
    if given:
        raise XGBoostError("DataIter.next must return True after it calls input_data.")
    source.reset()


class Batched(Features):
    """A DataIter's rows. Reading them once fills `fields` with their labels, weights and so on."""

    def __init__(self, source: DataIter, missing: float | None, cache_prefix: bytes | None) -> None:
        self._source, self._missing = source, missing
        self._renaming: tuple[Names, Names] | None = None
        self._sizes: list[int] = []
        self.fields: dict[str, Any] = {}
        spools: dict[str, Spool] = defaultdict(lambda: Spool(cache_prefix))
        surveys = []
        for batch in _read_batches(source):
            table = self._table(batch)
            self._sizes.append(table.n_rows)
            if not table.n_rows:
                continue
            for name in batch.keys() & FIELDS:
                values = as_array(batch[name], name)
                if name == "feature_weights":
                    self.fields[name] = values.copy()
                else:
                    spools[name].add(values)
            weights = batch.get("weight") if not batch.keys() & {"qid", "group"} else None
            if weights is not None and np.any(weights):
                weights = read_weights(weights, table.n_rows, name="weight")
            surveys.append(survey_features(table, weights=weights))
            self.n_columns, self.names, self.types = table.n_columns, table.names, table.types
        if not surveys:
            raise XGBoostError("The DataIter gave no rows.")
        self.n_rows = sum(self._sizes)
        self._schema = learn_schema(surveys)
        for name, spool in spools.items():
            if spool.n_batches != len(surveys):
                raise XGBoostError(
                    f"Only {spool.n_batches} of the DataIter's {len(surveys)} batches have {name}."
                )
            self.fields[name] = spool.joined()

    def _table(self, batch: dict[str, Any]) -> Table:
        table = read_table(
            batch["data"],
            self._missing,
            feature_names=batch.get("feature_names"),
            feature_types=batch.get("feature_types"),
            vector_is_column=True,
        )
        return table if self._renaming is None else table.renamed(*self._renaming)

    def tables(self) -> Iterator[Table]:
        return in_memory(self._read_again())

    def _matrices(self, schema: Schema) -> Iterator[_core.data.Matrix]:
        return in_memory(super()._matrices(schema))

    def _read_again(self) -> Iterator[Table]:
        sizes = iter(self._sizes)
        for batch in _read_batches(self._source):
            table = self._table(batch)
            if table.n_rows != next(sizes, None):
                break
            if table.n_rows:
                yield table
        else:
            if next(sizes, None) is None:
                return
        raise XGBoostError("The DataIter gave other batches after reset than it did at first.")

    def learn_schema(self, weights: Weights) -> Schema:
        return self._schema

    def renamed(self, names: Names, types: Names) -> Features:
        other = copy.copy(self)
        other._renaming = (names, types)
        surveys = []
        for table in other.tables():
            surveys.append(survey_features(table))
            other.names, other.types = table.names, table.types
        other._schema = learn_schema(surveys)
        return other
