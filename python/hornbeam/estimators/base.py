"""What the estimators of every family share: a fitted `Model`, and all that follows from it."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from hornbeam._model import Model, whole_model_of

if TYPE_CHECKING:
    from hornbeam.explanation import Explanation

ModelSource = str | os.PathLike[str] | bytes | bytearray


class ForestEstimator(BaseEstimator):
    """An estimator whose whole fitted state is one `Model`.

    `fit` builds a new model and ends with `_adopt`, so a fit that fails leaves the old one.
    """

    _model: Model

    def _fitted(self) -> Model:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} is not fitted yet. Call fit or load_model first."
            ) from None

    def _adopt(self, model: Model) -> Self:
        """Takes a newly fitted model, and records in it what built it."""
        params = self.get_params(deep=False)
        self._model = model.replace(estimator=self._exported_name(), params=params)
        return self

    def _restore(self, model: Model) -> None:
        """Takes a loaded model and its parameters."""
        if model.estimator != self._exported_name():
            raise TypeError(
                f"The file holds a model of {model.estimator}, not of {self._exported_name()}. "
                "hornbeam.load opens a model of any kind."
            )
        names = self._get_param_names()
        self.set_params(**{name: value for name, value in model.params.items() if name in names})
        self._model = model

    @classmethod
    def _from_model(cls, model: Model) -> Self:
        estimator = cls()
        estimator._restore(model)
        return estimator

    @classmethod
    def _exported_name(cls) -> str:
        """The name of this class or, for a user's subclass, of the one that it extends."""
        return next(c.__name__ for c in cls.__mro__ if c.__module__.startswith("hornbeam."))

    # Reading a signature takes as long as several rounds on a small table.
    @classmethod
    @functools.cache
    def _get_param_names(cls) -> list[str]:
        return list(super()._get_param_names())

    def _features(self, X: Any) -> Any:
        """The part of the user's X that the trees read."""
        return X

    def _missing_value(self) -> float:
        """The number that stands for a missing value, besides NaN."""
        return np.nan

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in `fit`."""
        return self._fitted().schema.n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The column names seen in `fit`."""
        names = self._fitted().schema.names
        if names is None:
            raise AttributeError("feature_names_in_ is defined only when X has column names.")
        return np.array(names, dtype=object)

    @property
    def classes_(self) -> NDArray[Any]:
        """A classifier's labels, in the order of the columns of `predict_proba`."""
        classes = self._fitted().classes
        if classes is None:
            raise AttributeError(f"{type(self).__name__} is not a classifier and has no classes_.")
        return classes

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        return len(self.classes_)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the model's importance. All are 0 if no tree has a split."""
        scores = self._importances(self._fitted())
        total = scores.sum()
        return scores / total if total > 0 else scores

    def _importances(self, model: Model) -> NDArray[np.float64]:
        """A score for each column, on any scale."""
        return model.importance("total_gain")

    def save_model(self, fname: str | os.PathLike[str]) -> None:
        """Saves the model and its parameters. A .json or .ubj name gets XGBoost's format."""
        from hornbeam import formats

        formats.save(self._fitted(), fname)

    def load_model(self, fname: ModelSource) -> None:
        """Takes the model and parameters in a file, or in its bytes."""
        from hornbeam import formats

        self._restore(formats.load(fname))

    def explain(self, X: Any) -> Explanation:
        """Exact SHAP values of the margins, in a form that shap's plots accept."""
        from hornbeam.explanation import explain

        model = whole_model_of(self, "explain")
        return explain(model, self._features(X), missing=self._missing_value())

    def to_onnx(self, *, dtype: Any = None, by_column: bool | None = None) -> Any:
        """The model as an `onnx.ModelProto`. `hornbeam.export.to_onnx` explains the options."""
        from hornbeam.export import to_onnx

        return to_onnx(self, dtype=dtype, by_column=by_column)
