"""XGBoost's containers of training data."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._config import n_threads
from ._data.batches import Batched, DataIter
from ._data.categories import Categories
from ._data.external import memory_for
from ._data.features import Binned, Features, InMemory, Rows
from ._data.fields import FeatureTypes, Fields
from ._data.row_info import RowInfo
from ._data.sparse_rules import widened, with_absent_missing
from ._errors import XGBoostError
from ._forest import Forest
from ._inputs import Schema, Table, count_categories, encode_array, read_table
from ._objectives import Targets
from ._params import PARAMETERS, read_params
from ._positional import allow_positional


class DMatrix(Fields):
    """Features, with their labels, weights and queries, for `train`, `cv` and `Booster`.

    `data` is an array, a frame, a sparse matrix, a `DataIter`, or a path that ends in
    `?format=libsvm` or `?format=csv`. It is copied, and binned when it is first trained on.
    The bins are kept for later calls.
    """

    _copies_features = True
    _takes_vectors = True
    _from_file = False
    _cache_prefix: bytes | None = None
    _session_type: Any = None  # for rows that are not in this process

    @allow_positional
    def __init__(
        self,
        data: Any,
        label: ArrayLike | None = None,
        *,
        weight: ArrayLike | None = None,
        base_margin: ArrayLike | None = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: FeatureTypes = None,
        nthread: int | None = None,
        group: ArrayLike | None = None,
        qid: ArrayLike | None = None,
        label_lower_bound: ArrayLike | None = None,
        label_upper_bound: ArrayLike | None = None,
        feature_weights: ArrayLike | None = None,
        enable_categorical: bool = True,
        data_split_mode: int = 0,
    ) -> None:
        if data_split_mode != 0:
            raise XGBoostError("data_split_mode must be 0: splitting by columns is not supported.")
        self.missing = np.nan if missing is None else missing
        self.nthread = nthread
        self.silent = silent
        self._features, own_fields = self._read(data)
        with self._memory():
            self._info = RowInfo(self.num_row(), self.num_col()).with_fields(own_fields, copy=False)
        self.set_info(
            label=label,
            weight=weight,
            base_margin=base_margin,
            group=group,
            qid=qid,
            label_lower_bound=label_lower_bound,
            label_upper_bound=label_upper_bound,
            feature_names=feature_names,
            feature_types=feature_types,
            feature_weights=feature_weights,
        )
        if not self._info.awaits_queries:
            _ = self._info.row_weights  # checks their number
        if not enable_categorical:
            refuse_categories(self._schema())

    def _read(self, data: Any) -> tuple[Features, dict[str, Any]]:
        if isinstance(data, DataIter):
            if data.cache_prefix is not None:
                self._cache_prefix = _cache_prefix_at(data.cache_prefix)
            batched = Batched(data, self.missing, self._cache_prefix)
            return batched, vars(batched).pop("fields")
        fields: dict[str, Any] = {}
        if isinstance(data, str | os.PathLike):
            from ._data.text_files import read_text_file

            data, fields = read_text_file(data)
            self._from_file = True
        table = read_table(data, self.missing, vector_is_column=self._takes_vectors)
        if not table.n_rows:
            raise XGBoostError("X has 0 rows, but at least one is needed.")
        shared = self._from_file or not self._copies_features
        return InMemory(table if shared else table.copy()), fields

    def _memory(self) -> AbstractContextManager[None]:
        """A block for making arrays with a value for each of these rows."""
        return memory_for(self._cache_prefix)

    def _max_bin(self, asked: int | None) -> int:
        """The number of bins to train with, given the parameter."""
        return asked or int(PARAMETERS["max_bin"].default)

    def _bin(
        self, schema: Schema, max_bin: int, threads: int, features: Features | None = None
    ) -> Binned:
        features = features or self._features
        with self._memory():
            return features.bin_for_training(schema, max_bin, self._info.row_weights, threads)

    def _targets(self) -> Targets:
        features, targets = self._features, self._info.targets
        if features.collective is None:
            return targets
        return replace(targets, collective=features.collective, row_runs=features.row_runs)

    def _features_for(self, forest: Forest, for_bins: bool = False) -> Features:
        """The features as this forest is to see them. Only sparse ones can differ."""
        features = self._features
        if not isinstance(features, InMemory) or not features.table.is_sparse:
            return features
        table = features.table
        if self._from_file and table.n_columns < forest.n_features:
            table = widened(table, forest.n_features)
        if for_bins and forest.absent_is_missing:
            table = with_absent_missing(table)
        return features if table is features.table else InMemory(table)

    def _with(self, features: Features, info: RowInfo) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _features=features, _info=info)
        return other

    def _subset(self, rows: Rows) -> Self:
        """Some of the rows. They share this matrix's bins, and no feature is copied."""
        features = self._features.subset(rows, self._info.row_weights)
        return self._with(features, self._info.take(rows))

    def _positions(self, rindex: ArrayLike) -> Rows:
        try:
            rows: Rows = np.arange(self.num_row())[np.asarray(rindex)]
        except IndexError as error:
            raise XGBoostError(f"The rows to take are not valid: {error}.") from None
        if rows.ndim != 1 or not len(rows):
            raise XGBoostError("The rows to take must be a list of one position or more.")
        return rows

    def slice(self, rindex: ArrayLike, allow_groups: bool = False) -> Self:
        """The rows at these positions. With `allow_groups`, each stays in its query."""
        if self._info.queries is not None and not allow_groups:
            raise XGBoostError("The data has query groups. To slice it, pass allow_groups=True.")
        rows = self._positions(rindex)
        if not isinstance(self._features, InMemory):
            return self._subset(rows)
        return self._with(InMemory(self._features.table.take(rows)), self._info.take(rows))

    def num_nonmissing(self) -> int:
        """The number of entries in `get_data()`."""
        return int(self.get_data().nnz)

    def get_data(self) -> Any:
        """The features as the trees see them, in a CSR matrix without the missing values."""
        from scipy import sparse

        schema = self._schema()

        def present(table: Table, _: None) -> Any:
            values = encode_array(table, schema)
            if sparse.issparse(values):
                cells = values.tocoo()
                entries, rows, columns = cells.data, cells.row, cells.col
            else:
                entries, (rows, columns) = values.ravel(), np.indices(values.shape).reshape(2, -1)
            kept = ~np.isnan(entries)
            return sparse.csr_matrix((entries[kept], (rows[kept], columns[kept])), values.shape)

        return self._features.map_rows(present, join=sparse.vstack)

    def get_quantile_cut(self) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
        """Offsets by column into the bins' edges, from -inf to inf, or into the category codes."""
        binned = self._features.latest_bins() or self._bin(
            self._schema(), self._max_bin(None), n_threads(self.nthread)
        )
        counts = count_categories(binned.schema, self._features.tables()) or (0,) * self.num_col()
        edges = [
            np.arange(count) if count else np.r_[-np.inf, binned.cuts.thresholds(column), np.inf]
            for column, count in enumerate(counts)
        ]
        offsets = np.cumsum([0, *map(len, edges)], dtype=np.uint64)
        return offsets, np.concatenate(edges, dtype=np.float64)

    def get_categories(self, export_to_arrow: bool = False) -> Categories:
        """Each categorical column's values."""
        return Categories(self._schema(), export_to_arrow)

    def save_binary(self, fname: str | os.PathLike[str], silent: bool = True) -> None:
        """Not supported."""
        raise NotImplementedError(
            "save_binary is not supported. Keep the table in a format such as Parquet or .npy."
        )


