"""SHAP values in the forms that the shap package works with. None of it needs shap installed."""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _config
from ._contributions import contributions, interactions
from ._errors import XGBoostError
from ._extras import import_extra
from ._forest import MISSING_LEFT, NO_CHILD, Forest
from ._inputs import Schema, encode_array, read_table
from ._model import Model, whole_model_of
from ._objectives import Link, make_loss
from ._predict import Floats

__all__ = ["Explanation", "TreeExplainer", "shap_model"]


def _through_shap(operation: Callable[[Any, Any], Any]) -> Callable[[Explanation, Any], Any]:
    return lambda self, other: operation(self.to_shap(), other)


@dataclass(eq=False)
class Explanation:
    """How much each column moved each row's margin away from the average.

    values         (rows, columns), or (rows, columns, outputs) if the model has several
    base_values    (rows,) or (rows, outputs): with a row's values, they sum to its margin
    data           (rows, columns): the numbers that the trees saw; a category is its code
    display_data   the same with categories by name, or None if no column is categorical
    feature_names  one for each column
    output_names   one for each output, or None if there is only one

    Once shap is imported this passes for a `shap.Explanation`, and has its methods too.
    """

    values: Floats
    base_values: Floats
    data: Floats
    display_data: NDArray[np.object_] | None
    feature_names: list[str]
    output_names: list[str] | None

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `values`."""
        return self.values.shape

    def to_shap(self) -> Any:
        """A real `shap.Explanation` of the same arrays."""
        return import_extra("shap", "Explanation.to_shap").Explanation(**vars(self))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, key: Any) -> Any:
        """Some of the rows. Any other index is shap's to read."""
        if self.data.ndim != 2 or not isinstance(key, int | np.integer | slice | np.ndarray):
            return self.to_shap()[key]
        fields: dict[str, Any] = {
            k: v[key] if isinstance(v, np.ndarray) else v for k, v in vars(self).items()
        }
        return Explanation(**fields)

    # shap takes seconds to import, so this is no subclass. Its plots ask isinstance, which asks
    # __class__.
    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return getattr(sys.modules.get("shap"), "Explanation", Explanation)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "shap" not in sys.modules:
            raise AttributeError(f"Explanation has no {name!r}. Import shap to use its methods.")
        return getattr(self.to_shap(), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Explanation, tuple(vars(self).values())

    __add__ = __radd__ = _through_shap(operator.add)
    __mul__ = __rmul__ = _through_shap(operator.mul)
    __sub__ = _through_shap(operator.sub)
    __truediv__ = _through_shap(operator.truediv)


def explain(
    model: Model, X: Any, *, missing: float | None = np.nan, n_threads: int | None = None
) -> Explanation:
    """Exact SHAP values of the margins, from the rounds up to the best."""
    table = read_table(X, missing)
    values = _outputs_last(contributions(model, table, n_threads=_config.n_threads(n_threads)))
    data = _dense(encode_array(table, model.schema), model.forest)
    return Explanation(
        values=values[:, :-1],
        base_values=values[:, -1],
        data=data,
        display_data=_with_category_names(data, model.schema),
        feature_names=[model.schema.name(column) for column in range(data.shape[1])],
        output_names=_output_names(model),
    )


class TreeExplainer:
    """Stands in for `shap.TreeExplainer(model)`, for a Booster or any fitted estimator."""

    def __init__(self, model: Any) -> None:
        self._model = _sum_of_trees(model)
        self._missing = getattr(model, "missing", np.nan)
        self._n_threads = _config.n_threads(getattr(model, "n_jobs", None))

    def __call__(self, X: Any) -> Explanation:
        """The same as `model.explain(X)`."""
        return explain(self._model, X, missing=self._missing, n_threads=self._n_threads)

    @property
    def expected_value(self) -> Any:
        """The average margin: a number, or one for each output."""
        model = self._model
        any_row = np.zeros((1, model.forest.n_features))
        bare = model.replace(schema=Schema(model.forest.n_features), derived=None)
        return _outputs_last(contributions(bare, any_row, approximate=True))[0, -1]

    def shap_values(self, X: Any, *, approximate: bool = False) -> Floats:
        """Of shape (rows, columns), with outputs as a last axis if there are several."""
        return self._apply(contributions, X, approximate)[:, :-1]

    def shap_interaction_values(self, X: Any) -> Floats:
        """Of shape (rows, columns, columns), with outputs as a last axis if there are several."""
        return self._apply(interactions, X, False)[:, :-1, :-1]

    def _apply(self, method: Callable[..., Floats], X: Any, approximate: bool) -> Floats:
        how = {"approximate": approximate, "missing": self._missing, "n_threads": self._n_threads}
        return _outputs_last(method(self._model, X, **how))


def shap_model(model: Any) -> dict[str, Any]:
    """The trees as `shap.TreeExplainer` reads them, for its background data and output options."""
    fitted = _sum_of_trees(model)
    forest = fitted.forest.slice_rounds(0, fitted.n_best_rounds)
    if forest.is_categorical.any() or fitted.derived or not fitted.schema.reads_arrays_as_is:
        raise XGBoostError(
            "shap's own explainer reads only plain numeric columns. "
            "hornbeam.TreeExplainer takes categories, times and derived columns too."
        )
    link = make_loss(fitted.objective, fitted.objective_params).link
    is_logistic = link == Link.logistic and fitted.margin_scale == 1
    own_scale = "probability" if link == Link.identity and fitted.classes is not None else None
    return {
        "trees": [_shap_tree(forest, tree) for tree in range(forest.n_trees)],
        "base_offset": forest.intercept,
        "tree_output": "log_odds" if is_logistic else own_scale or "raw_value",
        "objective": "binary_crossentropy" if is_logistic else _shap_loss(fitted),
        "input_dtype": np.float32 if forest.float32_inputs else np.float64,
        "internal_dtype": np.float64,
    }


def _shap_loss(model: Model) -> str | None:
    is_squared = model.objective == "reg:squarederror" and model.classes is None
    return "squared_error" if is_squared else None


def _just_below(thresholds: Floats) -> Floats:
    """Stays below a float32 threshold in float32 too, which shap 0.51 uses with a background."""
    with np.errstate(over="ignore"):
        narrow = thresholds.astype(np.float32)
    halfway = (thresholds + np.nextafter(narrow, np.float32(-np.inf))) / 2
    fits = (narrow == thresholds) & np.isfinite(halfway)
    below: Floats = np.nextafter(np.where(fits, halfway, thresholds), -np.inf)
    return below


def _shap_tree(forest: Forest, tree: int) -> dict[str, NDArray[Any]]:
    nodes = slice(*forest.tree_offsets[tree : tree + 2])
    left = forest.left[nodes]
    right = np.where(left == NO_CHILD, NO_CHILD, left + 1)
    values = np.zeros((len(left), forest.n_outputs))
    outputs = forest.tree_output[tree] + np.arange(forest.leaf_size)
    values[:, outputs] = forest.tree_weight[tree] * forest.value[nodes]
    return {
        "children_left": left,
        "children_right": right,
        "children_default": np.where(forest.flags[nodes] & MISSING_LEFT, left, right),
        "features": np.where(left == NO_CHILD, -1, forest.feature[nodes]),
        "thresholds": _just_below(forest.threshold[nodes]),  # shap tests x <= threshold
        "values": values,
        "node_sample_weight": forest.cover[nodes].copy(),  # shap recounts them on its background
    }


def _sum_of_trees(source: Any) -> Model:
    model = whole_model_of(source, "Explaining")
    if model.forest.combine != "sum":
        raise XGBoostError("SHAP values need a sum of trees, not their weighted median.")
    return model


def _outputs_last(values: Floats) -> Floats:
    return values[:, 0] if values.shape[1] == 1 else np.moveaxis(values, 1, -1)


def _output_names(model: Model) -> list[str] | None:
    n_outputs = model.forest.n_outputs
    if n_outputs == 1:
        return None
    if model.classes is not None and len(model.classes) == n_outputs:
        return [str(label) for label in model.classes]
    return [f"Output {output}" for output in range(n_outputs)]


def _dense(encoded: Any, forest: Forest) -> Floats:
    if isinstance(encoded, np.ndarray):
        return encoded
    entries = encoded.tocoo()
    data = np.full(entries.shape, np.nan) if forest.absent_is_missing else np.zeros(entries.shape)
    data[entries.row, entries.col] = entries.data
    return data


def _with_category_names(data: Floats, schema: Schema) -> NDArray[np.object_] | None:
    named = {c: e.categories for c, e in schema.encodings.items() if e.kind == "category"}
    if not named:
        return None
    shown = data.astype(object)
    for column, categories in named.items():
        known = (data[:, column] >= 0) & (data[:, column] < len(categories or ()))
        shown[known, column] = np.array(categories, object)[data[known, column].astype(np.intp)]
    return shown
