"""Every training parameter, declared once. Checks, engine options and the docs derive from it."""

import contextlib
import difflib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _param_kinds as kinds
from ._errors import XGBoostError
from ._limits import MAX_BINS, MAX_DEPTH, MAX_OUTPUTS
from ._param_kinds import Choice, Flag, Integer, Number, Numbers


@dataclass(frozen=True)
class Parameter:
    """One row of the table. `option` is the engine's option that takes it as it is."""

    name: str
    kind: kinds.Kind
    default: Any
    meaning: str
    aliases: tuple[str, ...] = ()
    option: str | None = None

    def read(self, value: Any) -> Any:
        """The value in its one stored form."""
        return read_value(self.name, self.kind, value)


def read_value(name: str, kind: kinds.Kind, value: Any) -> Any:
    """The value in its one stored form, or an error that names the parameter."""
    try:
        return kind.read(value)
    except TypeError, ValueError, OverflowError:
        expected = kind.description.replace("`", "'")
        raise XGBoostError(f"{name} must be {expected}, but it is {value!r}.") from None


_P = Parameter
_AMOUNT = Number(least=0)
_SHARE = Number(above=0, most=1)
_CHANCE = Number(least=0, most=1)

# fmt: off
SECTIONS: dict[str, list[Parameter]] = {
    "The task": [
        _P("objective", kinds.Name(), "reg:squarederror", "The loss to minimise."),
        _P("eval_metric", kinds.Names(), None,
           "What is measured on each evaluation set. The default follows the objective."),
        _P("disable_default_eval_metric", Flag(), False, "Leaves out the objective's own metric."),
        _P("num_class", Integer(0, MAX_OUTPUTS), 0,
           "The number of classes, for `multi:` objectives. `XGBClassifier` sets it."),
        _P("num_target", Integer(1, MAX_OUTPUTS), None,
           "The number of outputs. The default is the number of columns in the labels."),
        _P("base_score", Numbers(Number()), None,
           "The prediction before any tree. The default is the best constant for the labels."),
        _P("boost_from_average", Flag(), True, "False makes the default `base_score` 0.5."),
        _P("scale_pos_weight", _AMOUNT, 1.0, "Multiplies the weight of rows whose label is 1."),
        _P("seed", Integer(most=2**64 - 1), 0,
           "Fixes every random draw, for any number of threads.", ("random_state",)),
    ],
    "Trees": [
        _P("learning_rate", _AMOUNT, 0.3, "Shrinks each tree's values.", ("eta",), "learning_rate"),
        _P("max_depth", Integer(0, MAX_DEPTH), 6,
           "The depth of a tree. 0 is no limit.", (), "max_depth"),
        _P("max_leaves", Integer(0), 0, "The leaves in a tree. 0 is no limit.", (), "max_leaves"),
        _P("grow_policy", Choice("depthwise", "lossguide"), "depthwise",
           "Spends `max_leaves` level by level, or on the largest gains."),
        _P("tree_method", Choice("auto", "hist", "approx", "exact"), "auto",
           "`hist` (and `auto`) bins once. `approx` picks the bins again each round, weighted by "
           "the hessians. `exact` tries every distinct value."),
        _P("max_bin", Integer(2, MAX_BINS), 256, "The most bins in a numeric column."),
        _P("num_parallel_tree", Integer(1), 1,
           "The trees averaged in each round, as in a random forest.", (), "num_parallel_tree"),
        _P("multi_strategy", Choice("one_output_per_tree", "multi_output_tree"),
           "one_output_per_tree", "A tree for each output, or one tree with vector leaves."),
    ],
    "Regularisation": [
        _P("min_child_weight", _AMOUNT, 1.0,
           "The least total hessian in a leaf. Where the mean positive sample weight is below 1, "
           "the default shrinks by that factor.", (), "min_child_weight"),
        _P("gamma", _AMOUNT, 0.0,
           "The least gain for a split.", ("min_split_loss",), "min_split_gain"),
        _P("reg_lambda", _AMOUNT, 1.0,
           "The L2 penalty on leaf values. Its default shrinks as `min_child_weight`'s does.",
           ("lambda",), "reg_lambda"),
        _P("reg_alpha", _AMOUNT, 0.0, "The L1 penalty on leaf values.", ("alpha",), "reg_alpha"),
        _P("max_delta_step", _AMOUNT, 0.0,
           "The largest leaf value before shrinking. 0 is no limit; `count:poisson` has 0.7.",
           (), "max_delta_step"),
        _P("monotone_constraints", kinds.Directions(), None,
           "Makes the prediction fall (-1) or rise (1) with a column."),
        _P("interaction_constraints", kinds.ColumnGroups(), None,
           "The groups of columns that may share a path from root to leaf."),
    ],
    "Sampling": [
        _P("subsample", _SHARE, 1.0, "The share of rows for each tree.", (), "subsample"),
        _P("sampling_method", Choice("uniform", "gradient_based"), "uniform",
           "`gradient_based` favours rows with large gradients, and reweights them."),
        _P("colsample_bytree", _SHARE, 1.0,
           "The share of columns for each tree.", (), "colsample_bytree"),
        _P("colsample_bylevel", _SHARE, 1.0,
           "The share of the tree's columns for each level.", (), "colsample_bylevel"),
        _P("colsample_bynode", _SHARE, 1.0,
           "The share of the level's columns for each node.", (), "colsample_bynode"),
    ],
    "Categorical columns": [
        _P("max_cat_to_onehot", Integer(1), 4,
           "With fewer categories than this, a split sets one against the rest.",
           (), "max_cat_to_onehot"),
        _P("max_cat_threshold", Integer(1), 64,
           "Bounds the number of categories that a split sets apart.", (), "max_cat_threshold"),
        _P("cat_smoothing", _AMOUNT, 5.0,
           "How strongly rare categories are held back, in rows. 0 gives XGBoost's rule.",
           (), "cat_smoothing"),
    ],
    "DART": [
        _P("booster", Choice("gbtree", "dart"), "gbtree",
           "Both build trees, and both obey the parameters below."),
        _P("rate_drop", _CHANCE, 0.0,
           "The share of earlier trees left out in a round.", (), "rate_drop"),
        _P("skip_drop", _CHANCE, 0.0, "The chance that a round drops none.", (), "skip_drop"),
        _P("one_drop", Flag(), False, "Drops at least one tree.", (), "one_drop"),
        _P("sample_type", Choice("uniform", "weighted"), "uniform",
           "Drops trees alike, or in proportion to their weights."),
        _P("normalize_type", Choice("tree", "forest"), "tree",
           "A new tree weighs as much as one dropped tree, or as all of them."),
    ],
    "Particular objectives": [
        _P("huber_slope", Number(above=0), 1.0, "Where `reg:pseudohubererror` turns linear."),
        _P("quantile_alpha", Numbers(_CHANCE), None, "The levels of `reg:quantileerror`."),
        _P("expectile_alpha", Numbers(_CHANCE), None, "The levels of `reg:expectileerror`."),
        _P("tweedie_variance_power", Number(least=1, below=2), 1.5,
           "`reg:tweedie` is Poisson at 1 and nears gamma at 2."),
        _P("aft_loss_distribution", Choice("normal", "logistic", "extreme"), "normal",
           "The noise in log time, for `survival:aft`."),
        _P("aft_loss_distribution_scale", Number(above=0), 1.0, "That noise's scale."),
        _P("lambdarank_pair_method", Choice("topk", "mean"), "topk",
           "Ranking pairs each of the top rows with all below it, or draws partners for each row."),
        _P("lambdarank_num_pair_per_sample", Integer(1, 2**32 - 1), None,
           "The number of top rows (32 by default), or of partners (1)."),
        _P("lambdarank_normalization", Flag(), True, "Evens out the queries' total gradients."),
        _P("lambdarank_score_normalization", Flag(), True,
           "Divides a pair's weight by the gap between its scores."),
        _P("lambdarank_unbiased", Flag(), False, "Estimates and removes position bias in clicks."),
        _P("lambdarank_bias_norm", _AMOUNT, 1.0, "The power of the norm that regularises it."),
        _P("ndcg_exp_gain", Flag(), True, "The gain of relevance y is 2^y - 1, or else y itself."),
    ],
    "Running": [
        _P("nthread", Integer(), 0,
           "Threads. 0 and -1 use every core that the process may; -2 leaves one free.",
           ("n_jobs",)),
        _P("verbosity", Integer(0, 3), 1,
           "0 hides the progress bar and the warnings about parameters."),
        _P("device", kinds.Device(), "cpu", "Training is on the CPU. Any other device warns."),
        _P("validate_parameters", Flag(), True,
           "False turns the error for an unknown parameter into a warning."),
    ],
}
# fmt: on

