"""A Booster's parameters in the layout of XGBoost's `save_config`."""

import json
from collections.abc import Iterator
from typing import Any

from hornbeam._errors import XGBoostError
from hornbeam._model import Model
from hornbeam._objectives import make_loss
from hornbeam._params import PARAMETERS, SECTIONS, Params, read_params
from hornbeam.formats.xgboost.objectives import write_objective

_GENERIC = ("device", "nthread", "seed", "validate_parameters", "verbosity")
_LEARNER = ("booster", "disable_default_eval_metric", "multi_strategy", "objective")
_DART = ("normalize_type", "one_drop", "rate_drop", "sample_type", "skip_drop")
_ELSEWHERE = {*_LEARNER, "tree_method", "num_parallel_tree"}
_TREE = [
    row.name
    for section in ("Trees", "Regularisation", "Sampling", "Categorical columns")
    for row in SECTIONS[section]
    if row.name not in _ELSEWHERE
]
_NOT_SET = ("", "()", str(2**32 - 1))


def _text(value: Any) -> str:
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def write_config(params: Params, model: Model | None) -> str:
    """Every parameter as text, with the defaults filled in and under each of its names."""
    loss = make_loss(params["objective"], params)
    shape = {"base_score": params.get("base_score", 0.5), "num_feature": 0, "num_target": 1}
    shape |= {"num_class": params["num_class"], "boost_from_average": params["boost_from_average"]}
    objective, n_trees = {"name": loss.name}, 0
    if model is not None:
        loss, forest = make_loss(model.objective, model.objective_params), model.forest
        objective, n_trees = write_objective(model), forest.n_trees
        shape["base_score"] = loss.to_base_score(forest.intercept).tolist()
        shape["num_feature"] = forest.n_features
        shape["num_class" if loss.name.startswith("multi:") else "num_target"] = forest.n_outputs
    params = Params(
        {"max_delta_step": loss.max_delta_step or 0.0, **params, "objective": loss.name}
    )

    def block(*names: str) -> dict[str, str]:
        return {s: _text(params[n]) for n in names for s in (n, *PARAMETERS[n].aliases)}

    default_metrics = [] if params["disable_default_eval_metric"] else [loss.default_metric]
    learner = {
        "generic_param": block(*_GENERIC),
        "gradient_booster": {
            "name": params["booster"],
            "dart_train_param": block(*_DART),
            "gbtree_model_param": block("num_parallel_tree") | {"num_trees": str(n_trees)},
            "gbtree_train_param": block("tree_method"),
            "tree_train_param": block(*_TREE),
        },
        "learner_model_param": {name: _text(value) for name, value in shape.items()},
        "learner_train_param": block(*_LEARNER),
        "metrics": [{"name": name} for name in params["eval_metric"] or default_metrics],
        "objective": objective,
    }
    return json.dumps({"learner": learner, "version": [3, 4, 1]}, sort_keys=True)


def read_config(config: str) -> Params:
    """The parameters that are not at their defaults, from either library's `save_config`.

    `base_score` and the shape describe the model that was saved, and are left out.
    """
    try:
        learner = json.loads(config)["learner"]
        n_classes = learner.pop("learner_model_param")["num_class"]
        given = dict(_settings(learner)) | {"num_class": n_classes}
        given["eval_metric"] = [metric["name"] for metric in learner["metrics"]] or None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise XGBoostError(f"The text is not a configuration from save_config: {error!r}") from None
    params = read_params(given)
    # XGBoost prints its float32 defaults with their rounding error.
    return Params(
        (name, value)
        for name, value in params.items()
        if name == "objective" or _rounded(value) != _rounded(PARAMETERS[name].default)
    )


def _rounded(value: Any) -> Any:
    return float(f"{value:.7g}") if isinstance(value, float) else value


def _settings(block: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in block.items():
        if isinstance(value, dict):
            yield from _settings(value)
        elif name in PARAMETERS and value not in _NOT_SET:
            yield name, value
