"""Every objective, declared once."""

from typing import NamedTuple

from hornbeam._core.objective import Link

from .targets import ABOVE_MINUS_ONE, NOT_NEGATIVE, POSITIVE, PROBABILITIES, ZERO_OR_ONE, Domain


class Row(NamedTuple):
    """`kernel` is the loss's name in the engine, and `parameters` are those that it reads."""

    kernel: str
    link: Link
    metric: str
    labels: Domain | None = None
    parameters: tuple[str, ...] = ()
    several_labels: bool = False


_POSITIVES = ("scale_pos_weight",)
_TWEEDIE = ("tweedie_variance_power",)
_AFT = ("aft_loss_distribution", "aft_loss_distribution_scale")
_RANKING = (
    "lambdarank_pair_method",
    "lambdarank_num_pair_per_sample",
    "lambdarank_normalization",
    "lambdarank_score_normalization",
    "lambdarank_unbiased",
    "lambdarank_bias_norm",
    "ndcg_exp_gain",
)

# fmt: off
OBJECTIVES = {
    "reg:squarederror": Row("squared", Link.identity, "rmse", None, _POSITIVES, True),
    "reg:squaredlogerror":
        Row("squared_log", Link.identity, "rmsle", ABOVE_MINUS_ONE, _POSITIVES, True),
    "reg:absoluteerror": Row("absolute", Link.identity, "mae", None, (), True),
    "reg:pseudohubererror":
        Row("pseudo_huber", Link.identity, "mphe", None, ("huber_slope",), True),
    "reg:quantileerror": Row("quantile", Link.sorted, "quantile", None, ("quantile_alpha",)),
    "reg:expectileerror": Row("expectile", Link.chained, "expectile", None, ("expectile_alpha",)),
    "reg:logistic": Row("logistic", Link.logistic, "rmse", PROBABILITIES, _POSITIVES, True),
    "binary:logistic": Row("logistic", Link.logistic, "logloss", PROBABILITIES, _POSITIVES, True),
    "binary:logitraw":
        Row("raw_logistic", Link.identity, "logloss", PROBABILITIES, _POSITIVES, True),
    "binary:hinge": Row("hinge", Link.step, "error", ZERO_OR_ONE, _POSITIVES, True),
    "multi:softprob": Row("softmax", Link.softmax, "mlogloss", None, ("num_class",)),
    "multi:softmax": Row("softmax", Link.argmax, "mlogloss", None, ("num_class",)),
    "count:poisson":
        Row("poisson", Link.exp, "poisson-nloglik", NOT_NEGATIVE, ("max_delta_step",), True),
    "reg:gamma": Row("gamma", Link.exp, "gamma-deviance", POSITIVE, _POSITIVES, True),
    "reg:tweedie": Row("tweedie", Link.exp, "tweedie-nloglik", NOT_NEGATIVE, _TWEEDIE, True),
    "survival:cox": Row("cox", Link.exp, "cox-nloglik"),
    "survival:aft": Row("aft", Link.exp, "aft-nloglik", None, _AFT),
    "rank:ndcg": Row("rank_ndcg", Link.identity, "ndcg", NOT_NEGATIVE, _RANKING),
    "rank:map": Row("rank_map", Link.identity, "map", ZERO_OR_ONE, _RANKING),
    "rank:pairwise": Row("rank_pairwise", Link.identity, "ndcg", None, _RANKING),
}
# fmt: on


class Variant(NamedTuple):
    """What replaces an objective's kernel and link in a model that has the fitted `parameter`."""

    parameter: str
    kernel: str
    link: Link


# XGBoost's links for these learn only labels of some scales.
VARIANTS = {
    "reg:expectileerror": Variant("sorted_expectiles", "expectile", Link.sorted),
    "reg:squaredlogerror": Variant("log_link", "squared_log of log", Link.exp),
}

OLD_NAMES = {"reg:linear": "reg:squarederror"}

# The parameters that the engine's options take as they are, and the names they have there.
OPTIONS = {
    "scale_pos_weight": "scale_pos_weight",
    "huber_slope": "huber_slope",
    "tweedie_variance_power": "variance_power",
    "aft_loss_distribution_scale": "aft_scale",
    "lambdarank_normalization": "normalize_queries",
    "lambdarank_score_normalization": "normalize_scores",
    "lambdarank_unbiased": "unbiased",
    "lambdarank_bias_norm": "bias_norm",
    "ndcg_exp_gain": "exponential_gain",
}
