"""Uneven partitions on chosen workers, and tables to put in them."""

import time
import uuid
from contextlib import contextmanager

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

N_ROWS = 3000
# Uneven, with two empty partitions and one of a single row.
EDGES = [0, 0, 131, 132, 900, 1500, 1500, 1777, 2790, N_ROWS]
SAMPLING = {
    "subsample": 0.7,
    "colsample_bytree": 0.7,
    "colsample_bynode": 0.8,
    "max_depth": 4,
    "seed": 5,
}


# Idle workers then use no CPU, and partitions stay where a test puts them.
QUIET = {
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.tick.interval": "1s",
}


@contextmanager
def cluster_of(n_workers):
    """A client of worker processes on the loopback interface."""
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    local["scheduler_kwargs"] = {"dashboard": False}
    with (
        dask.config.set(QUIET),
        LocalCluster(n_workers=n_workers, threads_per_worker=1, memory_limit=0, **local) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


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
    name, rows, parts = uuid.uuid4().hex, getattr(values, "iloc", values), []
    for at in range(len(edges) - 1):
        key = (name, at, *[0] * (values.ndim - 1))
        place = {"workers": [workers[at % len(workers)]], "allow_other_workers": True}
        parts.append(client.submit(_same, rows[edges[at] : edges[at + 1]], key=key, **place))
    if isinstance(values, pd.DataFrame | pd.Series):
        return dd.from_delayed(parts, meta=values.iloc[:0])
    chunks = (tuple(np.diff(edges).tolist()), *values.shape[1:])
    layer = {part.key: part for part in parts}
    return da.Array(layer, name, chunks, meta=values[:0], shape=values.shape)


def _same(value):
    return value


def assert_same_model(found, expected):
    assert found.get_dump(with_stats=True) == expected.get_dump(with_stats=True)
    assert_array_equal(found.save_raw("native"), expected.save_raw("native"))


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)
