"""A model's output on a DMatrix, and the scores of that output."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core, _predict
from hornbeam._data.external import memory_for
from hornbeam._inputs import Table, encode_features, read_margins
from hornbeam._model import Model
from hornbeam._objectives import Loss, make_metric
from hornbeam.dmatrix import DMatrix

Floats = NDArray[np.float64]


def predict_on(
    predictor: Callable[..., NDArray[Any]],
    model: Model,
    data: DMatrix,
    by_name: bool = True,
    use_base_margin: bool = True,
    **arguments: Any,
) -> NDArray[Any]:
    """Runs one of `_predict`'s functions on each of the matrix's batches."""

    def on_batch(table: Table, base_margin: Floats | None) -> NDArray[Any]:
        matrix = encode_features(table, model.schema, validate_features=by_name)
        if base_margin is None:
            return predictor(model, matrix, **arguments)
        return predictor(model, matrix, base_margin=base_margin, **arguments)

    base_margin = data._info.base_margin if use_base_margin else None
    result: NDArray[Any] = data._features_for(model.forest).map_rows(on_batch, base_margin)
    return result


def by_row(margins: Floats) -> Floats:
    """A copy of (outputs, rows) in the shape that users get: (rows,) or (rows, outputs)."""
    return margins[0].copy() if len(margins) == 1 else margins.T.copy()


def finish(margins: Floats, loss: Loss, output_margin: bool) -> Floats:
    """What `predict` gives, from margins of shape (outputs, rows)."""
    if output_margin:
        return by_row(margins)
    linked = _core.objective.apply_link(loss.link, np.ascontiguousarray(margins.T))
    return linked[:, 0] if linked.shape[1] == 1 else linked


class Margins:
    """`values` has shape (outputs, rows). Training keeps it up to date in place."""

    def __init__(self, model: Model, data: DMatrix, n_rounds: int, n_threads: int) -> None:
        self._data, self._features, self._info = weakref.ref(data), data._features, data._info
        self.targets, self._cache_prefix = data._targets(), data._cache_prefix
        self._evaluators: dict[str, _core.objective.Evaluator] = {}
        forest, base_margin = model.forest, data._info.base_margin
        self.values: Floats
        if n_rounds:
            rows = predict_on(
                _predict.predict_margins, model, data, rounds=(0, n_rounds), n_threads=n_threads
            )
            self.values = np.ascontiguousarray(rows.reshape(-1, forest.n_outputs).T)
        elif base_margin is not None:
            self.values = read_margins(base_margin, data.num_row(), forest.n_outputs)
        else:
            self.values = np.repeat(forest.intercept[:, None], data.num_row(), axis=1)

    @property
    def data(self) -> DMatrix | None:
        """The matrix, unless it is gone or has changed."""
        data = self._data()
        if data is None or data._info is not self._info or data._features is not self._features:
            return None
        return data

    def score(self, metric: str, loss: Loss, n_threads: int) -> float:
        """A built-in metric."""
        with memory_for(self._cache_prefix):
            evaluator = self._evaluators.get(metric)
            if evaluator is None:
                n_outputs = len(self.values)
                evaluator = make_metric(metric).bind(loss, self.targets, n_threads, n_outputs)
                self._evaluators[metric] = evaluator
            return evaluator(self.values, n_threads)
