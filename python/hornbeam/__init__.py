"""Fast boosted trees with the interfaces of XGBoost and scikit-learn.

Names load on first use, so that a process which only predicts never imports scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ._config import build_info as build_info
    from ._config import config_context as config_context
    from ._config import get_config as get_config
    from ._config import set_config as set_config
    from ._data.batches import DataIter as DataIter
    from ._errors import XGBoostError as XGBoostError
    from .booster import Booster as Booster
    from .dmatrix import DMatrix as DMatrix
    from .dmatrix import ExtMemQuantileDMatrix as ExtMemQuantileDMatrix
    from .dmatrix import QuantileDMatrix as QuantileDMatrix
    from .estimators.adaboost_classifier import AdaBoostClassifier as AdaBoostClassifier
    from .estimators.adaboost_regressor import AdaBoostRegressor as AdaBoostRegressor
    from .estimators.auto import AutoClassifier as AutoClassifier
    from .estimators.auto import AutoRegressor as AutoRegressor
    from .estimators.forest import RandomForestClassifier as RandomForestClassifier
    from .estimators.forest import RandomForestRegressor as RandomForestRegressor
    from .estimators.gbm import GradientBoostingClassifier as GradientBoostingClassifier
    from .estimators.gbm import GradientBoostingRegressor as GradientBoostingRegressor
    from .estimators.xgb import XGBModel as XGBModel
    from .estimators.xgb import XGBRegressor as XGBRegressor
    from .estimators.xgb_classifier import XGBClassifier as XGBClassifier
    from .estimators.xgb_forest import XGBRFClassifier as XGBRFClassifier
    from .estimators.xgb_forest import XGBRFRegressor as XGBRFRegressor
    from .estimators.xgb_ranker import XGBRanker as XGBRanker
    from .explanation import Explanation as Explanation
    from .explanation import TreeExplainer as TreeExplainer
    from .explanation import shap_model as shap_model
    from .export import to_onnx as to_onnx
    from .export import to_treelite as to_treelite
    from .loading import load as load
    from .plotting import plot_importance as plot_importance
    from .plotting import plot_learning_curves as plot_learning_curves
    from .plotting import plot_shap_summary as plot_shap_summary
    from .plotting import plot_shap_waterfall as plot_shap_waterfall
    from .plotting import plot_tree as plot_tree
    from .plotting import to_graphviz as to_graphviz
    from .training import cv as cv
    from .training import train as train
    from .tuning import tune as tune

# A public name goes in this table, and in the imports above for type checkers.
_EXPORTS = {
    "_config": ["build_info", "config_context", "get_config", "set_config"],
    "_data.batches": ["DataIter"],
    "_errors": ["XGBoostError"],
    "booster": ["Booster"],
    "dmatrix": ["DMatrix", "ExtMemQuantileDMatrix", "QuantileDMatrix"],
    "estimators.adaboost_classifier": ["AdaBoostClassifier"],
    "estimators.adaboost_regressor": ["AdaBoostRegressor"],
    "estimators.auto": ["AutoClassifier", "AutoRegressor"],
    "estimators.forest": ["RandomForestClassifier", "RandomForestRegressor"],
    "estimators.gbm": ["GradientBoostingClassifier", "GradientBoostingRegressor"],
    "estimators.xgb": ["XGBModel", "XGBRegressor"],
    "estimators.xgb_classifier": ["XGBClassifier"],
    "estimators.xgb_forest": ["XGBRFClassifier", "XGBRFRegressor"],
    "estimators.xgb_ranker": ["XGBRanker"],
    "explanation": ["Explanation", "TreeExplainer", "shap_model"],
    "training": ["cv", "train"],
    "tuning": ["tune"],
    "export": ["to_onnx", "to_treelite"],
    "loading": ["load"],
    "plotting": [
        "plot_importance",
        "plot_learning_curves",
        "plot_shap_summary",
        "plot_shap_waterfall",
        "plot_tree",
        "to_graphviz",
    ],
}
_SUBMODULES = [
    "callback",
    "config",
    "core",
    "interpret",
    "plotting",
    "sklearn",
    "training",
    "tuning",
]
_UNSUPPORTED = ["RabitTracker", "collective", "federated", "objective", "spark", "tracker"]

_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name in _UNSUPPORTED:
        raise AttributeError(f"XGBoost's {name} is not supported by hornbeam.")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBMODULES, "__version__"])
