"""Workers that die, errors on one worker, and what is left afterwards."""

import gc
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import numpy as np
import pytest
from cluster_tools import (
    SAMPLING,
    assert_same_model,
    cluster_of,
    draw_table,
    spread,
    wait_until,
)

import hornbeam as xgb
import hornbeam.dask as dxgb
from hornbeam.dask import _session

X, SIGNAL = draw_table()


def matrix_on(client, workers, label=SIGNAL):
    return dxgb.DaskDMatrix(client, spread(client, X, workers), spread(client, label, workers))


def leftovers(client):
    def on_worker(dask_worker):
        from hornbeam.dask._mailbox import _open

        links = [op for op in dask_worker._comms.values() if "hornbeam" in str(op)]
        return [*map(str, dask_worker.state.tasks), *_open, *links]

    def on_scheduler(dask_scheduler):
        # Dask's optimiser can leave released tasks of other tests' frames, which hold no data.
        return [key for key, task in dask_scheduler.tasks.items() if task.state != "released"]

    gc.collect()
    tasks = client.run_on_scheduler(on_scheduler)
    return tasks + [item for items in client.run(on_worker).values() for item in items]


class At(xgb.callback.TrainingCallback):
    def __init__(self, actions):
        self.actions, self.epochs = actions, []

    def after_iteration(self, model, epoch, evals_log):
        self.epochs.append(epoch)
        self.actions.get(epoch, lambda: None)()
        return False


def test_an_error_on_one_worker_arrives_as_itself(client, workers):
    def objective(margins, data):
        if data.num_row() < 900:
            raise ZeroDivisionError("on one worker")
        return margins, np.ones_like(margins)

    bad = SIGNAL.copy()
    bad[-1] = np.nan
    data = matrix_on(client, workers)

    with pytest.raises(ZeroDivisionError, match="on one worker"):
        dxgb.train(client, {}, data, obj=objective)
    with pytest.raises(xgb.XGBoostError, match="label contains NaN"):
        dxgb.train(client, {}, matrix_on(client, workers, bad))
    with pytest.raises(ZeroDivisionError):
        rows = da.ones((4, 2), chunks=2).map_blocks(lambda block: 1 // 0, meta=X[:0])
        dxgb.train(client, {}, dxgb.DaskDMatrix(client, rows, da.ones(4)))
    del data
    wait_until(lambda: not leftovers(client))


def test_an_interrupt_ends_the_tasks_while_its_traceback_lives(client, workers):
    data = matrix_on(client, workers)
    interrupt = At({1: lambda: signal.raise_signal(signal.SIGINT)})

    with pytest.raises(KeyboardInterrupt) as caught:
        dxgb.train(client, {}, data, 10**6, callbacks=[interrupt])

    wait_until(lambda: "hornbeam" not in str(leftovers(client)))
    assert caught.traceback and interrupt.epochs == [0, 1]


def test_two_jobs_share_workers_of_one_thread(client, workers):
    data, seeds = matrix_on(client, workers), [SAMPLING | {"seed": seed} for seed in (1, 2)]

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda params: dxgb.train(client, params, data), seeds))

    for params, found in zip(seeds, results, strict=True):
        assert_same_model(found["booster"], xgb.train(params, xgb.DMatrix(X, SIGNAL)))


@pytest.fixture(scope="module")
def mortal():
    """Its nannies start a new worker for each one that is killed."""
    with cluster_of(2) as client:
        yield client


def both_workers(client):
    client.wait_for_workers(2, timeout=60)
    return sorted(client.nthreads())


def kill(client, worker):
    os.kill(client.run(os.getpid, workers=[worker])[worker], signal.SIGKILL)


@pytest.mark.parametrize(
    ("victim", "extra", "resumed"), [(0, {}, 4), (1, {"rate_drop": 0.3}, 0)], ids=["plain", "dart"]
)
def test_a_killed_worker_changes_nothing(mortal, monkeypatch, victim, extra, resumed):
    monkeypatch.setattr(_session, "CHECKPOINT_SECONDS", np.inf)
    workers, params, history = both_workers(mortal), SAMPLING | extra, {}
    schedule = xgb.callback.LearningRateScheduler(lambda epoch: 0.5 / (1 + epoch))
    here, there = xgb.DMatrix(X, SIGNAL), matrix_on(mortal, workers)
    expected = xgb.train(
        params, here, 9, evals=[(here, "own")], evals_result=history, callbacks=[schedule]
    )

    class Checkpoint(xgb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            return epoch == 3 and not model.get_dump()  # reading the trees makes a checkpoint

    killer = At({5: lambda: kill(mortal, workers[victim])})
    with pytest.warns(UserWarning, match=f"resumes from round {resumed}"):
        found = dxgb.train(
            mortal,
            params,
            there,
            9,
            evals=[(there, "own")],
            callbacks=[schedule, Checkpoint(), killer],
        )

    assert_same_model(found["booster"], expected)
    assert found["history"] == history
    assert killer.epochs == list(range(9))


def test_a_worker_that_dies_in_the_middle_of_a_round(mortal, monkeypatch):
    monkeypatch.setattr(_session, "CHECKPOINT_SECONDS", 0)
    workers = both_workers(mortal)
    victim, calls = mortal.run(os.getpid)[workers[1]], []

    def objective(margins, data):
        calls.append(None)
        if os.getpid() == victim and len(calls) == 4:
            os.kill(victim, signal.SIGKILL)
        return margins - data.get_label(), np.ones_like(margins)

    with pytest.warns(UserWarning, match="resumes from round [123]"):
        found = dxgb.train(mortal, SAMPLING, matrix_on(mortal, workers), 6, obj=objective)

    assert_same_model(
        found["booster"], xgb.train(SAMPLING, xgb.DMatrix(X, SIGNAL), 6, obj=objective)
    )
    wait_until(lambda: not leftovers(mortal))


@pytest.mark.filterwarnings("ignore:.*Training resumes")
def test_rows_that_cannot_be_made_again_end_in_an_error(mortal):
    workers = both_workers(mortal)
    rows, labels = (
        da.from_delayed(mortal.scatter(values, workers=workers[:1]), values.shape, float)
        for values in (X, SIGNAL)
    )
    killer = At({1: lambda: kill(mortal, workers[0])})

    with pytest.raises(xgb.XGBoostError, match="can't compute it again"):
        dxgb.train(mortal, {}, dxgb.DaskDMatrix(mortal, rows, labels), callbacks=[killer])


def test_a_partition_that_no_worker_can_compute_is_an_error(client):
    stuck = client.submit(np.ones, (4, 2), resources={"absent": 1})
    data = dxgb.DaskDMatrix(client, da.from_delayed(stuck, (4, 2), float), da.ones(4))
    briefly = dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    with briefly, pytest.raises(xgb.XGBoostError, match="missing partitions"):
        dxgb.train(client, {}, data)
