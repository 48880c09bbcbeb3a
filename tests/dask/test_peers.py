"""The exchanges, among threads; and sums at the size of a very large cluster."""

import math
import queue
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cluster_tools import draw_table
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as xgb
from hornbeam import _core
from hornbeam.dask._peers import Peers


def among_threads(size, work):
    """Each thread's work(peers), and the most bytes that one of them sent."""
    boxes = [[queue.SimpleQueue() for _ in range(size)] for _ in range(size)]
    sent = [0] * size

    def run(own):
        class Links:
            def send(self, rank, message):
                sent[own] += len(message)
                boxes[rank][own].put(message)

            def receive(self, rank):
                return boxes[own][rank].get(timeout=60)

        return work(Peers(own, size, Links()))

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size))), max(sent)


@pytest.mark.parametrize("size", [1, 2, 3, 6, 8, 13])
def test_each_exchange_gives_what_numpy_does(size, rng):
    values = rng.integers(-(2**50), 2**50, (size, 5))

    def work(peers):
        total, before, top = (values[peers.rank].astype(kind) for kind in (int, int, float))
        peers.sum(total)
        peers.sum_before(before)
        peers.max(top)
        return total, before, top, peers.broadcast(peers.rank + 7), peers.collect(peers.rank)

    totals, befores, tops, told, collected = zip(*among_threads(size, work)[0], strict=True)

    assert_array_equal(totals, [values.sum(axis=0)] * size)
    assert_array_equal(befores, values.cumsum(axis=0) - values)
    assert_array_equal(tops, [values.max(axis=0)] * size)
    assert told == (7,) * size
    assert collected == (list(range(size)), *[[]] * (size - 1))


@pytest.mark.parametrize("size", [3, 8, 100])
def test_traffic_grows_with_the_logarithm_of_the_workers(size, rng):
    n = 20_000
    keys = np.sort(rng.lognormal(25, 3, (size, n)).astype(np.uint64))
    pairs = np.stack([keys, np.arange(size * n, dtype=np.uint64).reshape(size, n)], axis=-1)
    steps = math.ceil(math.log2(size))

    _, summing = among_threads(size, lambda peers: peers.sum(np.ones(n, np.int64)))
    ranges, sorting = among_threads(size, lambda peers: peers.regroup(pairs[peers.rank].ravel()))

    assert summing <= steps * (8 * n + 300)
    assert sorting <= steps * 16 * n
    joined = np.concatenate([own[np.argsort(own[:, 0])] for own in ranges])
    assert_array_equal(joined[:, 0], np.sort(keys.ravel()))
    assert_array_equal(joined[np.argsort(joined[:, 1])], pairs.reshape(-1, 2))
    assert max(map(len, ranges)) < 1.5 * n


def test_workers_that_are_out_of_step_say_so():
    with pytest.raises(RuntimeError, match="out of step"):
        among_threads(2, lambda peers: peers.sum(np.ones(1 + peers.rank, np.int64)))


class Clones(_core.data.Collective):
    """So many workers with the same rows. Python's integers show any sum that would overflow."""

    def __init__(self, count):
        super().__init__()
        self.count = count

    def sum(self, values):
        values[:] = [value * self.count for value in values.tolist()]

    def max(self, values):
        pass

    def sum_before(self, values):
        values[:] = 0


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "params",
    [
        {"objective": "reg:squarederror"},
        {"objective": "binary:logistic"},
        {"objective": "binary:logistic", "tree_method": "approx", "max_bin": 64},
        {"objective": "reg:absoluteerror"},
    ],
    ids=str,
)
def test_ten_billion_rows_overflow_nothing(params, weighted, rng):
    """Without penalties, copies of a table have the table's own model."""
    X, signal = draw_table(n_rows=2000)
    X, y = X.round(1).clip(-3, 3), signal > 0 if "binary" in params["objective"] else signal
    weights = rng.uniform(0.95, 1, 2000) if weighted else None
    params = params | {"reg_lambda": 0, "min_child_weight": 0, "max_depth": 2}
    one, copies = (xgb.DMatrix(X, y, weight=weights) for _ in range(2))
    copies._features.collective = Clones(5_000_000)
    logs = {}, {}

    expected, found = (
        xgb.train(params, data, 3, evals=[(data, "own")], evals_result=log, verbose_eval=False)
        for data, log in zip((one, copies), logs, strict=True)
    )

    # At this size a row's gradient keeps 17 bits.
    assert_allclose(found.inplace_predict(X), expected.inplace_predict(X), atol=1e-3)
    assert_allclose(*(list(log["own"].values()) for log in logs), rtol=1e-3)
    covers = [sum(b.get_score(importance_type="total_cover").values()) for b in (found, expected)]
    assert covers[0] / covers[1] == pytest.approx(5e6, rel=1e-3)


def test_rows_four_billion_apart_get_draws_of_their_own():
    X, signal = draw_table()

    def model_at(*runs):
        data = xgb.DMatrix(X, signal)
        data._features.row_runs = np.uint64(runs)
        return xgb.train({"subsample": 0.5}, data, 1).get_dump()

    assert model_at([0, 0], [77, 77]) == model_at([0, 0]) != model_at([0, 2**32])
    assert model_at([0, 2**32 - 99]) == model_at([0, 2**32 - 99], [99, 2**32])
