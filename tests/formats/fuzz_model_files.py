"""Loads damaged model files under caps on memory and time.

    python tests/formats/fuzz_model_files.py --count 10000

Each must be refused with an XGBoostError, or give a model that predicts, dumps and saves. Anything
else ends the run with a traceback.
"""

import argparse
import contextlib
import faulthandler
import functools
import json
import random
import re
import sys
import warnings

import numpy as np
from format_cases import model_of, random_forest, xgboost_fixture

from hornbeam import XGBoostError, formats
from hornbeam._inputs import Schema
from hornbeam._predict import predict_values
from hornbeam.formats import archive
from hornbeam.formats.dump import dump_trees

SECONDS_PER_FILE = 20  # a hang, even on a busy machine
# "resealed" is a native file whose checksums were made right again after the damage.
FORMATS = ["native", "resealed", "json", "ubj", "binary"]
NUMBERS = [0, 1, -1, 2, 7, 255, 65536, 10**8, 2**31 - 1, -(2**31), 2**32, 2**63 - 1, 2**64]
VALUES = [*NUMBERS, 0.5, 1e300, float("nan"), float("inf"), None, True, "", "x", [], {}, [[1]]]


def own_files(file_format):
    rng = np.random.default_rng(0)
    named = Schema.from_xgboost(4, list("abcd"), None, {3: ["x", "y", "é"]})
    params = {"seed": np.random.RandomState(0), "weights": {0: 1.5}, "pair": (1, np.nan)}
    models = [
        model_of(random_forest(rng), schema=named, params=params, best_iteration=1),
        model_of(random_forest(rng, 2, 3, 3), objective="multi:softprob", classes=np.arange(3)),
        model_of(random_forest(rng).replace(combine="weighted_median"), extras={"a": np.ones(3)}),
    ]
    return [formats.to_bytes(model, file_format) for model in models]


@functools.cache
def sound_files(file_format):
    if file_format in ("native", "resealed"):
        return own_files("native")
    names = ["logistic", "forest", "dart", "pruned"]
    if file_format == "binary":
        return [xgboost_fixture("1.7", f"{name}.deprecated") for name in names]
    sources = [("1.7", name) for name in names] + [("2.1", "vector")]
    sources += [("3.4", name) for name in ("categories", "vector", "expectile", "dart", "ndcg")]
    theirs = [xgboost_fixture(release, f"{name}.{file_format}") for release, name in sources]
    return theirs + own_files(file_format)


def damage_bytes(data, draw, start=0, in_place=False):
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 2, 6])):
        at = draw.randrange(start, max(len(data), start + 1))
        kind = draw.choice(["flip", "number"] if in_place else ["flip", "number"] * 3 + ["resize"])
        if kind == "flip" and at < len(data):
            data[at] ^= 1 << draw.randrange(8)
        elif kind == "number":
            size = min(draw.choice([1, 4, 8]), len(data) - at)
            number = draw.choice(NUMBERS) % 256 ** max(size, 0)
            data[at : at + size] = number.to_bytes(max(size, 0), draw.choice(["big", "little"]))
        else:
            end = draw.choice([at, at + draw.randrange(1, 40), len(data)])
            data[at:end] = draw.choice([b"", draw.randbytes(3), data[at // 2 : at]])
    return bytes(data)


def damage_json(data, draw):
    """Replaces, drops or doubles one value, and leaves the syntax sound."""
    document = json.loads(data)
    places, pending = [], [document]
    while pending:
        parent = pending.pop()
        for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
            places += [(parent, key)] * (4 if isinstance(parent, dict) else 1)
            pending += [parent[key]] * isinstance(parent[key], dict | list)
    parent, key = draw.choice(places)
    old, new = parent[key], draw.choice(VALUES)
    if (kind := draw.random()) < 0.15:
        del parent[key]
    elif kind < 0.3 and isinstance(old, list):
        parent[key] = old * 2
    else:
        parent[key] = str(new) if isinstance(old, str) and kind < 0.8 else new
    return json.dumps(document).encode()


def damaged_file(file_format, draw):
    data = draw.choice(sound_files(file_format))
    if file_format == "resealed":
        members = {name: bytes(member) for name, member in archive.unpack(data).items()}
        name = draw.choice(["header.json", draw.choice(list(members))])
        if name == "header.json":
            members[name] = damage_json(members[name], draw)
        elif draw.random() < 0.8:
            members[name] = damage_bytes(members[name], draw, start=128, in_place=True)
        else:
            claim = b"'shape': (%d" % draw.choice(NUMBERS)
            members[name] = damage_bytes(re.sub(rb"'shape': \(\d*", claim, members[name]), draw)
        return archive.pack(members)
    if file_format == "json" and draw.random() < 0.7:
        return damage_json(data, draw)
    while (damaged := damage_bytes(data, draw)) == data:
        pass
    return damaged


def try_file(data):
    """Whether the file loaded."""
    try:
        model = formats.load(data)
    except XGBoostError:
        return False
    if model.forest.n_features < 1000:
        X = np.tile([[0.0], [3.0], [-1.0], [1e30], [np.nan]], model.forest.n_features)
        with contextlib.suppress(XGBoostError):
            predict_values(model, X, n_threads=1)
    dump_trees(model, with_stats=True)
    formats.load(formats.to_bytes(model))
    return True


def cap_memory(megabytes):
    """Allows this much more address space than the process has now."""
    import resource

    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20,) * 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=10_000, help="files of each format")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--only", type=int, help="replay the file with this number")
    parser.add_argument("--memory", type=int, default=256, help="in MB, on Linux; 0 for no cap")
    options = parser.parse_args()

    faulthandler.enable()
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "XGBoost before 3.4 garbled")
    if options.memory and sys.platform == "linux":
        cap_memory(options.memory)
    numbers = range(options.count) if options.only is None else [options.only]
    for file_format in options.formats:
        n_loaded = 0
        for number in numbers:
            case = f"--formats {file_format} --seed {options.seed} --only {number}"
            faulthandler.dump_traceback_later(SECONDS_PER_FILE, exit=True)
            try:
                n_loaded += try_file(damaged_file(file_format, random.Random(case)))
                assert not (file_format == "native" and n_loaded), "a damaged native file loaded"
            except Exception as error:
                error.add_note(f"Replay it with {case}")
                raise
        print(f"{file_format}: {len(numbers) - n_loaded} refused, {n_loaded} loaded and usable")


if __name__ == "__main__":
    main()
