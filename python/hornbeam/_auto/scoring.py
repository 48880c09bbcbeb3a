"""One metric, by name or as the user's function, on fixed rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam._boosting import custom
from hornbeam._boosting.margins import Floats, finish
from hornbeam._objectives import Loss, make_metric
from hornbeam.dmatrix import BorrowedDMatrix

# From margins of shape (outputs, rows) to the metric's name and value.
Scorer = Callable[[Floats], tuple[str, float]]


def check_metric(metric: Any) -> None:
    """Refuses an `eval_metric` that is not None, a known name or a function."""
    if isinstance(metric, str):
        make_metric(metric)
    elif not (metric is None or callable(metric)):
        raise TypeError(f"eval_metric must be one name or one function, but it is {metric!r}.")


def make_scorer(
    metric: Any, loss: Loss, labels: Floats, weights: Floats | None, n_threads: int
) -> Scorer:
    """None stands for the loss's own metric."""
    data = BorrowedDMatrix(np.zeros((len(labels), 1), np.uint8), labels, weight=weights)
    if callable(metric):
        function = custom.native_metric([metric])
        return lambda margins: custom.read_scores(function(finish(margins, loss, False), data))[0]
    name = metric or loss.default_metric
    evaluate = make_metric(name).bind(loss, data._targets(), n_threads)
    return lambda margins: (name, evaluate(margins, n_threads))
