"""The names that programs import from `xgboost.sklearn`."""

from .estimators.xgb import XGBModel, XGBRegressor
from .estimators.xgb_classifier import XGBClassifier
from .estimators.xgb_forest import XGBRFClassifier, XGBRFRegressor
from .estimators.xgb_ranker import XGBRanker

__all__ = [
    "XGBClassifier",
    "XGBModel",
    "XGBRFClassifier",
    "XGBRFRegressor",
    "XGBRanker",
    "XGBRegressor",
]
