"""Lazy predictions, a partition at a time."""

import copy
import functools
import math
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import dask
import dask.array
import numpy as np
from distributed import get_worker
from numpy.typing import NDArray

from hornbeam._config import config_context
from hornbeam._inputs import read_table
from hornbeam._positional import allow_positional
from hornbeam.booster import Booster
from hornbeam.dmatrix import BorrowedDMatrix

from ._matrix import DaskDMatrix, read_client
from ._partitions import blocks_of, check_collection, is_array, known_sizes

# From a block of rows, with `base_margin` as a keyword.
Predict = Callable[..., NDArray[Any]]


class BlockPredictor:
    """A model's method, and the shape and type of what it gives."""

    def __init__(self, predict: Predict, n_features: int) -> None:
        self._predict = predict
        self.empty = predict(np.full((1, n_features), np.nan), base_margin=None)[:0]

    def __call__(self, block: Any, base_margin: Any) -> NDArray[Any]:
        if not block.shape[0]:
            return self.empty
        # A worker already runs a task on each of its threads.
        with config_context(**({"nthread": 1} if _on_a_worker() else {})):
            return self._predict(block, base_margin=base_margin)

    def in_graph(self) -> Any:
        """One copy for all the tasks, which Dask can send again if a worker is lost."""
        return dask.delayed(self, name=f"hornbeam-model-{uuid.uuid4().hex}", traverse=False)

    def on_blocks(self, blocks: dict[str, Any], sizes: Sequence[float] | None) -> Any:
        """A Dask array, from delayed blocks or futures."""
        data, own = blocks["data"], self.in_graph()
        parts = zip(
            data,
            blocks.get("base_margin", [None] * len(data)),
            sizes or [math.nan] * len(data),
            strict=True,
        )
        return dask.array.concatenate(
            [
                dask.array.from_delayed(
                    dask.delayed(_on_block)(block, own, margin),
                    (size, *self.empty.shape[1:]),
                    meta=self.empty,
                )
                for block, margin, size in parts
            ]
        )

    def on_collection(self, data: Any, base_margin: Any, widest_frame: int = 2) -> Any:
        """A frame gives a frame or series with its index, up to `widest_frame` dimensions."""
        check_collection(data, "data")
        if is_array(data):
            given = {"data": data} | ({} if base_margin is None else {"base_margin": base_margin})
            return self.on_blocks(blocks_of(given), known_sizes(data))
        if is_array(base_margin):
            base_margin = base_margin.to_dask_dataframe(index=data.index)
        elif base_margin is not None:
            check_collection(base_margin, "base_margin")
        function = _on_frame if self.empty.ndim <= widest_frame else _on_block
        meta = function(data._meta, self, None)
        return data.map_partitions(function, self.in_graph(), base_margin, meta=meta)


def _on_a_worker() -> bool:
    try:
        return bool(get_worker())
    except ValueError:
        return False


def _on_block(block: Any, predictor: BlockPredictor, base_margin: Any) -> NDArray[Any]:
    return predictor(block, base_margin)


def _on_frame(frame: Any, predictor: BlockPredictor, base_margin: Any) -> Any:
    import pandas

    values = predictor(frame, base_margin)
    return (pandas.Series if values.ndim == 1 else pandas.DataFrame)(values, index=frame.index)


def _booster_of(model: Any) -> Booster:
    model = model.result() if hasattr(model, "result") else model
    booster = model.get("booster") if isinstance(model, dict) else model
    if not isinstance(booster, Booster):
        raise TypeError(
            f"model must be a Booster or the result of train, but it is a {type(model).__name__}."
        )
    return copy.copy(booster)


def _through_matrix(
    booster: Booster, read: Callable[[Any], Any], block: Any, base_margin: Any, **how: Any
) -> NDArray[Any]:
    return booster.predict(BorrowedDMatrix(read(block), base_margin=base_margin), **how)


@allow_positional
def predict(
    client: Any,
    model: Any,
    data: Any,
    *,
    output_margin: bool = False,
    missing: float = np.nan,
    pred_leaf: bool = False,
    pred_contribs: bool = False,
    approx_contribs: bool = False,
    pred_interactions: bool = False,
    validate_features: bool = True,
    iteration_range: tuple[int, int] = (0, 0),
    strict_shape: bool = False,
) -> Any:
    """As `Booster.predict`, on a DaskDMatrix, array or frame. Nothing runs until it is computed.

    `model` is a Booster, its future, or the result of `train`. A frame gives a series or a frame
    where the result fits one. Anything else gives an array.
    """
    read_client(client)
    booster = _booster_of(model)
    read = functools.partial(read_table, missing=missing, vector_is_column=True)
    function = functools.partial(
        _through_matrix,
        booster,
        data._layout.read if isinstance(data, DaskDMatrix) else read,
        output_margin=output_margin,
        pred_leaf=pred_leaf,
        pred_contribs=pred_contribs,
        approx_contribs=approx_contribs,
        pred_interactions=pred_interactions,
        validate_features=validate_features,
        iteration_range=iteration_range,
        strict_shape=strict_shape,
    )
    predictor = BlockPredictor(function, booster.num_features())
    if isinstance(data, DaskDMatrix):
        return predictor.on_blocks(data._futures, data._sizes)
    return predictor.on_collection(data, None)


@allow_positional
def inplace_predict(
    client: Any,
    model: Any,
    data: Any,
    *,
    iteration_range: tuple[int, int] = (0, 0),
    predict_type: str = "value",
    missing: float = np.nan,
    validate_features: bool = True,
    base_margin: Any = None,
    strict_shape: bool = False,
) -> Any:
    """As `Booster.inplace_predict`, on a Dask array or frame. The rest is as in `predict`."""
    read_client(client)
    booster = _booster_of(model)
    function = functools.partial(
        booster.inplace_predict,
        iteration_range=iteration_range,
        predict_type=predict_type,
        missing=missing,
        validate_features=validate_features,
        strict_shape=strict_shape,
    )
    return BlockPredictor(function, booster.num_features()).on_collection(data, base_margin)
