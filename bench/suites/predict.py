"""Prediction beside XGBoost, oneDAL, onnxruntime and bonsai-gbt: batches, batch sizes, one row.

All run the same trees, which hornbeam trains and hands over in XGBoost's format or as ONNX.
bonsai-gbt reads neither, so it trains its own to the same depth.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

import hornbeam
from bench import Comparison, data, seconds
from bench.libraries import Settings, make_model

BATCH_ROWS = 100_000
BUDGET = 0.25

# name: (depth, rounds)
REAL_TABLES = {
    "covertype": (8, 100),
    "california_housing": (10, 100),
    "higgs_sample": (6, 100),
    "letter": (6, 20),
    "fashion_mnist": (6, 10),
    "adult": (6, 100),
    "flights": (6, 100),
    "amazon_access": (6, 100),
}
AS_FRAMES = ("adult", "flights", "amazon_access")  # with their categories


def trained_models(options):
    """Yields each case's name, a fitted estimator and some held-out rows."""

    def fit(split, depth, rounds=100):
        settings = Settings(options.threads, rounds, depth)
        model = make_model("hornbeam", split.classifies, settings)
        return model.fit(split.X, split.y), split.X_test

    for depth in (3, 6, 8, 10, 12):
        if options.wants(case := f"28 columns, depth {depth}"):
            yield case, *fit(data.synthetic(100_000, 28), depth)
    if options.wants(case := "28 columns, 30% missing, depth 6"):
        yield case, *fit(data.synthetic(50_000, 28, missing=0.3), 6)
    if options.wants(case := "500 columns, depth 6"):
        yield case, *fit(data.synthetic(10_000, 500), 6)
    for name, (depth, rounds) in REAL_TABLES.items():
        if name in data.table_names(options.data) and options.wants(
            case := f"{name}, depth {depth}"
        ):
            split = data.load_table(options.data, name, 10_000 if "mnist" in name else 60_000)
            split = for_xgboost(split) if name in AS_FRAMES else split.as_arrays()
            yield case, *fit(split, depth, rounds)


def for_xgboost(split):
    """XGBoost refuses a category that training didn't see, and rounds numbers to float32."""
    X, X_test = split.X.copy(), split.X_test.copy()
    for name in X.select_dtypes("category"):
        X[name] = X[name].cat.remove_unused_categories()
        X_test[name] = X_test[name].cat.set_categories(X[name].cat.categories)
    floats = dict.fromkeys(X.select_dtypes("float"), np.float32)
    return replace(split, X=X.astype(floats), X_test=X_test.astype(floats))


def in_xgboost(model, threads):
    """The same model as XGBoost's estimator."""
    import xgboost

    peer = (xgboost.XGBClassifier if hasattr(model, "classes_") else xgboost.XGBRegressor)()
    peer.load_model(model.get_booster().save_raw("ubj"))
    return peer.set_params(n_jobs=threads)


def repeated(X, n_rows):
    rows = np.arange(n_rows) % X.shape[0]
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def run(options):
    yield batches(options)
    if options.wants("batch sizes") or options.wants("one row"):
        split = data.synthetic(50_000, 28)
        model = make_model("hornbeam", True, Settings(options.threads)).fit(split.X, split.y)
        calls = estimator_calls(options, model, split)
        yield batch_sizes(options, calls, split.X_test)
        yield one_row(options, calls, split.X_test)


def batches(options):
    table = Comparison(f"Predicting {BATCH_ROWS:,} rows with inplace_predict")
    for case, model, X in trained_models(options):
        X = repeated(X, BATCH_ROWS)
        calls = {"hornbeam": model.get_booster().inplace_predict}
        if options.has("xgboost"):
            booster = in_xgboost(model, options.threads).get_booster()
            calls["XGBoost"] = booster.inplace_predict
            expected = booster.inplace_predict(X[:1000])
            scale = np.abs(expected).max()
            np.testing.assert_allclose(calls["hornbeam"](X[:1000]), expected, atol=1e-4 * scale)
            if options.has("daal4py") and isinstance(X, np.ndarray):  # it has no category sets
                calls["oneDAL"] = in_onedal(booster, hasattr(model, "classes_"), options.threads)
        table.add(case, time_each(calls, X))
    return table


def in_onedal(booster, classifies, threads):
    import daal4py

    daal4py.daalinit(threads)
    with np.errstate(over="ignore"):
        converted = daal4py.mb.convert_model(booster)
    return converted.predict_proba if classifies else converted.predict


def in_onnxruntime(model, threads):
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    # Idle threads that spin would slow whichever library is timed next.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(hornbeam.to_onnx(model).SerializeToString(), settings)
    name, output = session.get_inputs()[0].name, session.get_outputs()[-1].name
    return lambda X: session.run([output], {name: X})


def estimator_calls(options, model, split):
    calls = {"hornbeam": model.predict_proba}
    if options.has("xgboost"):
        peer = in_xgboost(model, options.threads)
        calls["XGBoost"] = peer.predict_proba
        if options.has("daal4py"):
            calls["oneDAL"] = in_onedal(peer.get_booster(), True, options.threads)
    if options.has("onnxruntime"):
        calls["onnxruntime"] = in_onnxruntime(model, options.threads)
    if options.has("bonsai"):
        own = make_model("bonsai-gbt", True, Settings(options.threads)).fit(split.X, split.y)
        calls["bonsai-gbt"] = own.predict_proba
    return calls


def batch_sizes(options, calls, X):
    table = Comparison("predict_proba by batch size: 100 trees of depth 6, 28 columns")
    if options.wants("batch sizes"):
        for n_rows in (4, 16, 64, 256, 1024, 4096, 16_384):
            table.add(f"{n_rows:,} rows", time_each(calls, X[:n_rows], budget=0.1))
    return table


def one_row(options, calls, X):
    table = Comparison("predict_proba on one row: 100 trees of depth 6, 28 columns")
    if options.wants("one row"):
        rows = [X[row : row + 1] for row in range(200)]
        frames = [pd.DataFrame(row) for row in rows[:20]]
        takes_frames = {k: v for k, v in calls.items() if k != "onnxruntime"}
        for case, inputs, chosen in (("array", rows, calls), ("DataFrame", frames, takes_frames)):
            loops = {name: on_each(call) for name, call in chosen.items()}
            table.add(case, {k: v / len(inputs) for k, v in time_each(loops, inputs).items()})
    return table


def on_each(call):
    return lambda inputs: [call(X) for X in inputs]


def time_each(calls, X, budget=BUDGET):
    """Each call's best time, after one call that prepares whatever it keeps."""
    for call in calls.values():
        call(X)
    return {name: seconds(lambda call=call: call(X), budget) for name, call in calls.items()}
