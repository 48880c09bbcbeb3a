"""The names that programs import from `xgboost.core`."""

from ._config import build_info
from ._data.batches import DataIter
from ._data.categories import Categories
from ._errors import XGBoostError
from .booster import Booster
from .dmatrix import DMatrix, ExtMemQuantileDMatrix, QuantileDMatrix

__all__ = [
    "Booster",
    "Categories",
    "DMatrix",
    "DataIter",
    "ExtMemQuantileDMatrix",
    "QuantileDMatrix",
    "XGBoostError",
    "build_info",
]
