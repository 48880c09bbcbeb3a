"""Long runs: how soon Ctrl-C stops each call, memory over many calls, and crowded cores."""

import gc
import os
import signal
import sys
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV

import hornbeam
from bench import Table, data, in_subprocess, seconds
from bench.report import format_ratio, format_seconds

FAMILIES = "XGB", "GradientBoosting", "AdaBoost", "RandomForest"


def classifier(family, **params):
    return getattr(hornbeam, f"{family}Classifier")(**params)


def seconds_to_stop(call, after):
    """From a signal `after` seconds into the call, to its KeyboardInterrupt. None if it ends."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = perf_counter() + after
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        return perf_counter() - due
    return None


def interrupts(options):
    table = Table("Time from Ctrl-C to KeyboardInterrupt, 2M × 28, by when it is pressed")
    rng = np.random.default_rng(0)
    X, y = rng.random((2_000_000, 28), np.float32), rng.integers(0, 2, 2_000_000)
    jobs = {"n_jobs": options.threads}
    deep = hornbeam.XGBClassifier(n_estimators=300, max_depth=14, **jobs).fit(X[:9999], y[:9999])
    calls = {
        f"fit, {family}": partial(classifier(family, n_estimators=10**5, **jobs).fit, X, y)
        for family in FAMILIES
    } | {
        "fit, exact": partial(hornbeam.XGBClassifier(tree_method="exact", **jobs).fit, X, y),
        "cv": lambda: hornbeam.cv({"nthread": options.threads}, hornbeam.DMatrix(X, y), 10**5),
        "predict": partial(deep.predict, X),
        "explain": partial(deep.explain, X[:200_000]),
    }
    for case, call in calls.items():
        if options.wants(f"Ctrl-C, {case}"):
            delays = {f"at {after} s": seconds_to_stop(call, after) for after in (0.05, 0.3, 1.5)}
            table.add(case, {at: format_seconds(d) if d else "ended" for at, d in delays.items()})
    return table


def resident_bytes():
    gc.collect()
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def growth(family, container, call, count):
    """The bytes that `count` calls add, after a tenth as many have warmed the allocator."""
    split = data.synthetic(1000, 10)
    X, y = split.X, split.y
    if container == "frame":
        X = pd.DataFrame(X).assign(text=np.array(list("abc"))[np.arange(len(X)) % 3])
    model = classifier(family, n_estimators=5).fit(X, y)
    once = (lambda: model.fit(X, y).predict(X)) if call == "fit" else partial(model.predict, X[:1])
    levels = []
    for repeats in count // 10, count:
        for _ in range(repeats):
            once()
        levels.append(resident_bytes())
    return levels[1] - levels[0]


def memory(options):
    table = Table("Growth of resident memory")
    cases = [(family, "frame", "fit", 1000) for family in FAMILIES]
    cases += [("XGB", "array", "predict", 1_000_000), ("XGB", "frame", "predict", 100_000)]
    for family, container, call, count in cases:
        if options.wants(case := f"{count:,} × {call}, {family}, {container}"):
            grown = in_subprocess(growth, family, container, call, count)
            table.add(case, {"growth": f"{grown / 1e3:,.0f} kB"})
    return table


def crowding(options):
    table = Table("Asking for more threads than there are cores")

    def add(case, crowded, modest):
        if options.wants(case):
            crowded()  # starts joblib's workers
            times = seconds(crowded), seconds(modest)
            cells = dict(zip(("time", "one thread each"), map(format_seconds, times), strict=True))
            table.add(case, cells | {"ratio": format_ratio(times[0] / times[1])})

    def fit(split, n_jobs):
        return partial(hornbeam.XGBClassifier(n_jobs=n_jobs).fit, split.X, split.y)

    def search(split, n_jobs):
        grid = GridSearchCV(
            hornbeam.XGBClassifier(n_jobs=n_jobs), {"max_depth": [4, 6]}, n_jobs=-1, refit=False
        )
        return partial(grid.fit, split.X, split.y)

    small, large, many = data.synthetic(400, 3), data.synthetic(50_000, 28), 4 * os.cpu_count()
    add(f"n_jobs={many}, 400 rows", fit(small, many), fit(small, 1))
    add(f"n_jobs={many}, 50,000 rows", fit(large, many), fit(large, 1))
    add("GridSearchCV(n_jobs=-1), default threads", search(large, None), search(large, 1))
    return table


def run(options):
    if sys.platform == "linux":
        yield interrupts(options)
        yield memory(options)
    yield crowding(options)
