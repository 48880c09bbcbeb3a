"""What ten times the size costs, two fits on the same cores, and what limits many threads."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

from bench import Table, data, in_subprocess
from bench.libraries import Settings, make_model
from bench.report import FORMATS, OURS, format_ratio, format_seconds
from bench.trial import run_trial, warm_up
from hornbeam import _config, _core

BASE = {"rows": 100_000, "columns": 20, "rounds": 30, "classes": 3}
MANY_THREADS = 64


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


def sharing(split, settings):
    """A fit's share of time outside parallel loops, and its loops per round."""
    _config.MOST_THREADS = settings.threads
    warm_up(OURS, split, settings)
    model = make_model(OURS, split.classifies, settings)
    _core.boost.shared_loops()
    start = perf_counter()
    model.fit(split.X, split.y)
    total = perf_counter() - start
    n_loops, shared = _core.boost.shared_loops()
    return 1 - shared / total, n_loops / settings.rounds


def serial_share(options):
    table = Table("What limits many threads. Each loop ends in a barrier")
    for rows, columns in (10_000, 30), (1_000_000, 28), (50_000, 500):
        case = f"serial share: {rows:,} × {columns}"
        if options.threads > 1 and options.wants(case):
            split = data.synthetic(rows, columns)
            serial, loops = in_subprocess(sharing, split, Settings(options.threads))
            _, many_loops = in_subprocess(sharing, split, Settings(MANY_THREADS))
            one_thread_share = serial / (serial + (1 - serial) * options.threads)
            cells = {
                "serial share of the work": f"{one_thread_share:.1%}",
                "loops per tree": f"{loops:.0f}",
                f"with {MANY_THREADS} threads": f"{many_loops:.0f}",
            }
            table.add(case, cells)
    return table


def run(options):
    yield tenfold(options)
    yield two_at_once(options)
    yield serial_share(options)
