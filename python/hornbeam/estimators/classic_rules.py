"""scikit-learn's tree parameters, and what they mean to the grower."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from hornbeam._core import families
from hornbeam._core.boost import Criterion, GrowOptions, ThresholdRule
from hornbeam._limits import MAX_DEPTH

from .classic import Constraints, count_from

TREE_CONSTRAINTS: Constraints = {
    "max_depth": [Interval(Integral, 1, MAX_DEPTH, closed="both"), None],
    "min_samples_split": [count_from(2), Interval(RealNotInt, 0, 1, closed="right")],
    "min_samples_leaf": [count_from(1), Interval(RealNotInt, 0, 1, closed="neither")],
    "min_weight_fraction_leaf": [Interval(Real, 0, 0.5, closed="both")],
    "max_features": [
        count_from(1),
        Interval(RealNotInt, 0, 1, closed="right"),
        StrOptions({"sqrt", "log2"}),
        None,
    ],
    "max_leaf_nodes": [count_from(2), None],
    "min_impurity_decrease": [Interval(Real, 0, None, closed="left")],
    "ccp_alpha": [Interval(Real, 0, None, closed="left")],
}

CRITERIA = {
    "gini": Criterion.gini,
    "entropy": Criterion.entropy,
    "log_loss": Criterion.entropy,
    "squared_error": Criterion.newton,
    "friedman_mse": Criterion.newton,
}


def tree_params(source: Any, criterion: str) -> dict[str, Any]:
    """The arguments of a scikit-learn tree, read from an estimator that has them as attributes."""
    return {"criterion": criterion} | {name: getattr(source, name) for name in TREE_CONSTRAINTS}


def columns_per_node(max_features: Any, n_features: int) -> int:
    """How many columns a node draws."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        return max(1, int((math.sqrt if max_features == "sqrt" else math.log2)(n_features)))
    if isinstance(max_features, Integral):
        return min(int(max_features), n_features)
    return max(1, int(max_features * n_features))


def _rows(count_or_share: Any, n_rows: int) -> int:
    if isinstance(count_or_share, Integral):
        return int(count_or_share)
    return math.ceil(float(count_or_share) * n_rows)


def tree_rules(
    params: Mapping[str, Any],
    shape: tuple[int, int],
    weight: float,
    *,
    n_summed: int = 1,
    draws_are_rows: bool = False,
) -> families.TreeRules:
    """The rules for trees on a table of `shape`, whose rows in each tree add up to `weight`.

    scikit-learn averages the impurity over `n_summed` targets, where the grower sums it. With
    `draws_are_rows`, a row that is drawn twice counts twice towards `min_samples_leaf`.
    """
    n_rows, n_features = shape
    options = GrowOptions()
    options.criterion = CRITERIA[params["criterion"]]
    options.threshold_rule = ThresholdRule.midpoint_to_left
    options.split_until_pure = True
    options.reg_lambda = 0
    options.max_depth = params["max_depth"] or 0
    options.max_leaves = params["max_leaf_nodes"] or 0
    options.best_first = options.max_leaves > 0
    options.min_split_gain = params["min_impurity_decrease"] * weight * n_summed
    options.min_split_rows = max(2, _rows(params["min_samples_split"], n_rows))
    leaf_rows = _rows(params["min_samples_leaf"], n_rows)
    leaf_weight = params["min_weight_fraction_leaf"] * weight
    options.min_leaf_rows = 1 if draws_are_rows else leaf_rows
    options.min_child_weight = max(leaf_weight, leaf_rows) if draws_are_rows else leaf_weight
    n_drawn = columns_per_node(params["max_features"], n_features)
    options.columns_per_node = n_drawn if n_drawn < n_features else 0
    options.monotone_constraints = params.get("monotonic_cst") or []
    return families.TreeRules(options, params["ccp_alpha"] * weight * n_summed)
