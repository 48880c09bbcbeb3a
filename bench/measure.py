"""Time and memory."""

import math
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter


def seconds(call, budget=0.5):
    """The best time of `call()`, repeated for `budget` seconds. A slower call runs once."""
    best, deadline = math.inf, perf_counter() + budget
    while True:
        start = perf_counter()
        call()
        end = perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return best


def peak_bytes(call):
    """How far `call()` raises resident memory at its peak. NaN except on Linux.

    Use it in a fresh process, where the allocator has no freed memory to hand back.
    """
    if sys.platform != "linux":
        call()
        return math.nan
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident_peak()
    call()
    return _resident_peak() - before


def _resident_peak():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def in_subprocess(function, *arguments, environment=None):
    """`function(*arguments)` in a process that has imported no boosting library yet."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["pandas", "sklearn.metrics", "sklearn.model_selection"])
    with ProcessPoolExecutor(1, context, _set_environment, (environment or {},)) as pool:
        return pool.submit(function, *arguments).result()


def in_other_python(python, function, *arguments):
    """`function(*arguments)` in a new process of another interpreter."""
    code = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)"
    call = pickle.dumps(partial(function, *arguments))
    root = Path(__file__).parents[1]
    command = [python.absolute(), "-c", code]
    return pickle.loads(subprocess.check_output(command, input=call, cwd=root))


def _set_environment(variables):
    os.environ.update(variables)
