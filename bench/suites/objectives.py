"""Each objective's fit, and each metric on an evaluation set, beside XGBoost."""

import importlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bench import Comparison, data, seconds

ROUNDS = 100
LEVELS = [0.1, 0.5, 0.9]
ROWS = 50_000


@dataclass(frozen=True)
class Problem:
    """A DMatrix's arguments, for the training rows and for the test rows."""

    train: dict
    test: dict


def from_split(split, fields=lambda y, extra: {"label": y}):
    split = split.as_arrays()
    return Problem(
        {"data": split.X, **fields(split.y, split.extra)},
        {"data": split.X_test, **fields(split.y_test, split.extra_test)},
    )


def rates(y, extra):
    return {"label": y / extra["_exposure"], "weight": extra["_exposure"]}


def signed_times(y, extra):
    return {"label": np.where(extra["_event"] == 1, y, -y)}


def intervals(y, extra):
    return {"label_lower_bound": y, "label_upper_bound": np.where(extra["_event"] == 1, y, np.inf)}


def by_query(X, relevance, qid):
    """A quarter of the queries are held out."""
    parts = (qid % 4 != 0, qid % 4 == 0)
    return Problem(
        *({"data": X[rows], "label": relevance[rows], "qid": qid[rows]} for rows in parts)
    )


def real_queries(folder, binary):
    table = pd.read_parquet(folder / "lightgbm_rank.parquet")
    relevance, qid = table.pop("target").to_numpy(float), pd.factorize(table.pop("_group"))[0]
    return by_query(table.to_numpy(np.float32), (relevance > 1) * 1.0 if binary else relevance, qid)


