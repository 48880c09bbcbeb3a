"""Handing a trained model to other runtimes."""

from typing import Any

from numpy.typing import DTypeLike

from hornbeam._errors import XGBoostError
from hornbeam._model import Model, whole_model_of
from hornbeam.formats import onnx, treelite


def _plain_model_of(source: Any, action: str) -> Model:
    model = whole_model_of(source, action)
    if model.derived is not None:
        raise XGBoostError(
            f"{action} can't express the columns that this model derives from yours. "
            "Fit it with derive_columns=False."
        )
    return model


def to_onnx(model: Any, *, dtype: DTypeLike | None = None, by_column: bool | None = None) -> Any:
    """A `Booster` or a fitted estimator as an `onnx.ModelProto`, up to its best round.

    `dtype` is that of numeric inputs: float32, or by default float64 if the model splits on times
    or large ids. With `by_column` each column is an input of its own, and text goes in as it is;
    that is the default for a model with columns of text. Otherwise the one input is a matrix.
    """
    return onnx.to_onnx(_plain_model_of(model, "to_onnx"), dtype=dtype, by_column=by_column)


def to_treelite(model: Any) -> Any:
    """A `Booster` or a fitted estimator as a `treelite.Model`, up to its best round.

    It takes float32, with NaN for a missing value and a code for each category.
    """
    return treelite.to_treelite(_plain_model_of(model, "to_treelite"))
