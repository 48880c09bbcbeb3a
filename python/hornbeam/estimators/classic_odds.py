"""Margins that are log odds: one for two classes, and otherwise one for each class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._core.objective import Link, apply_link
from hornbeam._model import Model

from .classic import Doubles


def class_link(n_classes: int) -> dict[str, Any]:
    """The `Model` fields for margins that are log odds."""
    if n_classes == 2:
        return {"objective": "binary:logistic"}
    return {"objective": "multi:softprob", "objective_params": {"num_class": n_classes}}


def probabilities(model: Model, margins: Doubles) -> Doubles:
    """Of shape (rows, classes)."""
    scaled = margins.reshape(len(margins), -1) * model.margin_scale
    if model.objective != "binary:logistic":
        return apply_link(Link.softmax, scaled)
    chances = apply_link(Link.logistic, scaled)
    return np.hstack([1 - chances, chances])


def class_indices(margins: Doubles) -> NDArray[np.intp]:
    """The position of each row's likeliest class."""
    return np.asarray(margins > 0 if margins.ndim == 1 else margins.argmax(axis=1), np.intp)


def log_of(chances: Doubles) -> Doubles:
    """The logarithm, which is minus infinity for a class that has no chance."""
    with np.errstate(divide="ignore"):
        return np.log(chances)
