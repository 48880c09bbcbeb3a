"""SHAP values as `xgboost.interpret` gives them."""

from typing import Any

from numpy.typing import NDArray

from ._errors import XGBoostError
from .booster import Booster
from .dmatrix import BorrowedDMatrix, DMatrix

__all__ = ["shap_values"]


def shap_values(
    model: Any,
    X: Any,
    *,
    X_background: None = None,
    output_margin: bool = False,
    iteration_range: tuple[int, int] | None = None,
    missing: float | None = None,
    validate_features: bool = True,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each column's contribution and the bias, which sum to the margin for any `output_margin`.

    `model` is a Booster or an XGB estimator.
    """
    if X_background is not None:
        raise NotImplementedError("X_background is not supported: the trees' covers stand for it.")
    if not isinstance(model, Booster) and not hasattr(model, "get_booster"):
        raise TypeError(f"model must be a Booster or have get_booster(), but it is {model!r}.")
    if not isinstance(X, DMatrix):
        X = BorrowedDMatrix(
            X, missing=getattr(model, "missing", None) if missing is None else missing
        )
    elif missing is not None:
        raise XGBoostError("`missing` must not be given for a DMatrix, which has its own.")
    booster = model if isinstance(model, Booster) else model.get_booster()
    values = booster.predict(
        X, pred_contribs=True, iteration_range=iteration_range, validate_features=validate_features
    )
    return values[..., :-1], values[..., -1]
