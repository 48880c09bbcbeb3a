"""Training and prediction on a Dask cluster. The model is the one that a single process makes."""

from typing import TYPE_CHECKING, Any

from hornbeam._extras import import_extra

import_extra("distributed", "hornbeam.dask")

from ._matrix import DaskDMatrix, DaskQuantileDMatrix  # noqa: E402
from ._predict import inplace_predict, predict  # noqa: E402
from ._train import train  # noqa: E402

if TYPE_CHECKING:
    from ._estimators import (
        DaskXGBClassifier,
        DaskXGBRanker,
        DaskXGBRegressor,
        DaskXGBRFClassifier,
        DaskXGBRFRegressor,
    )

__all__ = [
    "DaskDMatrix",
    "DaskQuantileDMatrix",
    "DaskXGBClassifier",
    "DaskXGBRFClassifier",
    "DaskXGBRFRegressor",
    "DaskXGBRanker",
    "DaskXGBRegressor",
    "inplace_predict",
    "predict",
    "train",
]


def __getattr__(name: str) -> Any:
    """The estimators load on first use, so that a worker can train without scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import _estimators

    return getattr(_estimators, name)
