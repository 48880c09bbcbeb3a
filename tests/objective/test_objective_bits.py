"""The same bits for any threads, instruction set and workers."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from loss_cases import CASES, METRIC_CASES, case_id, draw_case, measure
from loss_digest import RANKING, digest
from numpy.testing import assert_array_equal

from hornbeam import _core
from hornbeam._errors import XGBoostError
from hornbeam._inputs import Queries


def test_threads_change_no_bit():
    assert digest(35_001, n_threads=1) == digest(35_001, n_threads=3)


def test_instruction_sets_change_no_bit(run_python, instruction_sets):
    code = "from loss_digest import digest; print(digest(1203, 1))"
    for name in instruction_sets[:-1]:
        found = run_python(code, cwd=Path(__file__).parent, HORNBEAM_SIMD=name)
        assert found.strip() == digest(1203, 1), name


def on_workers(targets, margins, work):
    """work(targets, margins) on three threads that share the rows. The second has none."""
    offsets = None if targets.queries is None else targets.queries.offsets
    cut = 40 if offsets is None else int(offsets[3])
    shares = [slice(0, cut), slice(cut, cut), slice(cut, targets.n_rows)]
    barrier, posted = threading.Barrier(3, timeout=30), [None] * 3

    def run(rank):
        class Threads(_core.data.Collective):
            def exchange(self, values):
                posted[rank] = values.copy()
                barrier.wait()
                everyones = list(posted)
                barrier.wait()
                return everyones

            def sum(self, values):
                values[:] = np.sum(self.exchange(values), axis=0)

            def max(self, values):
                values[:] = np.max(self.exchange(values), axis=0)

            def sum_before(self, values):
                values[:] = np.sum(self.exchange(values)[:rank], axis=0)

            def regroup(self, pairs):
                pairs = np.concatenate(self.exchange(pairs)).reshape(-1, 2)
                own = np.array_split(np.unique(pairs[:, 0]), 3)[rank]
                return pairs[np.isin(pairs[:, 0], own)]

        rows = shares[rank]
        arrays = {key: getattr(targets, key) for key in ("labels", "lower", "upper")}
        arrays["weights"] = targets.row_weights
        fields = {key: values[rows] for key, values in arrays.items() if values is not None}
        if offsets is not None:
            own = offsets[(offsets >= rows.start) & (offsets <= rows.stop)]
            fields["queries"] = Queries(None, own - rows.start)
        fields |= {"n_rows": rows.stop - rows.start, "row_runs": np.uint64([[0, rows.start]])}
        return work(replace(targets, collective=Threads(), **fields), margins[:, rows])

    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(run, range(3)))


@pytest.mark.parametrize(
    ("name", "params"), [case for case in CASES + RANKING if "cox" not in case[0]], ids=case_id
)
def test_workers_get_the_pairs_of_one_machine(name, params, rng):
    loss, targets, margins = draw_case(name, params, rng, n=200, weighted=True)

    def work(targets, margins):
        objective = loss.bind(targets, 1)
        objective.derivatives(margins, 0, 1)  # moves the position bias
        return objective.intercept(1), np.array(objective.derivatives(margins, 1, 1))

    intercepts, pairs = zip(*on_workers(targets, margins, work), strict=True)

    intercept, expected = work(targets, margins)
    assert_array_equal(intercepts, [intercept] * 3)
    assert_array_equal(np.concatenate(pairs, axis=-1), expected)


@pytest.mark.parametrize(
    ("metric", "name", "params"),
    [case for case in METRIC_CASES if "cox" not in case[0]],
    ids=case_id,
)
def test_workers_get_the_global_metric(metric, name, params, rng):
    loss, targets, margins = draw_case(name, params, rng, n=200, weighted=True)
    margins = margins.round(1)

    found = on_workers(targets, margins, lambda *share: measure(metric, loss, *share))

    assert found == [measure(metric, loss, targets, margins)] * 3


def test_cox_says_that_it_cannot_be_distributed(rng):
    loss, targets, margins = draw_case("survival:cox", {}, rng)

    with pytest.raises(XGBoostError, match="several workers"):
        on_workers(targets, margins, lambda share, _: loss.bind(share, 1))
