"""XGBClassifier."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from hornbeam import _predict
from hornbeam._errors import XGBoostError
from hornbeam._inputs import as_array, encode_classes, learn_classes, read_targets, warn
from hornbeam._model import Model
from hornbeam._objectives import make_loss
from hornbeam.booster import Booster
from hornbeam.dmatrix import DMatrix

from .xgb import Rounds, XGBModel
from .xgb_parameters import with_all_parameters

# A margin above 0 means the second class. Other objectives' predictions must be above a half.
_SIGNED = ("binary:", "reg:logistic", "rank:", "multi:")


class XGBClassifier(ClassifierMixin, XGBModel):
    """Boosted trees for two classes or more, or for several yes-or-no labels in columns.

    Labels may be of any sortable type. None stands for a training parameter's default;
    `docs/parameters.md` lists them all.
    """

    _estimator_type = "classifier"

    @with_all_parameters
    def __init__(
        self, *, objective: str | Callable[..., Any] | None = "binary:logistic", **kwargs: Any
    ) -> None:
        super().__init__(objective=objective, **kwargs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        tags.target_tags.multi_output = False
        return tags

    def _read_parts(
        self, parts: list[dict[str, Any]], params: dict[str, Any], earlier: Booster | None
    ) -> tuple[list[DMatrix], NDArray[Any] | None]:
        y = as_array(parts[0]["label"])
        if y.ndim == 2 and y.shape[1] > 1:
            return self._read_indicator_parts(parts, params, y.dtype)
        seen, codes = learn_classes(y, None)
        classes = self._settle_classes(seen, params, earlier)
        if classes is not seen:
            codes = encode_classes(y, classes, None)

        def read_labels(labels: Any, n_rows: int) -> NDArray[Any]:
            if labels is parts[0]["label"]:
                return read_targets(codes, n_rows)
            return encode_classes(labels, classes, n_rows, "eval_set's y")

        return self._matrices(parts, read_labels), classes

    def _read_indicator_parts(
        self, parts: list[dict[str, Any]], params: dict[str, Any], dtype: np.dtype[Any]
    ) -> tuple[list[DMatrix], NDArray[Any]]:
        params.update(objective=params.get("objective") or "binary:logistic", num_class=None)
        classes = np.array([0, 1], dtype if dtype.kind in "biuf" else np.int64)
        return self._matrices(parts, _read_indicators), classes

    def _settle_classes(
        self, classes: NDArray[Any], params: dict[str, Any], earlier: Booster | None
    ) -> NDArray[Any]:
        """The model's classes, given those in y. It sets the objective and `num_class` to suit."""
        claimed = int(params.get("num_class") or 0)
        objective = params.get("objective") or "binary:logistic"
        params.update(objective=objective, num_class=None)
        if earlier is not None and earlier.num_boosted_rounds():
            classes = _classes_of(earlier._model, classes)
        if claimed > 1 and claimed != len(classes):
            warn(f"num_class={claimed} is not used: the labels have {len(classes)} classes.")
        if len(classes) > 2 and not objective.startswith("multi:"):
            if make_loss(objective).name != "binary:logistic":
                warn(f"{objective} is not for {len(classes)} classes. Using multi:softprob.")
            params["objective"] = "multi:softprob"
        if params["objective"].startswith("multi:"):
            params["num_class"] = max(len(classes), 2)
        return classes

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return _classes_of(self._fitted(), None)

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: ArrayLike | None = None,
        iteration_range: Rounds = None,
    ) -> NDArray[Any]:
        """The likeliest label of each row, or with `output_margin` its margins.

        It uses the rounds in `iteration_range`: by default, up to the best one.
        """
        how = (X, validate_features, base_margin, iteration_range)
        if output_margin:
            return self._apply(_predict.predict_margins, *how)
        model = self._fitted()
        if not model.objective.startswith(_SIGNED):
            indices = (self._apply(_predict.predict_values, *how) > 0.5).astype(np.intp)
        elif len(model.forest.intercept) == 1 or model.objective.startswith("multi:"):
            indices = self._apply(_predict.predict_class_indices, *how)
        else:
            indices = (self._apply(_predict.predict_margins, *how) > 0).astype(np.intp)
        # Clipping gives a model of one class its only label.
        labels: NDArray[Any] = _classes_of(model, None).take(indices, mode="clip")
        return labels

    def predict_proba(
        self,
        X: Any,
        validate_features: bool = True,
        base_margin: ArrayLike | None = None,
        iteration_range: Rounds = None,
    ) -> NDArray[np.float64]:
        """A probability for each entry of `classes_`, or for each column of the labels."""
        model = self._fitted()
        predictor = _predict.predict_probabilities
        if model.objective == "binary:logitraw":
            predictor = _logistic_probabilities
        shares = self._apply(predictor, X, validate_features, base_margin, iteration_range)
        return (
            shares if model.classes is None or len(model.classes) > 1 else np.ones((len(shares), 1))
        )


def _logistic_probabilities(model: Model, X: Any, **arguments: Any) -> NDArray[Any]:
    return _predict.predict_probabilities(
        model.replace(objective="binary:logistic"), X, **arguments
    )


def _read_indicators(y: Any, n_rows: int) -> NDArray[np.float64]:
    labels = read_targets(y, n_rows)
    if not ((labels == 0) | (labels == 1)).all():
        raise XGBoostError(
            "A y with several columns must hold only 0 and 1. For several targets of many "
            "classes each, use scikit-learn's MultiOutputClassifier."
        )
    return labels


def _classes_of(model: Model, seen: NDArray[Any] | None) -> NDArray[Any]:
    """A model's classes. A Booster knows only their number, so they are `seen` or 0, 1, ..."""
    if model.classes is not None:
        return model.classes
    count = model.forest.n_outputs if model.objective.startswith("multi:") else 2
    return seen if seen is not None and len(seen) == count else np.arange(count)
