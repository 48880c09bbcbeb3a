"""AutoClassifier and AutoRegressor beside the peers at their defaults: loss and time.

Tables come from `--data`, cut to 50,000 rows; those of over 100 columns wait for `--full`. Each
library gets the raw frame and its own handling of categories, and fits once.
"""

import importlib
from dataclasses import replace
from time import perf_counter

import pandas as pd

from bench import Comparison, data, seconds

MOST_ROWS, MOST_COLUMNS = 50_000, 100
SYNTHETIC = {"500 × 10": (500, 10, 2), "5k × 20, regression": (5000, 20, 0)}
# By the name in tables: the module, the start of the class names, and the name for threads.
LIBRARIES = {
    "hornbeam": ("hornbeam", "Auto", "n_jobs"),
    "XGBoost": ("xgboost", "XGB", "n_jobs"),
    "LightGBM": ("lightgbm", "LGBM", "n_jobs"),
    "CatBoost": ("catboost", "CatBoost", "thread_count"),
}


def splits(options, max_rows):
    """Each selected table's name and rows. Without `--data`, they are synthetic."""
    for name in filter(options.wants, data.scored_tables(options.data)):
        split = data.load_table(options.data, name, max_rows)
        if options.full or split.X.shape[1] <= MOST_COLUMNS:
            yield name, split
    for name in filter(options.wants, [] if options.data else SYNTHETIC):
        split = data.synthetic(*SYNTHETIC[name])
        yield name, replace(split, X=pd.DataFrame(split.X), X_test=pd.DataFrame(split.X_test))


def at_defaults(library, split, threads):
    """The library's model, and the rows in a form that it takes."""
    module, prefix, threads_name = LIBRARIES[library]
    params = {threads_name: threads}
    if module == "xgboost":
        params |= {"enable_categorical": True}
    elif module == "lightgbm":
        params |= {"verbose": -1}
    elif module == "catboost":
        columns = list(split.X.select_dtypes("category"))
        params |= {"cat_features": columns, "verbose": False, "allow_writing_files": False}
        # It refuses a missing category.
        X, X_test = (
            rows.assign(**{name: rows[name].cat.codes for name in columns})
            for rows in (split.X, split.X_test)
        )
        split = replace(split, X=X, X_test=X_test)
    name = prefix + ("Classifier" if split.classifies else "Regressor")
    return getattr(importlib.import_module(module), name)(**params), split


def measure(library, split, threads):
    """The test loss, and the seconds to fit and to predict the test rows."""
    model, split = at_defaults(library, split, threads)
    start = perf_counter()
    model.fit(split.X, split.y)
    fit = perf_counter() - start
    predict = model.predict_proba if split.classifies else model.predict
    return split.loss(model), fit, seconds(lambda: predict(split.X_test), 0.1)


def run(options):
    tables = Comparison("Test loss", unit="loss"), Comparison("Fit"), Comparison("Predict")
    libraries = [
        k for k, (module, *_) in LIBRARIES.items() if k == "hornbeam" or options.has(module)
    ]
    for name, split in splits(options, MOST_ROWS):
        results = [measure(library, split, options.threads) for library in libraries]
        for table, figures in zip(tables, zip(*results, strict=True), strict=True):
            table.add(name, dict(zip(libraries, figures, strict=True)))
    yield from tables
