"""A table in files, four times as large as the memory that the process may allocate. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from bench import Table, data
from bench.report import format_seconds

CAP = 256 << 20
BATCH_ROWS, N_BATCHES, COLUMNS, ROUNDS = 100_000, 100, 28, 20

# A new interpreter, since the harness's own has libraries loaded that would use up the cap.
FIT = """
import hashlib, importlib, resource, sys, time
import numpy as np

library, kind, folder, threads, cap, n_batches, rounds = sys.argv[1:]
xgb = importlib.import_module(library)
if int(cap):
    resource.setrlimit(resource.RLIMIT_DATA, (int(cap), -1))

class Files(xgb.DataIter):
    at = 0
    def reset(self):
        self.at = 0
    def next(self, input_data):
        if self.at == int(n_batches):
            return False
        input_data(**{k: np.load(f"{folder}/{k}{self.at}.npy") for k in ("data", "label")})
        self.at += 1
        return True

start = time.perf_counter()
source = Files(cache_prefix=f"{folder}/cache" if kind.startswith("Ext") else None)
matrix = getattr(xgb, kind)(source, nthread=int(threads))
binned = time.perf_counter()
booster = xgb.train({"objective": "binary:logistic", "nthread": int(threads)}, matrix, int(rounds))
digest = hashlib.sha256("".join(booster.get_dump()).encode()).hexdigest()[:8]
print(binned - start, time.perf_counter() - binned, digest)
"""


def fit(library, kind, folder, threads, cap):
    arguments = map(str, (library, kind, folder, threads, cap, N_BATCHES, ROUNDS))
    result = subprocess.run([sys.executable, "-c", FIT, *arguments], capture_output=True, text=True)
    if result.returncode:
        return {"binning": "fails: " + (result.stderr.strip().splitlines() or ["killed"])[-1][:40]}
    binning, training, digest = result.stdout.split()[-3:]
    times = {"binning": float(binning), f"{ROUNDS} rounds": float(training)}
    return {name: format_seconds(value) for name, value in times.items()} | {"model": digest}


def run(options):
    raw = 4 * BATCH_ROWS * N_BATCHES * COLUMNS
    table = Table(
        f"{BATCH_ROWS * N_BATCHES:,} × {COLUMNS}: {raw / CAP:.1f} times a cap of {CAP >> 20} MiB"
    )
    cases = {
        f"{library} {kind}, {'capped' if cap else 'no cap'}": (library, kind, cap)
        for library in ["hornbeam", *filter(options.has, ["xgboost"])]
        for kind in ("ExtMemQuantileDMatrix", "QuantileDMatrix")
        for cap in (CAP, 0)
    }
    chosen = list(filter(options.wants, cases)) if sys.platform == "linux" else []
    with tempfile.TemporaryDirectory(dir=".") as folder:
        split = data.synthetic(BATCH_ROWS, COLUMNS)
        for index in range(N_BATCHES if chosen else 0):
            noise = np.random.default_rng(index).random(split.X.shape, np.float32)
            np.save(Path(folder, f"data{index}"), split.X + noise / 4)
            np.save(Path(folder, f"label{index}"), split.y)
        for case in chosen:
            library, kind, cap = cases[case]
            table.add(case, fit(library, kind, folder, options.threads, cap))
    yield table
