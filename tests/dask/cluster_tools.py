"""Uneven partitions on chosen workers, and tables to put in them."""

import time

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

N_ROWS = 3000
# Uneven, with two empty partitions and one of a single row.
EDGES = [0, 0, 131, 132, 900, 1500, 1500, 1777, 2790, N_ROWS]
SAMPLING = {"subsample": 0.7, "colsample_bynode": 0.8, "max_depth": 4, "seed": 5}


def start_cluster(n_workers):
    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        memory_limit=0,
        silence_logs=50,
    )


def connect(cluster):
    return Client(cluster, set_as_default=False)


def draw_table(seed=0, n_rows=N_ROWS):
    """Features with ties and missing values, and a signal."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, 6))
    X[:, 1] = X[:, 1].round(1)
    signal = X[:, 0] * X[:, 1] + X[:, 2] + rng.standard_normal(n_rows) / 2
    X[rng.random(n_rows) < 0.1, 2] = np.nan
    return X, signal


def spread(client, values, workers, edges=EDGES):
    """A Dask collection whose partitions go to these workers in turn. Dask can make them again."""
    parts, rows = [], getattr(values, "iloc", values)
    for at in range(len(edges) - 1):
        part = rows[edges[at] : edges[at + 1]]
        place = {"workers": [workers[at % len(workers)]], "allow_other_workers": True}
        parts.append(client.submit(_same, part, pure=False, **place))
    if isinstance(values, pd.DataFrame | pd.Series):
        return dd.from_delayed(parts, meta=values.iloc[:0], verify_meta=False)
    return da.concatenate(
        [
            da.from_delayed(part, (size, *values.shape[1:]), meta=values[:0])
            for part, size in zip(parts, np.diff(edges).tolist(), strict=True)
        ]
    )


def _same(value):
    return value


def assert_same_model(found, expected):
    assert found.get_dump(with_stats=True) == expected.get_dump(with_stats=True)
    assert_array_equal(found.save_raw("native"), expected.save_raw("native"))


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
