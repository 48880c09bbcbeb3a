"""Test loss on tables with categorical columns, beside LightGBM and XGBoost. Needs --data."""

from functools import partial

import hornbeam
from bench import Comparison, data
from bench.report import OURS

MOST_ROWS = 50_000

# The XGB classes keep XGBoost's defaults, whose larger steps overfit with or without categories.
LIGHTGBMS_TREES = {
    "learning_rate": 0.1,
    "grow_policy": "lossguide",
    "max_leaves": 31,
    "max_depth": 0,
}


def peers(options, kind):
    if options.has("lightgbm"):
        import lightgbm

        yield "LightGBM", partial(getattr(lightgbm, f"LGBM{kind}"), verbose=-1)
    if options.has("xgboost"):
        import xgboost

        yield "XGBoost", getattr(xgboost, f"XGB{kind}")


def run(options):
    defaults = Comparison("Test loss on categorical tables, each at its defaults", unit="loss")
    alike = Comparison("The same, with LightGBM's learning rate and 31 leaves", unit="loss")
    for name in filter(options.wants, data.scored_tables(options.data)):
        split = data.load_table(options.data, name, MOST_ROWS)
        if split.X.select_dtypes("category").empty:
            continue

        def loss(make, split=split, **params):
            return split.loss(make(n_jobs=options.threads, **params).fit(split.X, split.y))

        kind = "Classifier" if split.classifies else "Regressor"
        ours = getattr(hornbeam, f"XGB{kind}")
        losses = {peer: loss(make) for peer, make in peers(options, kind)}
        defaults.add(name, {OURS: loss(ours)} | losses)
        losses.pop("XGBoost", None)
        alike.add(name, {OURS: loss(ours, **LIGHTGBMS_TREES)} | losses)
    yield defaults
    yield alike
