"""Data frames: their cost over an array, one row at a time, and encoding text."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import hornbeam
from bench import Comparison, Table, data, seconds
from bench.report import OURS, format_ratio, format_seconds


def to_polars(frame):
    levels = frame.select_dtypes("category").items()
    return pl.from_pandas(frame).cast({k: pl.Enum(v.cat.categories.tolist()) for k, v in levels})


def to_arrow(frame):
    """XGBoost fails on the dictionaries that `pa.table` makes of pandas's categories."""
    coded = {
        name: pa.DictionaryArray.from_arrays(column.cat.codes, column.cat.categories.tolist())
        for name, column in frame.select_dtypes("category").items()
    }
    return pa.table({name: coded.get(name, column) for name, column in frame.items()})


LIBRARIES = {"pandas": lambda frame: frame, "polars": to_polars, "pyarrow": to_arrow}


def numeric_frame(n_rows, n_columns):
    split = data.synthetic(n_rows, n_columns)
    return pd.DataFrame(split.X.astype(np.float64)).add_prefix("x"), split.y


def seconds_in_turns(run_on, inputs):
    """The best time on each input. They take turns, so that a slow spell is shared."""
    return np.min([[seconds(partial(run_on, X), 0.1) for X in inputs] for _ in range(3)], axis=0)


def cost_over_array(options):
    table = Table("A numeric frame's time, over that of the same values in a C-order array")
    for n_rows, n_columns in (10_000, 30), (200_000, 28), (10_000, 500):
        case = f"{n_rows:,} × {n_columns}"
        if not options.wants(case):
            continue
        frame, y = numeric_frame(n_rows, n_columns)
        array = np.ascontiguousarray(frame)
        frames = {name: convert(frame) for name, convert in LIBRARIES.items()}
        model = hornbeam.XGBClassifier(n_jobs=options.threads)
        for call, run_on in ("fit", partial(model.fit, y=y)), ("predict", model.predict_proba):
            base, *times = seconds_in_turns(run_on, [array, *frames.values()])
            cells = {name: format_ratio(t / base) for name, t in zip(frames, times, strict=True)}
            table.add(f"{call}, {case}", {"array": format_seconds(base)} | cells)
    return table


def one_row(options):
    table = Comparison("`predict_proba` of a one-row frame with 28 columns")
    floats, y = numeric_frame(1000, 28)
    integers = floats.astype(dict.fromkeys(floats.columns[::2], "int64"))
    levels = {name: ("level " + integers[name].astype(str)) for name in floats.columns[:12:2]}
    frames = {
        "floats": floats,
        "floats and integers": integers,
        "6 categorical columns": floats.assign(**levels).astype(dict.fromkeys(levels, "category")),
    }
    classes = {OURS: hornbeam.XGBClassifier}
    if options.has("xgboost"):
        import xgboost

        classes["XGBoost"] = partial(xgboost.XGBClassifier, enable_categorical=True)
    for kind, frame in frames.items():
        for library, convert in LIBRARIES.items():
            if options.wants(case := f"one row, {library}, {kind}"):
                X, times = convert(frame), {}
                for name, make in classes.items():
                    model = make(n_jobs=options.threads).fit(X, y)
                    times[name] = seconds(partial(model.predict_proba, X[:1]), 0.2)
                table.add(case, times)
    return table


def encoding(options):
    table = Table("One text column of a million rows: fit a single stump, and predict with it")
    rng = np.random.default_rng(0)
    y = rng.random(1_000_000)
    for n_levels in (100, 100_000, 1_000_000) if options.full else (100, 100_000):
        if not options.wants(case := f"{n_levels:,} levels"):
            continue
        names = np.array([f"user{number}" for number in range(n_levels)], object)
        frame = pd.DataFrame({"user": names[rng.permutation(len(y)) % n_levels]})
        frames = {name: convert(frame) for name, convert in LIBRARIES.items()}
        frames |= {f"pandas {dtype}": frame.astype(dtype) for dtype in ("object", "category")}
        model = hornbeam.XGBRegressor(n_estimators=1, max_depth=1, n_jobs=options.threads)
        for call, run_on in ("fit", partial(model.fit, y=y)), ("predict", model.predict):
            times = {name: seconds(partial(run_on, X), 0.1) for name, X in frames.items()}
            table.add(f"{call}, {case}", {name: format_seconds(t) for name, t in times.items()})
    return table


def run(options):
    yield cost_over_array(options)
    yield one_row(options)
    yield encoding(options)
