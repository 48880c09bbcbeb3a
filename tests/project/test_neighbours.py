"""hornbeam shares a process with other libraries that bring their own OpenMP."""

import importlib.util
import sys

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hornbeam import _core

CLASSIFIERS = {
    "hornbeam": "XGBClassifier(n_estimators=10, n_jobs=2)",
    "xgboost": "XGBClassifier(n_estimators=10, n_jobs=2)",
    "lightgbm": "LGBMClassifier(n_estimators=10, n_jobs=2, verbose=-1)",
    "sklearn.ensemble": "HistGradientBoostingClassifier(max_iter=10)",
}
FITS = """
import numpy as np
X = np.random.default_rng(0).normal(size=(20_000, 8))
y = (X[:, 0] > 0).astype(int)
"""


@pytest.mark.parametrize("first", range(len(CLASSIFIERS)), ids=list(CLASSIFIERS))
def test_every_library_trains_whichever_is_imported_first(first, run_python):
    names = list(CLASSIFIERS)
    if not all(importlib.util.find_spec(name) for name in names):
        pytest.skip("needs xgboost and lightgbm")
    order = names[first:] + names[:first]
    imports = [f"import {name}{'._core' * (name == 'hornbeam')}" for name in order]
    scores = [f"print({name}.{CLASSIFIERS[name]}.fit(X, y).score(X, y))" for name in order]

    output = run_python("\n".join([*imports, FITS, *scores]))

    assert [float(score) > 0.99 for score in output.split()] == [True] * len(names)


def test_threadpoolctl_limits_the_default_number_of_threads():
    assert any(pool["user_api"] == "openmp" for pool in threadpool_info())
    before = _core.resolve_threads(0)
    with threadpool_limits(1):
        assert _core.resolve_threads(0) == 1
    assert _core.resolve_threads(0) == before


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_no_thread_starts_under_a_threadpoolctl_limit_of_one(run_python):
    output = run_python(
        FITS
        + "import os, threadpoolctl\n"
        + "from hornbeam import XGBClassifier\n"
        + "before = len(os.listdir('/proc/self/task'))\n"
        + "with threadpoolctl.threadpool_limits(1):\n"
        + "    XGBClassifier(n_estimators=10, verbosity=0).fit(X, y).predict(X)\n"
        + "print(len(os.listdir('/proc/self/task')) - before)"
    )
    assert int(output) == 0
