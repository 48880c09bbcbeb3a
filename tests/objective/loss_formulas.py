"""Slow, plain float64 formulas for the links, losses and metrics."""

import numpy as np
from scipy import integrate, special, stats
from sklearn.metrics import roc_auc_score

NOISES = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}


def softplus(x):
    return np.logaddexp(0, x)


def predictions(name, m):
    """From margins of shape (outputs, rows). Classes give probabilities."""
    if name in ("binary:logistic", "reg:logistic"):
        return special.expit(m)
    if name.startswith(("count", "survival")) or name in ("reg:gamma", "reg:tweedie"):
        return np.exp(m)
    if name.startswith("multi"):
        return special.softmax(m, axis=0)
    if name == "reg:expectileerror":
        return np.cumsum([m[0], *(1e-6 + softplus(m[1:]))], axis=0)
    return {"binary:hinge": (m > 0) * 1.0, "reg:quantileerror": np.sort(m, axis=0)}.get(name, m)


def aft(params, lower, upper, m):
    noise = NOISES[params.get("aft_loss_distribution", "normal")]
    scale = params.get("aft_loss_distribution_scale", 1)
    with np.errstate(all="ignore"):
        low, high = (np.log(lower) - m) / scale, (np.log(upper) - m) / scale
        mass = np.where(low > 0, noise.sf(low) - noise.sf(high), noise.cdf(high) - noise.cdf(low))
        return np.where(lower == upper, np.log(scale * lower) - noise.logpdf(low), -np.log(mass))


def cox(y, m, w):
    """Each row's weighted term of Breslow's partial likelihood."""
    risk = (np.abs(y) >= np.abs(y)[:, None]) @ (w * np.exp(m))
    return w * (y > 0) * (np.log(risk) - m)


def tweedie(y, p, power):
    if power == 1:
        return p - y * np.log(p)
    return p ** (2 - power) / (2 - power) - y * p ** (1 - power) / (1 - power)


def levels(params):
    return np.array(params.get("quantile_alpha") or params["expectile_alpha"])[:, None]


def smooth_loss(name, params, targets, m, start):
    """The weighted total that the objective descends in a round that starts at margins `start`."""
    y = targets.labels
    w = np.ones(targets.n_rows) if targets.weights is None else targets.weights
    if name == "survival:aft":
        return np.sum(w * aft(params, targets.lower, targets.upper, m))
    if "log_link" in params:
        return np.sum(w * (softplus(m) - np.log1p(y)) ** 2 / 2)
    if name == "survival:cox":
        return np.sum(cox(y, m[0], w))
    p, r = predictions(name, m), m - y
    s = np.average(np.sqrt(np.abs(start - y)), weights=w, axis=1)[:, None] ** 2
    if name == "reg:pseudohubererror":
        s = np.maximum(s, params["huber_slope"])
    formulas = {
        "reg:squarederror": lambda: r**2 / 2,
        "reg:squaredlogerror": lambda: (
            np.exp(2 * np.average(np.log1p(y), weights=w)) * (np.log1p(m) - np.log1p(y)) ** 2 / 2
        ),
        "reg:absoluteerror": lambda: s * np.hypot(s, r),
        "reg:pseudohubererror": lambda: s * np.hypot(s, r),
        "reg:quantileerror": lambda: (
            s / 2 * (s / 25 * np.logaddexp(25 * r / s, -25 * r / s) + (1 - 2 * levels(params)) * r)
        ),
        "reg:expectileerror": lambda: np.abs((p >= y) - levels(params)) * (p - y) ** 2 / 2,
        "binary:hinge": lambda: np.maximum(0, 1 - (2 * y - 1) * m),
        "multi:softprob": lambda: -np.log(p[y.astype(int), np.arange(len(y))]),
        "multi:softmax": lambda: -np.log(p[y.astype(int), np.arange(len(y))]),
        "count:poisson": lambda: tweedie(y, p, 1),
        "reg:gamma": lambda: y / p + m,
        "reg:tweedie": lambda: tweedie(y, p, params["tweedie_variance_power"]),
    }
    return np.sum(w * formulas.get(name, lambda: softplus(m) - y * m)())


