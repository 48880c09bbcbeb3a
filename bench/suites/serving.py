"""Every way to predict with awkward models, as a grid of speed-ups over XGBoost on the same trees.

It looks for the slowest path that a user can meet. `--only` selects models.
"""

import pickle
import sys
from functools import partial
from time import sleep

import numpy as np
import pandas as pd
from scipy import sparse

import hornbeam
from bench import Table, data, seconds
from bench.report import format_ratio, format_seconds
from bench.suites.predict import repeated

BATCH_ROWS = 20_000
BUDGET = 0.02


def numbers(n_rows, n_columns, classes=2):
    split = data.synthetic(n_rows, n_columns, classes, n_test=5000)
    return split.X, split.y, split.X_test


def heavy_tailed():
    X, y, X_test = numbers(30_000, 28, classes=0)
    return X, np.exp(y / 2), X_test


def categories():
    rng = np.random.default_rng(0)
    levels = [3, 10, 40, 200, 1000] * 3
    codes = [rng.integers(n, size=25_000) for n in levels]
    y = sum(rng.standard_normal(n)[own] for n, own in zip(levels, codes, strict=True))
    X = pd.DataFrame({f"c{i}": pd.Categorical(own) for i, own in enumerate(codes)})
    return X[:20_000], y[:20_000], X[20_000:]


def words():
    rng = np.random.default_rng(0)
    n_rows, n_columns, per_row = 15_000, 20_000, 40
    columns = (n_columns ** rng.random(n_rows * per_row)).astype(int)
    rows = np.repeat(np.arange(n_rows), per_row)
    X = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
    y = X @ rng.standard_normal(n_columns)
    return X[:10_000], y[:10_000], X[10_000:]


USUAL = partial(numbers, 30_000, 28)
BINARY = {"objective": "binary:logistic"}
SOFTMAX = {"objective": "multi:softprob"}
LOSS_GUIDED = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 255}
VECTOR_LEAVES = {"num_class": 10, "multi_strategy": "multi_output_tree"}

# name: (table, rounds, parameters)
MODELS = {
    "5 trees of depth 3": (USUAL, 5, BINARY | {"max_depth": 3}),
    "300 stumps": (USUAL, 300, BINARY | {"max_depth": 1}),
    "depth 6": (USUAL, 100, BINARY),
    "depth 16": (partial(numbers, 30_000, 28, 0), 50, {"max_depth": 16}),
    "lopsided, 255 leaves": (heavy_tailed, 100, LOSS_GUIDED),
    "2,000 trees": (partial(numbers, 5000, 28, 0), 2000, {"eta": 0.01}),
    "3 columns, 1,024 bins": (partial(numbers, 30_000, 3, 0), 100, {"max_bin": 1024}),
    "2,000 columns": (partial(numbers, 2000, 2000, 0), 100, {"colsample_bytree": 0.1}),
    "100 classes": (partial(numbers, 5000, 28, 100), 10, SOFTMAX | {"num_class": 100}),
    "10 classes in a leaf": (partial(numbers, 10_000, 28, 10), 50, SOFTMAX | VECTOR_LEAVES),
    "categories": (categories, 100, {}),
    "sparse, 20,000 columns": (words, 100, {}),
}


def train(case, threads):
    """The model, and rows that it has not seen."""
    table, rounds, params = MODELS[case]
    X, y, X_test = table()
    params = {"eta": 0.1, "nthread": threads} | params
    return hornbeam.train(params, hornbeam.DMatrix(X, y), rounds), X_test


def calls(library, booster, X):
    """Yields each call's name and function. Inputs are made outside the timing."""
    for n_rows in (1, 8, 32, 256, 2048, BATCH_ROWS):
        batch = repeated(X, n_rows)
        yield f"{n_rows:,}", partial(booster.inplace_predict, batch)
    if isinstance(X, np.ndarray):
        rows = batch[: 10_000_000 // X.shape[1]]
        yield "float64", partial(booster.inplace_predict, rows.astype(np.float64))
        yield "Fortran", partial(booster.inplace_predict, np.asfortranarray(rows))
        yield "pandas", partial(booster.inplace_predict, pd.DataFrame(rows))
    yield "2 rounds", partial(booster.inplace_predict, batch, iteration_range=(0, 2))

    def through_dmatrix(rows, **flags):  # a new one each time, as both keep margins in it
        return booster.predict(library.DMatrix(rows, enable_categorical=True), **flags)

    yield "DMatrix", partial(through_dmatrix, repeated(X, 5000))
    yield "leaves", partial(through_dmatrix, repeated(X, 5000), pred_leaf=True)
    if "multi_output_tree" not in booster.save_config():  # XGBoost can't explain these
        yield "SHAP, 1", partial(through_dmatrix, repeated(X, 1), pred_contribs=True)
        rows = repeated(X, 64)
        yield "SHAP, 64", partial(through_dmatrix, rows, pred_contribs=True)
        rows = repeated(X, 500)
        yield "Saabas", partial(through_dmatrix, rows, pred_contribs=True, approx_contribs=True)
    pickled = pickle.dumps(booster)
    for n_rows in (1, 2048):
        rows = repeated(X, n_rows)
        yield f"unpickle, {n_rows:,}", lambda rows=rows: pickle.loads(pickled).inplace_predict(rows)


def in_xgboost(booster, params, threads):
    import xgboost

    peer = xgboost.Booster(model_file=booster.save_raw())
    peer.set_attr(hornbeam_model=None)
    peer.set_param({"nthread": threads, "multi_strategy": params.get("multi_strategy")})
    return peer


def time_all(named_calls):
    """One library at a time, since XGBoost's threads spin for a while after each call."""
    sleep(0.05)
    for call in named_calls.values():
        call()  # prepares what a model in service keeps
    return {name: seconds(call, BUDGET) for name, call in named_calls.items()}


def run(options):
    if not options.has("xgboost"):
        return
    import xgboost

    table = Table("Speed-up over XGBoost by rows in a batch, and by kind of call")
    for case in filter(options.wants, MODELS):
        booster, X = train(case, options.threads)
        theirs = dict(calls(xgboost, in_xgboost(booster, MODELS[case][2], options.threads), X))
        ours = dict(calls(hornbeam, booster, X))
        own, peer = time_all(ours), time_all(theirs)
        table.add(case, {name: format_ratio(peer[name] / own[name]) for name in peer})
        shown = (f"{name}: {format_seconds(time)}" for name, time in own.items())
        print(f"  {case}:", "; ".join(shown), file=sys.stderr)
    yield table
