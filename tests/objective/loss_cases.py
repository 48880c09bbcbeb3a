"""A valid random case for every objective and metric, and shortcuts into the engine."""

import numpy as np

from hornbeam._inputs import read_queries
from hornbeam._objectives import OBJECTIVES, Targets, make_loss, make_metric

AFT = [
    {"aft_loss_distribution": noise, "aft_loss_distribution_scale": 1.3}
    for noise in ("normal", "logistic", "extreme")
]
SETTINGS = {
    "reg:squaredlogerror": [{}, {"log_link": True}],
    "reg:pseudohubererror": [{"huber_slope": 2.5}],
    "reg:quantileerror": [{"quantile_alpha": [0.3]}, {"quantile_alpha": [0.1, 0.5, 0.8]}],
    "reg:expectileerror": [{"expectile_alpha": [0.3]}, {"expectile_alpha": [0.1, 0.5, 0.8]}],
    "multi:softprob": [{"num_class": 4}],
    "multi:softmax": [{"num_class": 3}],
    "reg:tweedie": [{"tweedie_variance_power": 1.0}, {"tweedie_variance_power": 1.7}],
    "survival:aft": AFT,
}
CASES = [(name, params) for name in OBJECTIVES for params in SETTINGS.get(name, [{}])]

# An objective that each metric suits.
METRIC_CASES = [
    *[(metric, "reg:squarederror", {}) for metric in ("rmse", "mae", "mape")],
    *[
        (metric, "reg:gamma", {})
        for metric in ("rmse", "rmsle", "gamma-nloglik", "gamma-deviance", "tweedie-nloglik@1.3")
    ],
    *[
        (metric, "binary:logistic", {})
        for metric in ("logloss", "error", "error@0.7", "auc", "aucpr", "ams@0.2", "ams@0")
    ],
    *[
        (metric, name, {"num_class": 4})
        for metric in ("mlogloss", "merror", "auc", "aucpr")
        for name in ("multi:softprob", "multi:softmax")
    ],
    *[(metric, "rank:ndcg", {}) for metric in ("ndcg@300", "ndcg@3", "ndcg@3-", "auc")],
    *[(metric, "rank:map", {}) for metric in ("map@300", "map@3", "map@3-", "pre@4", "aucpr")],
    *[("aft-nloglik", "survival:aft", params) for params in AFT],
    ("interval-regression-accuracy", "survival:aft", {}),
    ("ndcg@5", "rank:ndcg", {"ndcg_exp_gain": False}),
    ("error", "binary:hinge", {}),
    ("poisson-nloglik", "count:poisson", {}),
    ("cox-nloglik", "survival:cox", {}),
    ("mphe", "reg:pseudohubererror", {"huber_slope": 2.5}),
    ("quantile", "reg:quantileerror", {"quantile_alpha": [0.1, 0.5, 0.8]}),
    ("expectile", "reg:expectileerror", {"expectile_alpha": [0.1, 0.5, 0.8]}),
]


def case_id(value):
    return ",".join(map(str, value.values())) if isinstance(value, dict) else value


def draw_targets(name, params, rng, n, weighted=False, signal=0.0):
    """Targets that `name` accepts. They rise with `signal`, a value for each row."""
    z = rng.normal(size=n) + signal
    fields = {"labels": z}
    n_weights = n
    if name.startswith("binary") or name in ("reg:logistic", "rank:map"):
        fields["labels"] = (z > 0.4) * 1.0
    elif name.startswith("multi"):
        fields["labels"] = np.floor(2 * np.abs(z)) % params["num_class"]
    elif name in ("count:poisson", "reg:tweedie", "rank:ndcg", "rank:pairwise"):
        fields["labels"] = np.minimum(np.floor(np.exp(z)), 6)
    elif name in ("reg:gamma", "reg:squaredlogerror"):
        fields["labels"] = np.exp(z / 2)
    elif name == "survival:cox":
        fields["labels"] = np.exp(z) * rng.choice([-1, 1, 1], n)
    elif name == "survival:aft":
        time, kind = np.exp(z / 2), rng.integers(4, size=n)  # exact, right, left, both
        upper = np.choose(kind, [time, np.inf, time, time * rng.uniform(1.1, 3, n)])
        fields = {"lower": np.where(kind == 2, 0, time), "upper": upper}
    if name.startswith("rank"):
        qid = np.floor(np.linspace(0, 1, n) ** 3 * n / 20)  # a few long queries and many short
        fields["queries"] = read_queries(n, qid=qid)
        n_weights = len(fields["queries"].offsets) - 1
    if weighted:
        fields["weights"] = rng.uniform(0.2, 3, n_weights)
    return Targets(n, **fields)


def draw_case(name, params, rng, n=67, weighted=False):
    """A loss, its targets and margins. 67 rows leave a partial last vector."""
    loss = make_loss(name, params)
    targets = draw_targets(name, params, rng, n, weighted)
    margins = rng.normal(size=(loss.n_outputs(targets), n)) * 0.7
    return (
        loss,
        targets,
        np.exp(margins) if (name, params) == ("reg:squaredlogerror", {}) else margins,
    )


def derivatives(loss, targets, margins, n_threads=1):
    return loss.bind(targets, n_threads).derivatives(np.atleast_2d(margins), 0, n_threads)


def measure(metric, loss, targets, margins, n_threads=1):
    return make_metric(metric).bind(loss, targets, n_threads)(np.atleast_2d(margins), n_threads)


def to_dmatrix(library, X, targets, **extra):
    """The same data as XGBoost's or hornbeam's DMatrix."""
    return library.DMatrix(
        X,
        targets.labels,
        weight=targets.weights,
        group=None if targets.queries is None else np.diff(targets.queries.offsets),
        label_lower_bound=targets.lower,
        label_upper_bound=targets.upper,
        **extra,
    )
