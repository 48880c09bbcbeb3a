"""From the user's parameters to the engine's options."""

import math
from collections.abc import Iterable

import numpy as np

from hornbeam import _core
from hornbeam._config import verbosity
from hornbeam._data.features import EXACT, Weights
from hornbeam._errors import XGBoostError
from hornbeam._inputs import Schema, warn
from hornbeam._limits import MAX_BINS
from hornbeam._objectives import OBJECTIVES, Loss
from hornbeam._params import PARAMETERS, Params
from hornbeam.dmatrix import DMatrix

# `approx` picks each round's bins from this many times as many.
_FINER = 8

_IN_WEIGHTS = ("min_child_weight", "reg_lambda", "reg_alpha", "gamma")

_OBJECTIVES_OWN = {name for row in OBJECTIVES.values() for name in row.parameters}
_OBJECTIVES_OWN -= {"num_class", "max_delta_step"}
_READ_BY_METRIC = {
    "mphe": ("huber_slope",),
    "quantile": ("quantile_alpha",),
    "expectile": ("expectile_alpha",),
    "ndcg": ("ndcg_exp_gain",),
    "tweedie-nloglik": ("tweedie_variance_power",),
    "aft-nloglik": ("aft_loss_distribution", "aft_loss_distribution_scale"),
}


def stored_bins(params: Params, data: DMatrix) -> int:
    """The `max_bin` of the binned matrix that `tree_method` works on."""
    if params["tree_method"] == "exact":
        return EXACT
    max_bin = data._max_bin(params.get("max_bin"))
    return min(MAX_BINS, _FINER * max_bin) if params["tree_method"] == "approx" else max_bin


def drops_trees(params: Params) -> bool:
    """Whether this is DART."""
    return bool(params["rate_drop"] > 0 or params["one_drop"])


def weight_unit(weights: Weights, collective: _core.data.Collective | None) -> float:
    """The mean positive weight over all workers, if it is below 1. Otherwise 1."""
    if weights is None:
        return 1.0
    largest = np.array([weights.max(initial=0)])
    if collective is not None:
        collective.max(largest)
    if largest[0] == 0:
        raise XGBoostError("Every training row has a weight of zero.")
    # Whole numbers sum alike in any order and on any number of workers.
    totals = np.array([np.rint(weights / largest * 2**28).sum(dtype=np.int64), (weights > 0).sum()])
    if collective is not None:
        collective.sum(totals)
    mean = float(largest[0] * (totals[0] / totals[1] / 2**28))
    return 1.0 if mean > 1 or math.isclose(mean, 1, rel_tol=1e-6) else mean


def boost_options(
    params: Params, loss: Loss, schema: Schema, data: DMatrix, unit: float
) -> _core.boost.BoostOptions:
    """Every option but `vector_leaves`, which the forest decides.

    The engine counts weight in units of `unit`. Values that were given are converted to keep their
    meaning, while the defaults stay as they are and so shrink with the weights.
    """
    options = _core.boost.BoostOptions()
    for name, value in params.items():
        if option := PARAMETERS[name].option:
            setattr(options, option, value / unit if name in _IN_WEIGHTS else value)
    if "max_delta_step" not in params and loss.max_delta_step is not None:
        options.max_delta_step = loss.max_delta_step
    options.seed = params["seed"] % 2**64
    options.best_first = params["grow_policy"] == "lossguide"
    options.gradient_based_sampling = params["sampling_method"] == "gradient_based"
    options.weighted_drop = params["sample_type"] == "weighted"
    options.normalize_forest = params["normalize_type"] == "forest"
    if params["tree_method"] == "exact":
        options.threshold_rule = _core.boost.ThresholdRule.midpoint
        options.prune_after_growth = True
    elif params["tree_method"] == "approx":
        options.resketch_bins = data._max_bin(params.get("max_bin"))
    if data._info.feature_weights is not None:
        options.feature_weights = data._info.feature_weights.tolist()
    if params["monotone_constraints"]:
        options.monotone_constraints = _directions(params["monotone_constraints"], schema)
    if params["interaction_constraints"]:
        groups = params["interaction_constraints"]
        options.interaction_constraints = _positions(groups, schema, "interaction_constraints")
    return options


def _positions(groups: Iterable[Iterable[int | str]], schema: Schema, what: str) -> list[list[int]]:
    by_name = {name: place for place, name in enumerate(schema.names or ())}

    def position(column: int | str) -> int:
        place = by_name.get(column) if isinstance(column, str) else column
        if place is None or place >= schema.n_features:
            raise XGBoostError(
                f"Constrained features are not a subset of training data feature names: {what} "
                f"has {column!r}, which is none of the {schema.n_features} columns."
            )
        return place

    return [[position(column) for column in group] for group in groups]


def _directions(given: list[int] | dict[str, int], schema: Schema) -> list[int]:
    directions = [0] * schema.n_features
    if isinstance(given, dict):
        (places,) = _positions([given], schema, "monotone_constraints")
        for place, direction in zip(places, given.values(), strict=True):
            directions[place] = direction
    elif len(given) > len(directions):
        raise XGBoostError(
            f"monotone_constraints has {len(given)} entries for {len(directions)} columns."
        )
    else:
        directions[: len(given)] = given
    for column, count in enumerate(schema.n_categories):
        if count and directions[column]:
            raise XGBoostError(
                f"monotone_constraints names column {schema.name(column)!r}, which is categorical "
                "and so has no order."
            )
    return directions


def warn_of_unused(params: Params, loss: Loss | None) -> None:
    """Warns of parameters that this training does not read. No `loss` is a custom one."""
    if verbosity(params) == 0:
        return
    if params["device"] != "cpu":
        warn(f"hornbeam has no GPU code, so device={params['device']!r} trains on the CPU.")
    unused = params.keys() & _OBJECTIVES_OWN
    unused -= {*loss.row.parameters} if loss else set()
    for metric in params["eval_metric"] or ():
        unused -= {*_READ_BY_METRIC.get(metric.rstrip("-").partition("@")[0], ())}
    if params["tree_method"] == "exact":
        unused |= params.keys() & {"max_bin"}
    if names := sorted(name for name in unused if params[name] != PARAMETERS[name].default):
        user = loss.name if loss else "a custom objective"
        warn(f"Parameters: {', '.join(names)} are not used, with {user} and these settings.")
