"""Training data that stays on the workers."""

import copy
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn, Self

from distributed import Client, get_client

from hornbeam._data.row_info import RowInfo
from hornbeam._errors import XGBoostError
from hornbeam._params import read_params
from hornbeam._positional import allow_positional
from hornbeam.dmatrix import DMatrix

from ._partitions import (
    blocks_of,
    known_sizes,
    n_rows_of,
    partitions_of,
    pieces_of,
    row_shape,
)
from ._results import gather
from ._session import ClusterSession
from ._share import Layout


def read_client(client: Any) -> Any:
    """The given client, or else the current one."""
    client = get_client() if client is None else client
    if not isinstance(client, Client):
        raise TypeError(f"client must be a distributed.Client, but is a {type(client).__name__}.")
    if client.asynchronous:
        raise XGBoostError("hornbeam.dask needs a Client that is not asynchronous.")
    return client


class DaskDMatrix(DMatrix):
    """Dask arrays or frames of features and fields, kept in the workers' memory while it lives.

    The arguments are those of `DMatrix`, with a value for each row and with `qid` for queries.
    Getters such as `get_label` fetch a whole field. The features never leave the cluster.
    """

    _session_type = ClusterSession
    _ref: DaskDMatrix | None = None
    _companions: Sequence[DaskDMatrix] = ()

    @allow_positional
    def __init__(
        self,
        client: Any,
        data: Any,
        label: Any = None,
        *,
        weight: Any = None,
        base_margin: Any = None,
        missing: float | None = None,
        silent: bool = False,
        feature_names: Sequence[str] | None = None,
        feature_types: Sequence[str] | None = None,
        group: Any = None,
        qid: Any = None,
        label_lower_bound: Any = None,
        label_upper_bound: Any = None,
        feature_weights: Any = None,
        enable_categorical: bool = True,
    ) -> None:
        if group is not None:
            raise NotImplementedError("On a cluster, give each row's query as `qid`, not `group`.")
        self._client = client = read_client(client)
        given = {
            "label": label,
            "weight": weight,
            "base_margin": base_margin,
            "qid": qid,
            "label_lower_bound": label_lower_bound,
            "label_upper_bound": label_upper_bound,
        }
        fields = {name: values for name, values in given.items() if values is not None}
        blocks = blocks_of({"data": data, **fields})
        shapes = {name: row_shape(values) for name, values in fields.items()}
        n_columns = (*row_shape(data), 1)[0]
        self._layout = Layout(
            n_columns, shapes, missing, feature_names, feature_types, enable_categorical, None
        )
        self.set_info(feature_weights=feature_weights)
        self.silent = silent

        computed = iter(client.compute([block for each in blocks.values() for block in each]))
        self._futures = {name: [next(computed) for _ in each] for name, each in blocks.items()}
        smallest = self._futures[next(iter(fields), "data")]
        self._sizes = known_sizes(data) or gather(client, client.map(n_rows_of, smallest))
        if not self.num_row():
            raise XGBoostError("X has 0 rows, but at least one is needed.")
        self._pieces = pieces_of(self._futures, self._sizes)
        self._partitions = partitions_of(client, self._pieces)
        self._sessions: weakref.WeakSet[ClusterSession] = weakref.WeakSet()

    def num_row(self) -> int:
        """The number of rows on all the workers."""
        return sum(self._sizes)

    def num_col(self) -> int:
        """The number of columns."""
        return self._layout.n_columns

    def set_info(self, *, feature_weights: Any = None, **fields: Any) -> None:
        """Only `feature_weights` can change."""
        self._set_fields({name: values for name, values in fields.items() if values is not None})
        if feature_weights is not None:
            info = RowInfo(0, self.num_col()).with_fields(
                {"feature_weights": feature_weights}, True
            )
            self._layout = replace(self._layout, feature_weights=info.feature_weights)
            vars(self).pop("_info", None)

    def _set_fields(self, fields: dict[str, Any]) -> None:
        for name in fields:
            raise XGBoostError(f"A DaskDMatrix takes {name} only when it is made.")

    @cached_property
    def _info(self) -> RowInfo:  # type: ignore[override]
        fields = [{k: v for k, v in piece.items() if k != "data"} for piece in self._pieces]
        return self._layout.row_info(gather(self._client, fields))

    @property
    def _features(self) -> NoReturn:  # type: ignore[override]
        raise XGBoostError(
            "A DaskDMatrix's features stay on the cluster. Use the functions of hornbeam.dask."
        )

    @contextmanager
    def _for_training(self, companions: Sequence[DaskDMatrix]) -> Iterator[Self]:
        """A copy whose sessions take in `companions` from the start, and end with the block."""
        own = copy.copy(self)
        own._companions, own._sessions = companions, weakref.WeakSet()
        try:
            yield own
        finally:
            for session in own._sessions:
                session.close()


class DaskQuantileDMatrix(DaskDMatrix):
    """A DaskDMatrix with a fixed `max_bin`. With `ref`, it takes that matrix's bins."""

    def __init__(
        self,
        client: Any,
        data: Any,
        label: Any = None,
        *,
        max_bin: int | None = None,
        ref: DaskDMatrix | None = None,
        **arguments: Any,
    ) -> None:
        if ref is not None and not isinstance(ref, DaskDMatrix):
            raise TypeError(f"ref must be a DaskDMatrix, but it is a {type(ref).__name__}.")
        self.max_bin = read_params({"max_bin": max_bin}).get("max_bin")
        super().__init__(client, data, label, **arguments)
        self._layout = replace(self._layout, max_bin=self.max_bin)
        self._ref = ref and (ref._ref or ref)
