"""Many inputs, shapes, parameters and calls beside XGBoost, with the worst ratio first."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from bench import Comparison, calls, data, seconds
from bench.containers import CONTAINERS
from bench.libraries import LIBRARIES


@dataclass(frozen=True)
class Cell:
    """A case. Its defaults are the grid's centre, from which each case changes a thing or two."""

    call: Callable = calls.fit
    rows: int = 20_000
    columns: int = 20
    classes: int = 2
    container: str = "float32"
    params: dict = field(default_factory=dict)
    table: str | None = None


CENTRE = {"n_estimators": 30, "learning_rate": 0.1, "max_depth": 6, "enable_categorical": True}
VARIATIONS = [
    *({"max_depth": depth} for depth in (1, 3, 10, 16)),
    *({"max_bin": bins} for bins in (16, 64, 1024)),
    {"grow_policy": "lossguide", "max_leaves": 63, "max_depth": 0},
    {"subsample": 0.5},
    {"colsample_bytree": 0.5},
    {"colsample_bynode": 0.3},
    {"monotone_constraints": "(1,-1,1)"},
    {"interaction_constraints": "[[0,1,2,3],[4,5,6]]"},
    {"n_jobs": 1},
]
METRICS = {
    2: ["logloss", "error", "auc", "aucpr"],
    5: ["mlogloss", "merror"],
    0: ["rmse", "mae", "mape", "mphe"],
}


def fit_cells(full):
    for container in CONTAINERS:
        yield container, Cell(container=container)
    shapes = [(200, 20), (2_000, 20), (200_000, 20), (20_000, 3), (20_000, 200), (500, 1_000)]
    if full:
        shapes += [(2_000_000, 20), (10_000_000, 10), (1_000_000, 3), (10_000, 5_000)]
    for rows, columns in shapes:
        yield f"{rows:,} × {columns:,}", Cell(rows=rows, columns=columns)
    for classes in (3, 10, 100) if full else (3, 10):
        yield f"{classes} classes", Cell(classes=classes)
    for params in VARIATIONS:
        yield ", ".join(f"{k}={v}" for k, v in params.items()), Cell(params=params)
    yield "regression", Cell(classes=0)
    yield "weights", Cell(calls.fit_weighted)
    yield "custom loss", Cell(classes=0, params={"objective": calls.squared_error})
    for classes, metrics in METRICS.items():
        for metric in metrics:
            cell = Cell(calls.fit_watched, classes=classes, params={"eval_metric": metric})
            yield f"eval_set with {metric}", cell
    yield "train", Cell(calls.train)
    yield "cv", Cell(calls.cross_validate)
    yield "GridSearchCV", Cell(calls.grid_search)


def predict_cells():
    for container in CONTAINERS:
        yield container, Cell(calls.predict, container=container)
    for n_rows in (1, 10, 100, 1_000):
        yield f"batch of {n_rows:,}", Cell(partial(calls.predict, n_rows=n_rows))
    yield "batch of 1, pandas", Cell(partial(calls.predict, n_rows=1), container="pandas")
    yield "max_depth=12", Cell(calls.predict, params={"max_depth": 12})
    yield "10 classes", Cell(calls.predict, classes=10)
    yield "stages", Cell(calls.predict_stages)
    yield "DMatrix", Cell(calls.predict_native)
    for kind, n_rows in {"pred_leaf": None, "pred_contribs": 1000, "pred_interactions": 50}.items():
        yield kind, Cell(partial(calls.predict_native, n_rows=n_rows, **{kind: True}))


def cells(options):
    yield from ((f"fit: {name}", cell) for name, cell in fit_cells(options.full))
    yield from ((f"predict: {name}", cell) for name, cell in predict_cells())
    yield "pickle and back", Cell(calls.pickle_and_back)
    for suffix in ("json", "ubj"):
        yield f"save and load .{suffix}", Cell(partial(calls.save_and_load, suffix=suffix))
    for name in data.scored_tables(options.data):
        yield f"fit: {name}", Cell(table=name)
        yield f"predict: {name}", Cell(calls.predict, table=name)


def rows_of(cell, options):
    if cell.table:
        return data.load_table(options.data, cell.table, None if options.full else cell.rows)
    split = data.synthetic(cell.rows, cell.columns, cell.classes, n_test=10_000)
    convert = CONTAINERS[cell.container]
    return replace(split, X=convert(split.X), X_test=convert(split.X_test))


def run(options):
    names = ["hornbeam", "XGBoost"] if options.has("xgboost") else ["hornbeam"]
    libraries = {name: importlib.import_module(LIBRARIES[name][0]) for name in names}
    table = Comparison(
        f"The grid, around {Cell.rows:,} × {Cell.columns} and {CENTRE['n_estimators']} rounds",
        worst_first=True,
    )
    for case, cell in cells(options):
        if options.wants(case):
            split = rows_of(cell, options)
            params = CENTRE | {"n_jobs": options.threads} | cell.params
            timed = {name: cell.call(xgb, split, params) for name, xgb in libraries.items()}
            table.add(case, {name: seconds(call, budget=0.2) for name, call in timed.items()})
    yield table
