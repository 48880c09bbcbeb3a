"""The graph's inputs, and their encoding into the float64 matrix that the trees compare."""

from typing import Any

import numpy as np

from hornbeam._forest import NO_CHILD
from hornbeam._inputs import Encoding
from hornbeam._model import Model
from hornbeam.formats.onnx.graph import ML_DOMAIN, Graph

_FLOAT32_INTEGERS = 2**24  # float32 holds every integer up to here


def holds_text(encoding: Encoding) -> bool:
    return encoding.kind == "category" and isinstance((encoding.categories or (0,))[0], str)


def needs_float64(model: Model) -> bool:
    """Whether some column holds times or large numbers that float32 would run together."""
    for encoding in model.schema.encodings.values():
        if encoding.origin or encoding.kind in ("datetime", "zoned_datetime", "duration"):
            return True
        levels = np.array(() if holds_text(encoding) else encoding.categories or (), np.float64)
        if np.any(_to_float32(levels) != levels):
            return True
    thresholds = model.forest.threshold[model.forest.left != NO_CHILD]
    large = thresholds[np.abs(thresholds) > _FLOAT32_INTEGERS]
    return bool(np.any(_to_float32(large) != large))


def _to_float32(values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float32)


def read_columns(graph: Graph, model: Model, dtype: np.dtype[Any]) -> str:
    """One input for each column, under its name."""
    schema = model.schema
    encodings = [schema.encoding(column) for column in range(schema.n_features)]
    inputs = [
        graph.input(schema.name(column) or f"f{column}", object if holds_text(e) else dtype, [])
        for column, e in enumerate(encodings)
    ]
    columns = []
    for values, encoding in zip(inputs, encodings, strict=True):
        if holds_text(encoding):
            values = _look_up(graph, values, encoding.categories, dtype)
        else:
            values = _encode(graph, _read_numbers(graph, model, values, dtype), encoding, dtype)
        columns.append(graph("Unsqueeze", values, [1]))
    return graph("Concat", *columns, axis=1)


def read_matrix(graph: Graph, model: Model, dtype: np.dtype[Any]) -> str:
    """One input "X", in which a column of text is given by its codes."""
    schema = model.schema
    matrix = _read_numbers(graph, model, graph.input("X", dtype, [schema.n_features]), dtype)
    parts, start = [], 0
    for column, encoding in sorted(schema.encodings.items()):
        if encoding.kind == "category" and (schema.arrays_hold_codes or holds_text(encoding)):
            codes = None if schema.arrays_hold_codes else tuple(range(encoding.n_categories))
            encoding = Encoding("code", codes)
        if start < column:
            parts.append(graph("Slice", matrix, [start], [column], [1]))
        values = graph("Slice", matrix, [column], [start := column + 1], [1])
        parts.append(_encode(graph, values, encoding, dtype))
    if not parts:
        return matrix
    if start < schema.n_features:
        parts.append(graph("Slice", matrix, [start], [schema.n_features], [1]))
    return graph("Concat", *parts, axis=1)


def _read_numbers(graph: Graph, model: Model, values: str, dtype: np.dtype[Any]) -> str:
    missing = model.params.get("missing")
    if missing is not None and not np.isnan(missing):
        is_missing = graph("Equal", values, dtype.type(missing))
        values = graph("Where", is_missing, dtype.type(np.nan), values)
    if model.forest.float32_inputs:
        values = graph.cast(values, np.float32)
    return graph.cast(values, np.float64)


def _encode(graph: Graph, values: str, encoding: Encoding, dtype: np.dtype[Any]) -> str:
    if encoding.kind == "category":
        return _look_up(graph, values, encoding.categories, dtype)
    if encoding.kind == "code" and encoding.categories is not None:
        return _look_up(graph, values, encoding.categories, dtype, codes=encoding.categories)
    if encoding.kind == "code":
        return graph("Where", graph("Less", values, 0.0), np.nan, graph("Floor", values))
    return graph("Sub", values, float(encoding.origin)) if encoding.origin else values


def _look_up(
    graph: Graph, values: str, levels: Any, dtype: np.dtype[Any], codes: Any = None
) -> str:
    """Each value's code, or NaN for one that training didn't see."""
    is_text = bool(levels) and isinstance(levels[0], str)
    keys = np.array(levels, object) if is_text else np.array(levels, dtype).astype(np.float64)
    return graph(
        "LabelEncoder",
        values,
        domain=ML_DOMAIN,
        keys_tensor=graph.tensor(keys),
        values_tensor=graph.tensor(np.array(codes or range(len(keys)), np.float64)),
        default_tensor=graph.tensor([np.nan]),
    )
