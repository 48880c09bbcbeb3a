"""What ten times the rows, columns, trees or classes costs, and two fits on the same cores."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

from bench import Table, data, in_subprocess
from bench.libraries import Settings, make_model
from bench.report import FORMATS, OURS, format_ratio, format_seconds
from bench.trial import run_trial, warm_up

BASE = {"rows": 100_000, "columns": 20, "rounds": 30, "classes": 3}


def trial_at(threads, rows, columns, rounds, classes):
    return run_trial(OURS, data.synthetic(rows, columns, classes), Settings(threads, rounds))


def tenfold(options):
    table = Table("Ten times one of: " + ", ".join(f"{n:,} {name}" for name, n in BASE.items()))
    chosen = [name for name in BASE if options.wants(f"10 × {name}")]
    base = trial_at(options.threads, **BASE) if chosen else None
    for name in chosen:
        large = trial_at(options.threads, **BASE | {name: 10 * BASE[name]})
        cells = {}
        for column, unit in {"time": "seconds", "memory": "bytes"}.items():
            before, after = getattr(base, unit), getattr(large, unit)
            cells[column] = f"{FORMATS[unit](before)} to {FORMATS[unit](after)}"
            cells[f"{column} ratio"] = format_ratio(after / before)
        table.add(f"10 × {name}", cells)
    return table


def fit_on_signal(library, split, settings, barrier):
    warm_up(library, split, settings)
    model = make_model(library, split.classifies, settings)
    barrier.wait(timeout=120)
    start = perf_counter()
    model.fit(split.X, split.y)
    return perf_counter() - start


def seconds_for_fits(n_fits, *job):
    """Until the last of `n_fits` processes, which start together, has finished."""
    with multiprocessing.get_context("spawn").Manager() as manager:
        barrier = manager.Barrier(n_fits)
        with ThreadPoolExecutor(n_fits) as pool:
            return max(
                pool.map(lambda _: in_subprocess(fit_on_signal, *job, barrier), range(n_fits))
            )


def two_at_once(options):
    table = Table(f"Two fits in two processes, each asking for {options.threads} threads")
    for library in [OURS, "XGBoost"] if options.has("xgboost") else [OURS]:
        for rows, rounds in ((10_000, 300), (300_000, 100)):
            case = f"two fits: {library}, {rows:,} × 28"
            if options.wants(case):
                job = library, data.synthetic(rows, 28), Settings(options.threads, rounds)
                apart, together = 2 * seconds_for_fits(1, *job), seconds_for_fits(2, *job)
                cells = {"in turn": format_seconds(apart), "at once": format_seconds(together)}
                table.add(case, cells | {"ratio": format_ratio(together / apart)})
    return table


def run(options):
    yield tenfold(options)
    yield two_at_once(options)