PARAMETERS = {row.name: row for rows in SECTIONS.values() for row in rows}
_SPELLINGS = {name: row for row in PARAMETERS.values() for name in (row.name, *row.aliases)}

# These describe the machine at hand, and not the model.
RUNNING = ("nthread", "n_jobs", "verbosity", "device")

# Names that tuned XGBoost's internals or that it has dropped. None changes what a model means.
RETIRED = (
    "debug_synchronize",
    "deterministic_histogram",
    "gpu_id",
    "max_cached_hist_node",
    "n_gpus",
    "predictor",
    "seed_per_iteration",
    "silent",
    "single_precision_histogram",
    "sketch_eps",
    "sparse_threshold",
    "use_label_encoder",
)

_NO_LINEAR = "hornbeam builds trees only. For a linear model, use scikit-learn's ElasticNet."
_NO_REFRESH = "Existing trees can't be refreshed or pruned. To add trees, pass xgb_model."
_ROUNDS = "Pass the number of rounds as train's num_boost_round or an estimator's n_estimators."
_DMATRIX = "It is an argument of DMatrix and of the estimators."
# Names, and names with a value, that XGBoost knows or that its users expect it to.
UNSUPPORTED: dict[str | tuple[str, str], str] = {
    ("booster", "gblinear"): _NO_LINEAR,
    ("tree_method", "gpu_hist"): "Use tree_method='hist'.",
    "feature_selector": _NO_LINEAR,
    "top_k": _NO_LINEAR,
    "updater": "Choose the algorithm with tree_method.",
    "process_type": _NO_REFRESH,
    "refresh_leaf": _NO_REFRESH,
    "default_direction": "Each split learns where missing values go.",
}
_MISPLACED = {
    "n_estimators": _ROUNDS,
    "num_boost_round": _ROUNDS,
    "num_round": _ROUNDS,
    "early_stopping_rounds": "It is an argument of train, of cv and of the estimators.",
    "enable_categorical": _DMATRIX,
    "missing": _DMATRIX,
    "feature_weights": _DMATRIX,
    "verbose": "Use verbosity, or the verbose argument of fit.",
}

