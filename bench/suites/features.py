"""Each training feature beside XGBoost: cv, DART, approx, exact, categories, sparse and more."""

import importlib
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from bench import Comparison, data, seconds

PARAMS = {"objective": "binary:logistic", "max_depth": 6, "learning_rate": 0.1}
VARIATIONS = {
    "plain": {},
    "DART": {"rate_drop": 0.1},
    "approx": {"tree_method": "approx"},
    "monotone constraints": {"monotone_constraints": "(1,-1,1,-1)"},
    "interaction constraints": {"interaction_constraints": "[[0,1,2,3,4,5],[5,6,7,8,9,10]]"},
    "rows and columns sampled": {"subsample": 0.5, "colsample_bynode": 0.5},
    "gradient-based sampling": {"subsample": 0.3, "sampling_method": "gradient_based"},
    "4 parallel trees": {"num_parallel_tree": 4, "subsample": 0.8},
    "63 leaves by gain": {"grow_policy": "lossguide", "max_leaves": 63, "max_depth": 0},
}
CATEGORICAL_TABLES = ("adult", "amazon_access", "flights")


def train(xgb, split, params, rounds, **arguments):
    """Each job runs from the raw table, and returns a function that gives its test loss."""
    booster = xgb.train(params, xgb.DMatrix(split.X, split.y), rounds, **arguments)
    return partial(test_loss, xgb, booster, split)


def test_loss(xgb, booster, split):
    chances = booster.predict(xgb.DMatrix(split.X_test)).astype(np.float64)
    if chances.ndim == 2:
        chances /= chances.sum(axis=1, keepdims=True)
    return log_loss(split.y_test, chances)


def watch(xgb, split, params, rounds):
    dtrain, dtest = xgb.DMatrix(split.X, split.y), xgb.DMatrix(split.X_test, split.y_test)
    evals = [(dtrain, "train"), (dtest, "test")]
    booster = xgb.train(
        params, dtrain, rounds, evals=evals, early_stopping_rounds=rounds, verbose_eval=False
    )
    return partial(test_loss, xgb, booster, split)


def cross_validate(xgb, split, params, rounds):
    table = xgb.cv(params, xgb.DMatrix(split.X, split.y), rounds, nfold=5)
    return lambda: table["test-logloss-mean"].iloc[-1]


def update_by_hand(xgb, split, params, rounds):
    dtrain, dtest = xgb.DMatrix(split.X, split.y), xgb.DMatrix(split.X_test, split.y_test)
    booster = xgb.Booster(params, [dtrain, dtest])
    for epoch in range(rounds):
        booster.update(dtrain, epoch)
        booster.eval(dtest)
    return partial(test_loss, xgb, booster, split)


def continue_training(xgb, split, params, rounds):
    earlier = xgb.train(params, xgb.DMatrix(split.X, split.y), rounds // 2)
    return train(xgb, split, params, rounds // 2, xgb_model=earlier)


def logistic(margins, matrix):
    chances = expit(margins)
    return chances - matrix.get_label(), chances * (1 - chances)


def with_categories(split, n_levels=100):
    """The first ten columns become categories, whose codes are in no useful order."""

    def convert(X):
        codes = (expit(1.7 * X[:, :10]) * n_levels).astype(int).clip(0, n_levels - 1)
        codes = np.random.default_rng(0).permutation(n_levels)[codes]
        frame = pd.DataFrame(X)
        for column, values in enumerate(codes.T):
            frame[column] = pd.Categorical.from_codes(values, range(n_levels))
        return frame

    return replace(split, X=convert(split.X), X_test=convert(split.X_test))


def held_out(X, y):
    X, X_test, y, y_test = train_test_split(X, y, random_state=0)
    return data.Split("binary", X, y, X_test, y_test)


def word_counts(n_rows, n_columns, per_row=30):
    """Sparse rows whose columns are as unevenly common as words are."""
    rng = np.random.default_rng(0)
    columns = (n_columns ** rng.random(n_rows * per_row)).astype(np.int32)
    rows = np.arange(n_rows, dtype=np.int32).repeat(per_row)
    X = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (n_rows, n_columns))
    signal = X @ (rng.normal(size=n_columns) * (np.arange(n_columns) < 500))
    return held_out(X, signal + rng.logistic(size=n_rows) > np.median(signal))


def stored_sparse(path):
    return held_out(sparse.load_npz(path), np.load(path.with_suffix(".target.npy")))


def cases(options, n_rows):
    """The name, a function that makes the rows, the job, and the parameters."""
    dense = partial(data.synthetic, n_rows, 28, n_test=n_rows // 4)
    small = partial(data.synthetic, 2_000, 20, n_test=500)
    for name, params in VARIATIONS.items():
        yield name, dense, train, params
    yield (
        f"exact, {n_rows // 5:,} rows",
        partial(data.synthetic, n_rows // 5, 28),
        train,
        {"tree_method": "exact"},
    )
    for name, rows in {"": dense, ", 2,000 rows": small}.items():
        yield f"5-fold cv{name}", rows, cross_validate, {}
        yield f"two evaluation sets{name}", rows, watch, {}
        yield f"update and eval in a loop{name}", rows, update_by_hand, {}
        yield f"custom loss{name}", rows, partial(train, obj=logistic), {}
    yield "two evaluation sets, auc", dense, watch, {"eval_metric": "auc"}
    yield "continued training", dense, continue_training, {}
    vector = {"objective": "multi:softprob", "num_class": 5, "multi_strategy": "multi_output_tree"}
    yield "vector leaves, 5 classes", partial(dense, classes=5), train, vector
    yield "10 categorical columns", lambda: with_categories(dense()), train, {}
    for n_columns in (20_000, 1_000_000) if options.full else (20_000,):
        yield f"sparse, {n_columns:,} columns", partial(word_counts, n_rows, n_columns), train, {}
    for name in sorted({*CATEGORICAL_TABLES} & {*data.table_names(options.data)}):
        yield name, partial(data.load_table, options.data, name, 2 * n_rows), train, {}
    for path in sorted(options.data.glob("*.npz")) if options.data else ():
        yield path.stem, partial(stored_sparse, path), train, {}


def measure(job):
    results = []
    return seconds(lambda: results.append(job()), budget=0.2), results[-1]()


def run(options):
    n_rows, rounds = (500_000, 100) if options.full else (50_000, 50)
    names = ["hornbeam", "XGBoost"] if options.has("xgboost") else ["hornbeam"]
    times = Comparison(f"Training features: {rounds} rounds, on {n_rows:,} rows unless stated")
    losses = Comparison("Their test log loss", unit="loss")
    libraries = {name: importlib.import_module(name.lower()) for name in names}
    for xgb in libraries.values():  # so that no case pays for imports
        cross_validate(xgb, data.synthetic(200, 5, n_test=10), PARAMS, 1)
    for case, make_rows, job, params in cases(options, n_rows):
        if options.wants(case):
            arguments = make_rows(), PARAMS | params | {"nthread": options.threads}, rounds
            results = {
                name: measure(partial(job, xgb, *arguments)) for name, xgb in libraries.items()
            }
            times.add(case, {name: result[0] for name, result in results.items()})
            losses.add(case, {name: result[1] for name, result in results.items()})
    yield times
    yield losses
