"""Saving, loading, pickling, dumping and importing, beside XGBoost with the same 1,000 trees."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import hornbeam
from bench import Comparison, data, seconds
from bench.report import OURS

PEER = "XGBoost"
PACKAGES = {OURS: "hornbeam", PEER: "xgboost"}


def boosters(folder, threads):
    """The libraries, each with its Booster of the same trees, and a row to predict."""
    import xgboost

    split = data.synthetic(5000, 28, classes=0, n_test=1)
    params = {"max_depth": 6, "eta": 0.02, "nthread": threads}
    ours = hornbeam.train(params, hornbeam.DMatrix(split.X, split.y), 1000)
    theirs = xgboost.Booster({"nthread": threads}, model_file=ours.save_raw())
    theirs.set_attr(hornbeam_model=None)
    for extension in ("ubj", "json"):
        theirs.save_model(folder / f"theirs.{extension}")
    return {OURS: (hornbeam, ours), PEER: (xgboost, theirs)}, split.X_test


def calls(name, library, booster, folder, row):
    own = folder / f"{name}.{'hb' if name == OURS else 'ubj'}"
    files = {"own format": own, "UBJSON": folder / f"{name}.ubj", "JSON": folder / f"{name}.json"}

    def load(path):
        return lambda: library.Booster(model_file=path).inplace_predict(row)

    for label, path in files.items():
        booster.save_model(path)
        yield f"save: {label}", lambda path=path: booster.save_model(path)
        yield f"load and predict a row: {label}", load(path)
    yield "load and predict a row: XGBoost's UBJSON", load(folder / "theirs.ubj")
    yield "load and predict a row: XGBoost's JSON", load(folder / "theirs.json")
    pickled = pickle.dumps(booster)
    yield "pickle", lambda: pickle.dumps(booster)
    yield "unpickle and predict a row", lambda: pickle.loads(pickled).inplace_predict(row)
    yield "get_dump: text", booster.get_dump
    yield "get_dump: json", lambda: booster.get_dump(with_stats=True, dump_format="json")
    yield "trees_to_dataframe", booster.trees_to_dataframe


def in_new_process(folder, setup, code):
    """The best of four new interpreters' times for the code.

    Both libraries get cached bytecode, as an installed package has, from the first run.
    """
    timed = f"from time import perf_counter as now\n{setup}\nstart = now()\n{code}\n"
    command = [sys.executable, "-c", timed + "print(now() - start)"]
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    return min(float(subprocess.check_output(command, env=variables)) for _ in range(4))


def start_up(folder, options):
    table = Comparison("In a new process")
    files = {OURS: folder / f"{OURS}.hb", PEER: folder / "theirs.ubj"}
    imports = "import numpy\nfrom {package} import Booster\n"
    predict = "Booster(model_file={path!r}).inplace_predict(numpy.zeros((1, 28)))"
    scripts = {
        "import, with NumPy's": ("", imports),
        "first load and predict a row": (imports, predict),
        "import, load and predict a row": ("", imports + predict),
    }
    for case in filter(options.wants, scripts):
        times = {}
        for name, package in PACKAGES.items():
            parts = (part.format(package=package, path=str(files[name])) for part in scripts[case])
            times[name] = in_new_process(folder, *parts)
        table.add(case, times)
    return table


def run(options):
    if not options.has("xgboost"):
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        libraries, row = boosters(folder, options.threads)
        cases = {name: dict(calls(name, *pair, folder, row)) for name, pair in libraries.items()}
        table = Comparison("Model files: 1,000 trees of depth 6")
        for case in filter(options.wants, cases[OURS]):
            table.add(case, {name: seconds(cases[name][case], budget=0.3) for name in cases})
        yield table
        yield start_up(folder, options)
