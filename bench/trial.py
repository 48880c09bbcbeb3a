"""One library's fit of one table, measured in a process of its own."""

from dataclasses import dataclass, replace
from time import perf_counter

from bench import data
from bench.libraries import make_model
from bench.measure import in_other_python, in_subprocess, peak_bytes, seconds

BUDGET = 1.0  # seconds; a quicker fit is repeated, and its best time is kept


@dataclass(frozen=True)
class Trial:
    seconds: float
    bytes: float
    loss: float


def run_trial(library, split, settings, python=None, **environment):
    if python:
        return in_other_python(python, _trial, library, split, settings)
    return in_subprocess(_trial, library, split, settings, environment=environment)


def warm_up(library, split, settings):
    """A tiny fit, since lazy imports and starting threads are no part of a fit's time or memory."""
    tiny = data.synthetic(200, 4, classes=2 if split.classifies else 0, n_test=0)
    make_model(library, split.classifies, replace(settings, rounds=2)).fit(tiny.X, tiny.y)


def _trial(library, split, settings):
    warm_up(library, split, settings)

    def fit():
        return make_model(library, split.classifies, settings).fit(split.X, split.y)

    models = []
    start = perf_counter()
    memory = peak_bytes(lambda: models.append(fit()))
    best = perf_counter() - start
    if best < BUDGET:
        best = min(best, seconds(fit, BUDGET - best))
    return Trial(best, memory, split.loss(models[0]))
