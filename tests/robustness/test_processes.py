"""Signals, forks, threads and memory. `bench/suites/endurance.py` has the long, timed versions."""

import gc
import os
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from families import X, each, everything, outputs, step, y
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import hornbeam

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")
NOISE = np.random.default_rng(0).normal(size=(20_000, 8))
COIN = (np.random.default_rng(1).random(20_000) < 0.5) * 1.0


def interrupt(call):
    """The signal comes from another thread, which can run only if the call frees the GIL."""
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


@everything
def test_ctrl_c_stops_a_fit_and_leaves_the_old_model(make):
    model = make(3).fit(X, step)
    before = outputs(model, X)
    model.n_estimators = 2000  # a forest asks for all its trees' memory at once
    if hasattr(model, "learning_rate"):
        model.n_estimators = 10**6
        model.learning_rate = 1e-6  # or AdaBoost would soon run out of things to learn
    interrupt(lambda: model.fit(NOISE, (NOISE.sum(axis=1) > 3) * 1.0))
    assert_array_equal(outputs(model, X), before)
    model.n_estimators = 3
    assert np.isfinite(outputs(model.fit(X, step), X)).all()


def test_ctrl_c_stops_cross_validation_and_explanation():
    rows = hornbeam.DMatrix(NOISE, COIN)
    interrupt(lambda: hornbeam.cv({}, rows, 10**6))
    booster = hornbeam.train({"max_depth": 14}, rows, 60)
    before = booster.predict(rows)
    interrupt(lambda: booster.predict(rows, pred_interactions=True))
    assert_array_equal(booster.predict(rows), before)


@linux_only
def test_training_and_predicting_work_after_fork(run_python):
    code = """
        import os, signal, numpy as np, hornbeam
        X = np.random.default_rng(0).normal(size=(50_000, 8))
        def run(make):
            return make(n_estimators=3, max_depth=4, n_jobs=2, random_state=0).fit(X, X[:, 0])
        for make in hornbeam.XGBRegressor, hornbeam.RandomForestRegressor:
            model = run(make)
            expected = model.predict(X)
            if os.fork() == 0:
                signal.alarm(60)
                same = all((m.predict(X) == expected).all() for m in (model, run(make)))
                os._exit(0 if same else 1)
            print(os.wait()[1], (run(make).predict(X) == expected).all())
    """
    assert run_python(code).split() == ["0", "True"] * 2


@everything
def test_threads_share_one_model(make):
    frame = pd.DataFrame(X).assign(text=np.array(list("abc"))[np.arange(400) % 3])
    expected = outputs(make(5).fit(frame, step), frame)
    model = make(5).fit(frame, step)  # the threads race to prepare its predictor
    batches = [frame[:size] for size in (1, 400, 7, 64) * 4]
    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(lambda batch: outputs(model, batch), batches):
            assert_array_equal(found, expected[: len(found)])


@each("native", "GradientBoostingRegressor", "AdaBoostClassifier", "RandomForestClassifier")
def test_threads_fit_side_by_side_with_more_jobs_than_cores(make):
    def fit(n_jobs):
        return outputs(make(3, n_jobs=n_jobs).fit(NOISE[:5000], COIN[:5000]), NOISE[:99])

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(fit, [1, 2, 8, 64])
    for found in others:
        assert_array_equal(found, first)


def test_the_default_thread_count_obeys_threadpoolctl():
    with threadpool_limits(1):
        assert hornbeam.build_info()["threads"] == 1


@linux_only
def test_the_default_thread_count_obeys_affinity_and_joblib(run_python):
    code = """
        import os, joblib
        def count():
            import hornbeam
            return hornbeam.build_info()["threads"]
        print(*set(joblib.Parallel(n_jobs=-1)(joblib.delayed(count)() for _ in range(2))))
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(count())
    """
    assert run_python(code).split() == ["1", "1"]


class OwnError(Exception):
    pass


def fail(*arguments):
    raise OwnError


class FailingCallback(hornbeam.callback.TrainingCallback):
    after_iteration = fail


@pytest.mark.parametrize(
    "call",
    [
        lambda: hornbeam.XGBRegressor(objective=fail).fit(X, y),
        lambda: hornbeam.XGBRegressor(eval_metric=fail).fit(X, y, eval_set=[(X, y)]),
        lambda: hornbeam.XGBRegressor(callbacks=[FailingCallback()]).fit(X, y),
        lambda: hornbeam.train({}, hornbeam.DMatrix(X, y), obj=fail),
        lambda: hornbeam.cv({}, hornbeam.DMatrix(X, y), custom_metric=fail),
        lambda: hornbeam.GradientBoostingRegressor().fit(X, y, monitor=fail),
    ],
    ids=["objective", "metric", "callback", "train", "cv", "monitor"],
)
def test_a_users_exception_comes_out_as_itself(call):
    with pytest.raises(OwnError):
        call()


@linux_only
@pytest.mark.measures_memory
def test_running_out_of_memory_raises_memory_error(run_python):
    code = """
        import resource, numpy as np, hornbeam
        X = np.random.default_rng(0).normal(size=(20_000, 4))
        names = "XGB", "GradientBoosting", "AdaBoost", "RandomForest"
        models = [getattr(hornbeam, f"{name}Regressor")(n_estimators=2) for name in names]
        before = [model.fit(X, X[:, 0]).predict(X) for model in models]
        huge = np.lib.stride_tricks.sliding_window_view(np.random.random(10**5), 300)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**24, resource.RLIM_INFINITY))
        for model, expected in zip(models, before):
            for call in (
                lambda: model.fit(huge, huge[:, 0]),
                lambda: model.predict(np.broadcast_to(0.0, (10**9, 4))),
            ):
                try:
                    call()
                except MemoryError:
                    print((model.predict(X) == expected).all())
    """
    assert run_python(code).split() == ["True"] * 8


@everything
def test_a_model_holds_on_to_no_data(make):
    rows, labels = X.copy(), step.copy()
    references = weakref.ref(rows), weakref.ref(labels)
    model = make(2).fit(rows, labels)
    model.predict(rows)
    del rows, labels
    if any(reference() is not None for reference in references):
        gc.collect()
    assert [reference() for reference in references] == [None, None]


@linux_only
@pytest.mark.measures_memory
@each("native", "GradientBoostingClassifier", "AdaBoostRegressor", "RandomForestRegressor")
def test_repeated_fits_leave_memory_flat(make):
    def resident_after(n_fits):
        for _ in range(n_fits):
            make(2).fit(NOISE[:8000], COIN[:8000]).predict(NOISE)
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    settled = resident_after(10)
    # Leaking one float64 for each training row would take 3.8 MB.
    assert resident_after(60) - settled < 3e6
