"""Training beside every peer: time, test loss, memory, AVX2, threads and time by phase."""

from dataclasses import replace
from functools import partial
from time import perf_counter

from bench import Comparison, Table, data, in_subprocess
from bench.libraries import Settings, chosen_peers, make_model
from bench.report import OURS, format_seconds
from bench.trial import run_trial, warm_up
from hornbeam import _core

SHAPES = {
    "1M × 28": (partial(data.synthetic, 1_000_000, 28), {}),
    "1M × 28, depth 8": (partial(data.synthetic, 1_000_000, 28), {"depth": 8}),
    "10k × 30": (partial(data.synthetic, 10_000, 30), {}),
    "1k × 20": (partial(data.synthetic, 1_000, 20), {}),
    "50k × 500": (partial(data.synthetic, 50_000, 500), {}),
    "200k × 28, 30% missing": (partial(data.synthetic, 200_000, 28, missing=0.3), {}),
    "200k × 28, regression": (partial(data.synthetic, 200_000, 28, classes=0), {}),
}
# The published tables. Where a folder has none of them, or with --full, all of its tables run.
TABLES = {
    "covertype": {},
    "covertype7_50k": {},
    "letter": {},
    "fashion_mnist": {"rounds": 10},  # a hundred trees, since it has ten classes
    "higgs_sample": {},
    "california_housing": {"depth": 10},
}
MIN_CELLS_FOR_MEMORY = 1_000_000  # below this, the allocator's own granularity decides the peak
MIN_CELLS_FOR_THREADS = 5_000_000


def cases(options):
    """Yields each selected case's name, rows and settings."""
    found = dict(SHAPES)
    names = data.scored_tables(options.data)
    if not options.full and not options.only:
        names = [name for name in TABLES if name in names] or names
    for name in names:
        changes = TABLES.get(name, {})
        label = ", ".join([name, *(f"{key} {value}" for key, value in changes.items())])
        found[label] = (partial(data.load_table, options.data, name), changes)
    for name, (load, changes) in found.items():
        if options.wants(name):
            yield name, load().as_arrays(), Settings(options.threads, **changes)


def seconds_by_phase(split, settings):
    warm_up(OURS, split, settings)
    model = make_model(OURS, split.classifies, settings)
    _core.boost.phase_seconds()
    start = perf_counter()
    model.fit(split.X, split.y)
    total = perf_counter() - start
    phases = _core.boost.phase_seconds()
    return phases | {"other": max(0, total - sum(phases.values())), "total": total}


def run(options):
    peers = chosen_peers(options)
    times = Comparison("Fit time, from raw array to model")
    against_fastest = Comparison("Fit time beside each case's fastest peer")
    avx2 = Comparison("Fit time with `HORNBEAM_SIMD=avx2`")
    losses = Comparison("Test loss: log loss, or RMSE for regression", unit="loss")
    memory = Comparison("Peak memory beyond the input", unit="bytes")
    threads = Comparison(f"Fit time on {options.threads} threads, and on one")
    phases = Table("hornbeam's time by phase")

    for case, split, settings in cases(options):
        trials = {
            name: run_trial(name, split, settings, peers.get(name)) for name in [OURS, *peers]
        }
        ours = {OURS: trials[OURS].seconds}
        theirs = {name: trials[name].seconds for name in peers}
        times.add(case, ours | theirs)
        losses.add(case, {name: trial.loss for name, trial in trials.items()})
        if len(peers) > 1:
            fastest = min(theirs, key=theirs.get)
            against_fastest.add(case, ours | {"fastest peer": theirs[fastest]}, {"which": fastest})
        if split.X.size >= MIN_CELLS_FOR_MEMORY:
            memory.add(case, {name: trial.bytes for name, trial in trials.items()})
        if _core.SIMD == "avx512":
            narrow = run_trial(OURS, split, settings, HORNBEAM_SIMD="avx2")
            avx2.add(case, {OURS: narrow.seconds} | theirs)
        if options.threads > 1 and split.X.size >= MIN_CELLS_FOR_THREADS:
            alone = run_trial(OURS, split, replace(settings, threads=1))
            threads.add(case, ours | {"one thread": alone.seconds})
        spent = in_subprocess(seconds_by_phase, split, settings)
        phases.add(case, {phase: format_seconds(value) for phase, value in spent.items()})

    yield from (times, against_fastest, avx2, losses, memory, threads, phases)
    if options.chart and times.rows:
        from bench.chart import draw_chart

        draw_chart(times, options.chart)