ParamsLike = Mapping[str, Any] | Iterable[tuple[str, Any]]


class Params(dict[str, Any]):
    """The parameters that were given, under their main names. Any other reads as its default."""

    def __missing__(self, name: str) -> Any:
        return PARAMETERS[name].default


def read_params(given: ParamsLike | None) -> Params:
    """Checks a user's parameters. None stands for the default."""
    if isinstance(given, str):
        raise TypeError(f"Parameters are a dict or a list of pairs, but got {given!r}.")
    params = Params()
    spelt: dict[str, str] = {}
    unknown = []
    for name, value in given.items() if isinstance(given, Mapping) else given or ():
        if value is None:
            continue
        if isinstance(value, str) and (name, value) in UNSUPPORTED:
            raise XGBoostError(f"{name}={value!r} is not supported. {UNSUPPORTED[name, value]}")
        row = _SPELLINGS.get(name)
        if row is None:
            unknown.append(name)
            continue
        value = read_value(name, row.kind, value)
        if row.name == "eval_metric":
            value = row.read(params.get(row.name, []) + value)
        elif spelt.setdefault(row.name, name) != name and params[row.name] != value:
            raise XGBoostError(
                f"{spelt[row.name]}={params[row.name]!r} and {name}={value!r} are two names for "
                "one parameter. Give only one of them."
            )
        params[row.name] = value
    for name in unknown:
        _refuse(name, params)
    return params


def usable_params(saved: Mapping[str, Any]) -> Params:
    """The training parameters among those that a model was saved with."""
    params = Params()
    for name, value in saved.items():
        if value is not None and name in _SPELLINGS:
            with contextlib.suppress(XGBoostError):
                params[_SPELLINGS[name].name] = _SPELLINGS[name].read(value)
    return params


def _refuse(name: str, params: Params) -> None:
    if name in UNSUPPORTED:
        raise XGBoostError(f"The parameter {name} is not supported. {UNSUPPORTED[name]}")
    if name in RETIRED:
        if params["verbosity"] > 0:
            warnings.warn(f"The parameter {name} is retired and has no effect.", stacklevel=4)
        return
    nearest = difflib.get_close_matches(str(name), [*_SPELLINGS, "n_estimators"], n=1)
    advice = _MISPLACED.get(name) or (f"Did you mean {nearest[0]!r}?" if nearest else "")
    message = f"Unknown parameter {name!r}. {advice}".strip()
    if params["validate_parameters"]:
        raise XGBoostError(message)
    warnings.warn(message, stacklevel=4)
