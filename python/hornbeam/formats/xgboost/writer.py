"""A Model as XGBoost's document."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import Forest
from hornbeam._model import Model
from hornbeam.formats.xgboost.categories import write_categories
from hornbeam.formats.xgboost.objectives import write_base_score, write_objective
from hornbeam.formats.xgboost.syntax import Syntax
from hornbeam.formats.xgboost.write_trees import FLOAT32_MAX, to_float32, write_trees

# XGBoost refuses a booster that it doesn't know, rather than predict wrongly.
FOREIGN_BOOSTER = "hornbeam"

_VERSION = [3, 4, 1]  # the release whose rules the document follows


def can_express(model: Model) -> bool:
    """Whether XGBoost can predict what the model does."""
    forest = model.forest
    largest = max(np.abs(forest.value).max(initial=0), np.abs(forest.intercept).max())
    fits = largest <= FLOAT32_MAX and model.derived is None
    return bool(fits and forest.combine == "sum" and forest.leaf_size in (1, forest.n_outputs))


def write_document(model: Model, syntax: Syntax) -> dict[str, Any]:
    """The document for `syntax.encode`."""
    forest, schema = model.forest, model.schema
    base_score, stated = write_base_score(model, _VERSION)
    is_multiclass = model.objective.startswith("multi:")
    learner = {
        "attributes": _write_attributes(model),
        "feature_names": list(schema.names or ()),
        "feature_types": list(schema.feature_types or ()),
        "gradient_booster": _write_booster(model, stated, syntax)
        if can_express(model)
        else {"name": FOREIGN_BOOSTER},
        "learner_model_param": {
            "base_score": base_score,
            "boost_from_average": "0",
            "num_class": str(forest.n_outputs if is_multiclass else 0),
            "num_feature": str(forest.n_features),
            "num_target": str(1 if is_multiclass else forest.n_outputs),
        },
        "objective": write_objective(model),
    }
    return {"learner": learner, "version": _VERSION}


def _write_attributes(model: Model) -> dict[str, str]:
    attributes = dict(model.attributes)
    if model.best_iteration is not None:
        attributes["best_iteration"] = str(model.best_iteration)
    if model.best_score is not None:
        attributes["best_score"] = repr(float(model.best_score))
    for kind in ("classifier", "regressor", "ranker"):
        # A forest's classifier is a regression on class indicators, as far as XGBoost knows.
        fits = kind != "classifier" or model.objective != "reg:squarederror"
        if fits and model.estimator.lower().endswith(kind):
            attributes["scikit_learn"] = json.dumps({"_estimator_type": kind})
    return dict(sorted(attributes.items()))


def _write_booster(model: Model, stated_intercept: Any, syntax: Syntax) -> dict[str, Any]:
    forest = model.forest
    is_dart = forest.leaf_size == 1 and model.params.get("booster") == "dart"
    is_dart = is_dart and bool(np.all(forest.tree_weight > 0))
    weights = forest.tree_weight if is_dart else np.ones(forest.n_trees)
    remainder = model.margin_scale * forest.intercept - stated_intercept
    forest = _reweigh(forest, model.margin_scale, weights, remainder)
    first_round = int(forest.round_offsets[:2][-1])
    parallel = max(1, first_round * forest.leaf_size // forest.n_outputs)
    trees = {
        "cats": write_categories(model.schema),
        "gbtree_model_param": {
            "num_parallel_tree": str(parallel),
            "num_trees": str(forest.n_trees),
        },
        "iteration_indptr": _integer_list(forest.round_offsets, syntax),
        "tree_info": _integer_list(forest.tree_output, syntax),
        "trees": write_trees(forest, syntax),
    }
    gbtree = {"model": trees, "name": "gbtree"}
    if not is_dart:
        return gbtree
    # The layout from before 3.3, which every release reads. They all want an untyped list.
    drops = [syntax.float32(weight) for weight in to_float32(weights)]
    return {"gbtree": gbtree, "name": "dart", "weight_drop": drops}


def _integer_list(values: NDArray[Any], syntax: Syntax) -> bytes:
    """XGBoost wants these as a list, not as a typed array."""
    return syntax.encode(list(map(syntax.integer, values.tolist())))


def _reweigh(forest: Forest, scale: float, weights: Any, remainder: Any) -> Forest:
    """Trees with the given weights, whose sum is `scale` times the old one plus `remainder`."""
    factors = np.repeat(scale * forest.tree_weight / weights, np.diff(forest.tree_offsets))
    value = forest.value * factors[:, None]
    for output, tree in zip(*np.unique(forest.tree_output, return_index=True), strict=True):
        nodes = slice(*forest.tree_offsets[tree : tree + 2])
        value[nodes] += remainder[output : output + forest.leaf_size] / weights[tree]
    return forest.replace(value=value, tree_weight=weights)