def precision_area(y, score, w):
    area = hits = misses = 0.0
    for threshold in np.unique(score)[::-1]:
        more_hits, more_misses = (np.sum((w * part)[score == threshold]) for part in (y, 1 - y))
        step = (hits, hits + misses, more_hits, more_hits + more_misses)
        if more_hits:
            precision = integrate.quad(lambda t, a, b, c, d: (a + c * t) / (b + d * t), 0, 1, step)
            area += more_hits * precision[0]
        hits, misses = hits + more_hits, misses + more_misses
    return area / hits if hits and misses else np.nan


def query_score(metric, params, y, score):
    kind, _, top = metric.rstrip("-").partition("@")
    top, empty = int(top or len(y)), float(not metric.endswith("-"))
    ranked = y[np.argsort(-score, kind="stable")][:top]
    rank = np.arange(1, len(ranked) + 1)
    if kind == "aucpr":
        return precision_area(y, score, 1)
    if kind == "auc":
        leads = (score[:, None] - score)[y[:, None] > y]
        return np.mean((np.sign(leads) + 1) / 2) if leads.size else np.nan
    if kind == "pre":
        return ranked.mean()
    if not y.any():
        return empty
    if kind == "map":
        return np.sum(ranked * np.cumsum(ranked) / rank) / min(top, y.sum())
    lists = np.array([ranked, np.sort(y)[::-1][:top]])
    gains = 2**lists - 1 if params.get("ndcg_exp_gain", True) else lists
    return np.divide(*(gains @ (1 / np.log2(rank + 1))))


def significance(y, score, w, share):
    order = np.argsort(-score)
    s, b = np.cumsum((w * y)[order]), np.cumsum((w * (1 - y))[order]) + 10
    values = np.sqrt(2 * ((s + b) * np.log1p(s / b) - s))
    return values[int(share * len(y)) - 1] if share else values.max()


def metric_value(metric, name, params, targets, m):
    y, p = targets.labels, predictions(name, m)
    kind, _, argument = metric.partition("@")
    if targets.queries is not None:
        cuts = targets.queries.offsets[1:-1]
        queries = zip(np.split(y, cuts), np.split(m[0], cuts), strict=True)
        scores = np.ma.masked_invalid([query_score(metric, params, *query) for query in queries])
        return np.ma.average(scores, weights=targets.weights)
    w = np.ones(targets.n_rows) if targets.weights is None else targets.weights
    if kind in ("auc", "aucpr"):
        truths = [y] if len(p) == 1 else [(y == k) * 1.0 for k in range(len(p))]
        areas = [
            roc_auc_score(t, s, sample_weight=w) if kind == "auc" else precision_area(t, s, w)
            for t, s in zip(truths, p, strict=True)
        ]
        return np.average(areas, weights=[w @ t if kind == "auc" else 1 for t in truths])
    if kind == "ams":
        return significance(y, p[0], w, float(argument))
    if kind == "cox-nloglik":
        return np.sum(cox(y, m[0], w)) / np.sum(w[y > 0])
    slope = params.get("huber_slope")
    values = {
        "rmse": lambda: (p - y) ** 2,
        "rmsle": lambda: (np.log1p(p) - np.log1p(y)) ** 2,
        "mae": lambda: np.abs(p - y),
        "mape": lambda: np.abs((p - y) / y),
        "mphe": lambda: slope**2 * (np.hypot(1, (p - y) / slope) - 1),
        "quantile": lambda: ((p >= y) - levels(params)) * (p - y),
        "expectile": lambda: np.abs((p >= y) - levels(params)) * (p - y) ** 2,
        "logloss": lambda: -y * np.log(p) - (1 - y) * np.log1p(-p),
        "error": lambda: (p > float(argument or 0.5)) != y,
        "mlogloss": lambda: -np.log(p[y.astype(int), np.arange(len(y))]),
        "merror": lambda: p.argmax(axis=0) != y,
        "poisson-nloglik": lambda: special.gammaln(y + 1) + tweedie(y, p, 1),
        "gamma-nloglik": lambda: y / p + np.log(p),
        "gamma-deviance": lambda: 2 * (np.log(p / y) + y / p - 1),
        "tweedie-nloglik": lambda: tweedie(y, p, float(argument)),
        "aft-nloglik": lambda: aft(params, targets.lower, targets.upper, m),
        "interval-regression-accuracy": lambda: (targets.lower <= p) & (p <= targets.upper),
    }[kind]()
    mean = np.average(np.atleast_2d(values), weights=w, axis=1).mean()
    return np.sqrt(mean) if kind in ("rmse", "rmsle") else mean
