"""XGBoost's document as a Model that predicts as the release which wrote it did."""

import json
from typing import Any

import numpy as np

from hornbeam._errors import XGBoostError
from hornbeam._forest import Forest
from hornbeam._inputs import Schema
from hornbeam._limits import MAX_OUTPUTS, check_limit
from hornbeam._model import Model
from hornbeam.formats.checks import expect
from hornbeam.formats.xgboost.categories import read_categories
from hornbeam.formats.xgboost.objectives import read_intercept, read_objective
from hornbeam.formats.xgboost.read_trees import read_trees

_ESTIMATORS = {"classifier": "XGBClassifier", "regressor": "XGBRegressor", "ranker": "XGBRanker"}


def read_document(document: dict[str, Any]) -> Model:
    """The model, not yet validated."""
    learner = document["learner"]
    version = [int(part) for part in document.get("version", [3, 4])]
    booster = learner["gradient_booster"]
    if booster["name"] not in ("gbtree", "dart"):
        raise XGBoostError(f"hornbeam reads only trees, and its booster is {booster['name']!r}.")
    trees = booster.get("gbtree", booster)["model"]
    shape = learner["learner_model_param"]
    n_classes, n_targets = int(shape["num_class"]), int(shape.get("num_target", 1))
    n_outputs = max(n_classes, n_targets, 1)
    check_limit(n_outputs, MAX_OUTPUTS, "outputs in the model file")

    objective, objective_params = read_objective(learner["objective"])
    params = {"objective": objective, **objective_params}
    if n_classes > 0:
        params["num_class"] = n_classes
    if (parallel := int(trees["gbtree_model_param"].get("num_parallel_tree", 1))) > 1:
        params["num_parallel_tree"] = parallel
    if booster["name"] == "dart":
        params["booster"] = "dart"
    if objective == "reg:quantileerror" and n_outputs > 1 and version < [3, 4]:
        objective, objective_params = "reg:squarederror", {}  # the quantiles were not yet sorted

    schema = Schema.from_xgboost(
        int(shape["num_feature"]),
        learner.get("feature_names"),
        learner.get("feature_types"),
        read_categories(trees["cats"], version) if "cats" in trees else None,
    )
    intercept = read_intercept(objective, shape["base_score"], n_outputs, version)
    forest = Forest.empty(schema.n_features, intercept)
    forest = _add_trees(forest, trees, booster.get("weight_drop", trees.get("weight_drop")))
    if forest.leaf_size > 1:
        params["multi_strategy"] = "multi_output_tree"
    model = Model(
        forest=forest.replace(float32_inputs=True, absent_is_missing=True),
        schema=schema,
        objective=objective,
        objective_params=objective_params,
        params=params,
    )
    return _add_attributes(model, dict(learner.get("attributes", {})))


def _add_trees(forest: Forest, trees: dict[str, Any], weights: Any) -> Forest:
    n_trees = len(trees["trees"])
    expect(int(trees["gbtree_model_param"]["num_trees"]) == n_trees, "num_trees is wrong")
    if n_trees == 0:
        return forest
    ids = [tree["id"] for tree in trees["trees"]]
    expect(sorted(ids) == list(range(n_trees)), "its trees' ids are wrong")
    forest = forest.replace(**read_trees([trees["trees"][i] for i in np.argsort(ids)]))
    if "iteration_indptr" in trees:
        round_offsets = trees["iteration_indptr"]
    else:
        parallel = int(trees["gbtree_model_param"].get("num_parallel_tree", 1))
        per_round = parallel * forest.n_outputs // forest.leaf_size
        round_offsets = range(0, n_trees + 1, per_round)
    if weights is None or len(weights) == 0:
        weights = np.ones(n_trees)
    return forest.replace(
        round_offsets=np.fromiter(map(int, round_offsets), np.int64),
        tree_output=np.fromiter(map(int, trees["tree_info"]), np.int32),
        tree_weight=np.fromiter(weights, np.float32).astype(np.float64),
    )


def _add_attributes(model: Model, attributes: dict[str, str]) -> Model:
    best_iteration = attributes.pop("best_iteration", None)
    best_score = attributes.pop("best_score", None)
    attributes.pop("best_ntree_limit", None)
    # XGBoost 1.7 recorded the last round as the best even without early stopping, and a slice
    # can keep a best round that it no longer has.
    last = model.forest.n_rounds - (best_score is None)
    if best_iteration is not None and int(best_iteration) < last:
        model = model.replace(
            best_iteration=int(best_iteration),
            best_score=None if best_score is None else float(best_score),
        )
    kind = json.loads(attributes.pop("scikit_learn", "{}")).get("_estimator_type")
    return model.replace(attributes=attributes, estimator=_ESTIMATORS.get(kind, "Booster"))
