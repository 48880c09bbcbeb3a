"""The names that programs import from `xgboost.core`."""

from ._config import build_info
from ._data.batches import DataIter
from ._errors import XGBoostError
from .booster import Booster
from .dmatrix import DMatrix, QuantileDMatrix

__all__ = ["Booster", "DMatrix", "DataIter", "QuantileDMatrix", "XGBoostError", "build_info"]