class BorrowedDMatrix(DMatrix):
    """A DMatrix that lives only as long as an estimator's call, and so needs no copy."""

    _copies_features = False
    _copies_fields = False
    _takes_vectors = False


class QuantileDMatrix(DMatrix):
    """A DMatrix that is binned at once, and makes no copy of the features.

    It refers to `data` in order to predict, so leave `data` as it is. With `ref`, it takes that
    matrix's bins. The other arguments are those of `DMatrix`.
    """

    _copies_features = False
    _reference: Binned | None = None

    def __init__(
        self,
        data: Any,
        label: ArrayLike | None = None,
        *,
        max_bin: int | None = None,
        ref: DMatrix | None = None,
        **arguments: Any,
    ) -> None:
        if isinstance(data, DataIter) and data.cache_prefix is not None and not self._cache_prefix:
            raise XGBoostError(
                "QuantileDMatrix keeps its bins in memory. Remove the cache_prefix, or use "
                "ExtMemQuantileDMatrix."
            )
        super().__init__(data, label, **arguments)
        self.max_bin: int | None = read_params({"max_bin": max_bin}).get("max_bin")
        threads = n_threads(self.nthread)
        if ref is None:
            if not self._info.awaits_queries:
                self._bin(self._schema(), self._max_bin(None), threads)
            return
        if not isinstance(ref, DMatrix):
            raise TypeError(f"ref must be a DMatrix, but it is a {type(ref).__name__}.")
        self._refer_to(ref, threads)

    def _refer_to(self, ref: DMatrix, threads: int) -> None:
        self.max_bin = ref._max_bin(self.max_bin)
        self._reference = ref._bin(ref._schema(), self.max_bin, threads)
        with self._memory():
            self._features.bin_for_scoring(self._reference, threads)

    def _schema(self) -> Schema:
        return self._reference.schema if self._reference else super()._schema()

    def _max_bin(self, asked: int | None) -> int:
        if asked and self.max_bin and asked != self.max_bin:
            raise XGBoostError(
                f"Inconsistent `max_bin`: the QuantileDMatrix has {self.max_bin}, not {asked}."
            )
        return super()._max_bin(asked or self.max_bin)

    def _bin(
        self, schema: Schema, max_bin: int, threads: int, features: Features | None = None
    ) -> Binned:
        reference = self._reference
        if reference and reference.max_bin == max_bin and reference.schema == schema:
            return self._features.bin_for_scoring(reference, threads)
        return super()._bin(schema, max_bin, threads, features)


class ExtMemQuantileDMatrix(QuantileDMatrix):
    """A QuantileDMatrix of a `DataIter`, for tables whose bins don't fit in memory.

    The bins, the labels and what training keeps for each row are mapped from files at the
    iterator's `cache_prefix`, or else in the temporary folder. The files have no names, so none
    outlives the process. The model is the one that the whole table would give.
    """

    def __init__(self, data: DataIter, **arguments: Any) -> None:
        if not isinstance(data, DataIter):
            raise TypeError(f"data must be a DataIter, but it is a {type(data).__name__}.")
        prefix = data.cache_prefix
        prefix = os.path.join(tempfile.gettempdir(), "hornbeam") if prefix is None else prefix
        self._cache_prefix = _cache_prefix_at(prefix)
        super().__init__(data, **arguments)


def _cache_prefix_at(prefix: str) -> bytes:
    """Checked now, and not when the first large array needs it."""
    folder, name = os.path.split(prefix)
    folder = os.path.abspath(folder)
    tempfile.TemporaryFile(prefix=name, dir=folder).close()
    return os.fsencode(os.path.join(folder, name))


def refuse_categories(schema: Schema) -> None:
    """For `enable_categorical=False`."""
    for column, encoding in schema.encodings.items():
        if encoding.kind == "category":
            raise XGBoostError(
                f"Column {schema.name(column)!r} is categorical, but `enable_categorical` is False."
            )
