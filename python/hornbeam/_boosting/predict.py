"""`Booster.predict` and `inplace_predict`: XGBoost's kinds of prediction, in XGBoost's shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core, _predict
from hornbeam._errors import XGBoostError
from hornbeam._inputs import encode_features, read_table
from hornbeam._model import Model
from hornbeam.dmatrix import DMatrix

from .margins import predict_on


def leaves(model: Model, data: DMatrix, strict_shape: bool, **arguments: Any) -> NDArray[Any]:
    """Of shape (rows, trees) or, strictly, (rows, rounds, outputs, parallel trees)."""
    nodes = predict_on(
        _predict.predict_leaves, model, data, use_base_margin=False, as_floats=True, **arguments
    )
    if not strict_shape:
        return nodes[:, 0] if nodes.shape[1] == 1 else nodes
    forest = model.forest
    first, end = _predict.range_of(model, arguments["rounds"])
    sizes = set(np.diff(forest.round_offsets[first : end + 1]).tolist()) or {0}
    if forest.leaf_size > 1 or len(sizes) > 1:
        raise XGBoostError(
            "strict_shape has no layout for vector leaf trees, or for rounds of different sizes."
        )
    outputs = forest.tree_output[forest.round_offsets[first] : forest.round_offsets[end]]
    rounds = np.repeat(np.arange(end - first), max(sizes))
    shape = (len(nodes), end - first, forest.n_outputs, max(sizes) // forest.n_outputs)
    return nodes[:, np.lexsort((outputs, rounds))].reshape(shape)


def shap(
    model: Model,
    data: DMatrix,
    pairs: bool,
    approximate: bool,
    strict_shape: bool,
    **arguments: Any,
) -> NDArray[Any]:
    """Of shape (rows, [outputs,] columns + 1), with one more axis of that length for `pairs`."""
    from hornbeam import _contributions

    if pairs:
        values = predict_on(_contributions.interactions, model, data, **arguments)
    else:
        values = predict_on(
            _contributions.contributions, model, data, approximate=approximate, **arguments
        )
    return values if strict_shape or values.shape[1] > 1 else values[:, 0]


def read_rows(data: Any, model: Model, missing: float, by_name: bool) -> _core.data.Matrix:
    """For `inplace_predict`, where a vector is one row unless the model has one column."""
    if isinstance(data, DMatrix):
        raise TypeError("inplace_predict takes the table itself. For a DMatrix, use predict.")
    one_column = model.schema.n_features == 1
    if isinstance(data, np.ndarray) and data.ndim == 1 and not (one_column or data.dtype.names):
        data = data[None]
    table = read_table(data, missing, vector_is_column=one_column)
    return encode_features(table, model.schema, validate_features=by_name)
