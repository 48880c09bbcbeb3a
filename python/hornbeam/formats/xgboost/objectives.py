"""The objective, its parameters and `base_score`, as XGBoost's files spell them."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._model import Model
from hornbeam._objectives import OBJECTIVES, Link, make_loss
from hornbeam._params import PARAMETERS
from hornbeam.formats.xgboost.write_trees import to_float32

# The block that XGBoost requires for each objective, where it isn't "reg_loss_param".
_BLOCKS = {
    "reg:pseudohubererror": "pseudo_huber_param",
    "reg:quantileerror": "quantile_loss_param",
    "reg:expectileerror": "expectile_loss_param",
    "multi:softprob": "softmax_multiclass_param",
    "multi:softmax": "softmax_multiclass_param",
    "count:poisson": "poisson_regression_param",
    "reg:tweedie": "tweedie_regression_param",
    "survival:aft": "aft_loss_param",
    "rank:ndcg": "lambdarank_param",
    "rank:map": "lambdarank_param",
    "rank:pairwise": "lambdarank_param",
}
_UNSET = str(2**32 - 1)
# Since 3.2, XGBoost keeps a probability's base_score this far from 0 and 1.
_PROBABILITY_BOUNDS = (np.float32(1e-6), np.float32(1) - np.float32(1e-6))


def read_objective(entry: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The objective's name, and those of its parameters that are not at their defaults."""
    name = make_loss(entry["name"]).name
    block = entry.get(_BLOCKS.get(name, "reg_loss_param"), {})
    params = {}
    for key in OBJECTIVES[name].parameters:
        if (text := block.get(key, _UNSET)) != _UNSET:
            value = PARAMETERS[key].read(_parse(text))
            if value != PARAMETERS[key].default:
                params[key] = value
    return name, params


def _parse(text: str) -> Any:
    if text.isalpha():
        return text
    # Nine digits stand for a float32: 0.699999988 means 0.7.
    return json.loads(
        text.replace("(", "[").replace(")", "]").replace(",]", "]"),
        parse_float=lambda digits: float(str(to_float32(float(digits)))),
    )


def write_objective(model: Model) -> dict[str, Any]:
    loss = make_loss(model.objective, model.objective_params).stand_in
    params = {**loss.params, "num_class": model.forest.n_outputs}
    if loss.max_delta_step is not None:
        params["max_delta_step"] = loss.max_delta_step
    block = {}
    for key in sorted(loss.row.parameters):
        if key.endswith("_alpha"):
            block[key] = json.dumps(loss.levels(loss.row.kernel), separators=(",", ":"))
        elif (value := params.get(key, PARAMETERS[key].default)) is not None:
            block[key] = str(int(value) if isinstance(value, bool) else value)
    entry: dict[str, Any] = {"name": loss.name}
    if block:
        entry[_BLOCKS.get(loss.name, "reg_loss_param")] = block
    return entry


def read_intercept(
    objective: str, base_score: str, n_outputs: int, version: list[int]
) -> NDArray[np.float64]:
    """The margins that the text of a `base_score` stands for."""
    loss = make_loss(objective)
    scores = to_float32([float(score) for score in base_score.strip("[]").split(",")])
    if loss.link == Link.logistic and version >= [3, 2]:
        scores = scores.clip(*_PROBABILITY_BOUNDS)
    if loss.link == Link.logistic and np.all((scores > 1 / 2) & (scores < 1)):
        # XGBoost takes the odds in float32, which loses digits near 1.
        return loss.to_margin(1 / (1 + (1 / scores - 1).astype(np.float64)), n_outputs)
    return loss.to_margin(scores, n_outputs)


def write_base_score(model: Model, version: list[int]) -> tuple[str, NDArray[np.float64]]:
    """The text of a `base_score`, and the margins that XGBoost will read from it.

    XGBoost before 3.1 reads a list of scores as 0.5, in silence. So the text is one number where
    it can be, and the caller adds what the margins lack to the first trees.
    """
    loss, forest = make_loss(model.objective, model.objective_params).stand_in, model.forest
    margins = model.margin_scale * forest.intercept
    every_output_has_trees = len(np.unique(forest.tree_output)) * forest.leaf_size == len(margins)
    if np.all(margins == margins[0]) and loss.link != Link.chained:
        margins = margins[:1]
    elif every_output_has_trees and loss.link != Link.chained:
        margins = np.zeros(1)
    scores = to_float32(loss.to_base_score(margins))
    if loss.link == Link.logistic:
        scores = scores.clip(*_PROBABILITY_BOUNDS)
    if loss.link == Link.exp:
        scores = scores.clip(np.finfo(np.float32).tiny)
    text = ",".join(np.format_float_scientific(score, trim="-").upper() for score in scores)
    text = text if len(scores) == 1 else f"[{text}]"
    return text, read_intercept(loss.name, text, forest.n_outputs, version)