def synthetic_queries(binary):
    split = data.synthetic(ROWS, 50, classes=0)
    relevance = np.digitize(split.y, [3] if binary else [0, 2, 4, 6]) * 1.0
    return by_query(split.X, relevance, np.arange(ROWS) // 100)


def synthetic_survival(fields):
    split = data.synthetic(ROWS, 28, classes=0)
    rng = np.random.default_rng(0)
    events = [{"_event": rng.random(len(y)) < 0.7} for y in (split.y, split.y_test)]
    times = {"y": np.exp(split.y / 3), "y_test": np.exp(split.y_test / 3)}
    return from_split(replace(split, **times, extra=events[0], extra_test=events[1]), fields)


def cases(options):
    """(table, objective, a function that makes the problem, parameters)."""
    folder, limit = options.data, None if options.full else 2 * ROWS

    def real(name, objective, *fields, **params):
        return (
            name,
            objective,
            lambda: from_split(data.load_table(folder, name, limit), *fields),
            params,
        )

    def regression():
        return from_split(data.synthetic(ROWS, 28, classes=0))

    yield "synthetic", "reg:absoluteerror", regression, {}
    yield "synthetic", "reg:quantileerror", regression, {"quantile_alpha": 0.9}
    yield "synthetic", "survival:cox", lambda: synthetic_survival(signed_times), {}
    yield "synthetic", "survival:aft", lambda: synthetic_survival(intervals), {}
    yield "synthetic", "rank:ndcg", lambda: synthetic_queries(False), {}
    yield (
        "synthetic",
        "rank:map",
        lambda: synthetic_queries(True),
        {"lambdarank_pair_method": "mean"},
    )
    tables = [
        real("fremtpl2", "count:poisson", rates),
        real("bemtpl97", "count:poisson", rates),
        real("bemtpl97", "reg:tweedie", rates),
        real("bike_sharing", "count:poisson"),
        real("bike_sharing", "reg:tweedie"),
        real("bike_sharing", "reg:squaredlogerror"),
        real("bike_sharing", "reg:quantileerror", quantile_alpha=LEVELS),
        real("california_housing", "reg:absoluteerror"),
        real("california_housing", "reg:pseudohubererror"),
        real("diamonds", "reg:pseudohubererror", huber_slope=20_000),
        real("california_housing", "reg:expectileerror", expectile_alpha=LEVELS),
        real("diamonds", "reg:gamma"),
        real("adult", "binary:hinge"),
        real("adult", "binary:logitraw", eval_metric="auc"),
        real("support2", "survival:cox", signed_times),
        real("support2", "survival:aft", intervals, aft_loss_distribution_scale=2),
        ("lightgbm_rank", "rank:ndcg", lambda: real_queries(folder, False), {}),
        ("lightgbm_rank", "rank:pairwise", lambda: real_queries(folder, False), {}),
        ("lightgbm_rank", "rank:map", lambda: real_queries(folder, True), {}),
    ]
    yield from (case for case in tables if case[0] in data.table_names(folder))


def timed_fit(library, problem, params):
    """The time from arrays to a model, and the model."""
    models = []

    def fit():
        models[:] = [library.train(params, library.DMatrix(**problem.train), ROUNDS)]

    time = seconds(fit, budget=0.2)
    return time, models[0]


def held_out_score(hornbeam, model, problem, params):
    """By hornbeam's metric for both libraries, so that only the models differ."""
    if not isinstance(model, hornbeam.Booster):
        model = hornbeam.Booster(model_file=model.save_raw("ubj"))
        model.set_param({key: params[key] for key in params.keys() & {"eval_metric"}})
    metric, value = model.eval(hornbeam.DMatrix(**problem.test)).split("eval-")[1].split(":")
    return metric, float(value)


def fits(options, libraries):
    table = Comparison(f"Fit by objective, {ROUNDS} rounds, with the test metric")
    for name, objective, make_problem, extra in cases(options):
        if not options.wants(case := f"{objective}, {name}"):
            continue
        problem = make_problem()
        params = {"objective": objective, "eta": 0.1, "nthread": options.threads, **extra}
        times, notes = {}, {}
        for title, library in libraries.items():
            times[title], model = timed_fit(library, problem, params)
            notes["metric"], score = held_out_score(libraries["hornbeam"], model, problem, params)
            notes[f"{title}'s"] = f"{score:.5g}"
        table.add(case, times, notes)
    return table


def metric_cases(n_rows):
    """(metric, objective and its parameters, the DMatrix's arguments)."""
    rng = np.random.default_rng(0)
    margins = rng.normal(size=n_rows)
    y = margins + rng.normal(size=n_rows)
    times, qid = np.exp(y), np.arange(n_rows) // 100
    binary = {"label": y > 0, "base_margin": margins}
    positive = {"label": times, "base_margin": margins}
    classes = {"label": rng.integers(5, size=n_rows), "base_margin": rng.normal(size=(n_rows, 5))}
    bounds = {**intervals(times, {"_event": rng.random(n_rows) < 0.7}), "base_margin": margins}
    for metric in ("rmse", "mae"):
        yield metric, {"objective": "reg:squarederror"}, positive
    for metric in ("logloss", "error", "auc", "aucpr"):
        yield metric, {"objective": "binary:logistic"}, binary
    for metric in ("mlogloss", "merror", "auc"):
        yield metric, {"objective": "multi:softprob", "num_class": 5}, classes
    for metric in ("poisson-nloglik", "gamma-deviance", "tweedie-nloglik@1.5"):
        yield metric, {"objective": "reg:gamma"}, positive
    yield "cox-nloglik", {"objective": "survival:cox"}, positive
    yield "aft-nloglik", {"objective": "survival:aft"}, bounds
    for metric in ("ndcg@10", "map@10", "pre@10", "auc"):
        yield metric, {"objective": "rank:ndcg"}, {**binary, "qid": qid}


def metrics(options, libraries):
    n_rows = 1_000_000 if options.full else 200_000
    table = Comparison(f"One evaluation of {n_rows:,} rows whose margins are known")
    for metric, params, fields in metric_cases(n_rows):
        if not options.wants(case := f"{metric} metric, {params['objective']}"):
            continue
        settings = {**params, "eval_metric": metric, "nthread": options.threads}
        times = {}
        for title, library in libraries.items():
            matrix = library.DMatrix(np.zeros((n_rows, 1), np.float32), **fields)
            booster = library.Booster(settings, [matrix])
            booster.update(matrix, 0)
            booster.eval(matrix)
            times[title] = seconds(lambda b=booster, m=matrix: b.eval(m), budget=0.1)
        table.add(case, times)
    return table


def run(options):
    libraries = {"hornbeam": importlib.import_module("hornbeam")}
    if options.has("xgboost"):
        libraries["XGBoost"] = importlib.import_module("xgboost")
    yield fits(options, libraries)
    yield metrics(options, libraries)
