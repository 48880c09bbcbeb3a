"""Training and prediction on a Dask cluster. The model is the one that a single process makes."""

from hornbeam._extras import import_extra

import_extra("distributed", "hornbeam.dask")

from ._estimators import (  # noqa: E402
    DaskXGBClassifier,
    DaskXGBRanker,
    DaskXGBRegressor,
    DaskXGBRFClassifier,
    DaskXGBRFRegressor,
)
from ._matrix import DaskDMatrix, DaskQuantileDMatrix  # noqa: E402
from ._predict import inplace_predict, predict  # noqa: E402
from ._train import train  # noqa: E402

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
