"""Export to ONNX. `docs/export.md` describes the graph's inputs and outputs."""

import json
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hornbeam._errors import XGBoostError
from hornbeam._model import Model
from hornbeam._objectives import Link, make_loss
from hornbeam.formats.onnx import features, trees
from hornbeam.formats.onnx.graph import Graph

_CHAIN_GAP = 1e-6


def to_onnx(model: Model, *, dtype: DTypeLike | None = None, by_column: bool | None = None) -> Any:
    """An `onnx.ModelProto`. `hornbeam.to_onnx` describes the options."""
    model = model.replace(forest=model.forest.slice_rounds(0, model.n_best_rounds))
    if dtype is None:
        dtype = np.float64 if features.needs_float64(model) else np.float32
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise XGBoostError(f"dtype must be float32 or float64, not {np.dtype(dtype)}.")
    text_categories = {
        model.schema.name(column): encoding.categories
        for column, encoding in model.schema.encodings.items()
        if features.holds_text(encoding)
    }
    if by_column is None:
        by_column = bool(text_categories)

    graph = Graph()
    read = features.read_columns if by_column else features.read_matrix
    margins = trees.margins(graph, model.forest, read(graph, model, np.dtype(dtype)))
    if model.margin_scale != 1:
        margins = graph("Mul", margins, float(model.margin_scale))
    link, n_outputs = (
        make_loss(model.objective, model.objective_params).link,
        model.forest.n_outputs,
    )
    if model.classes is not None:
        link = Link.logistic if model.objective == "binary:logitraw" else link
        _add_classes(graph, link, margins, n_outputs, model.classes)
    else:
        shape = [] if n_outputs == 1 or link == Link.argmax else [n_outputs]
        graph.output("prediction", _apply(graph, link, margins, n_outputs), np.float64, shape)
    return graph.model({"categories": json.dumps(text_categories)} if text_categories else {})


def _apply(graph: Graph, link: Link, margins: str, n_outputs: int) -> str:
    match link:
        case Link.logistic:
            return graph("Reciprocal", graph("Add", graph("Exp", graph("Neg", margins)), 1.0))
        case Link.exp:
            return graph("Exp", margins)
        case Link.step:
            return graph.cast(graph("Greater", margins, 0.0), np.float64)
        case Link.softmax:
            return graph("Softmax", margins, axis=1)
        case Link.argmax:
            return graph.cast(graph("ArgMax", margins, axis=1), np.float64)
        case Link.sorted if n_outputs > 1:
            return graph.results(2, "TopK", margins, [n_outputs], largest=0)[0]
        case Link.chained if n_outputs > 1:
            tail = graph("Exp", graph("Neg", graph("Abs", margins)))
            softplus = graph(
                "Add", graph("Max", margins, 0.0), graph("Log", graph("Add", tail, 1.0))
            )
            gaps = graph("Add", softplus, _CHAIN_GAP)
            steps = graph("Where", np.arange(n_outputs) == 0, margins, gaps)
            return graph("CumSum", steps, np.int64(1))
    return margins


def _add_classes(
    graph: Graph, link: Link, margins: str, n_outputs: int, classes: NDArray[Any]
) -> None:
    values = _apply(graph, Link.softmax if link == Link.argmax else link, margins, n_outputs)
    label_shape, n_columns = [], len(classes)
    if len(classes) == 1:
        index = graph("ArgMax", graph("Slice", margins, [0], [1], [1]), axis=1)
        values = graph("Add", graph.cast(index, np.float64), 1.0)
    elif n_outputs > 1 and link not in (Link.logistic, Link.step):
        index = graph("ArgMax", margins, axis=1)
    else:
        index = graph.cast(graph("Greater", margins, 0.0), np.int64)
        if n_outputs == 1:
            values = graph("Concat", graph("Sub", 1.0, values), values, axis=1)
        else:  # several labels a row, each with a probability of its own
            label_shape, n_columns = [n_outputs], n_outputs
    labels = _as_tensor_labels(classes)
    graph.output("label", graph("Gather", labels, index), labels.dtype, label_shape)
    graph.output("probabilities", values, np.float64, [n_columns])


def _as_tensor_labels(classes: NDArray[Any]) -> NDArray[Any]:
    """Numbers and booleans stay what they are. Any other label becomes its text."""
    labels = np.array(classes.tolist()) if classes.dtype == object else classes
    if labels.ndim == 1 and labels.dtype.kind in "biuf":
        return labels
    return np.array([str(label) for label in classes], object)
