"""Random models, and a slow way to predict with them that shares no code with the package."""

import dataclasses
import zipfile
from pathlib import Path

import numpy as np
import pytest

from hornbeam._forest import ARRAYS, Forest
from hornbeam._inputs import Schema
from hornbeam._model import Model

FIXTURES = Path(__file__).with_name("fixtures")
N_CODES = 70  # more than a 64-bit mask holds


def xgboost_fixture(release, name):
    with zipfile.ZipFile(FIXTURES / f"xgboost-{release}.zip") as archive:
        if name.endswith(".npy"):
            return np.load(archive.open(name))
        return archive.read(name)


def random_forest(rng, n_rounds=3, n_outputs=1, leaf_size=1, depth=4, categorical=True):
    """Trees on four columns, of which the last is categorical. Some are a single leaf."""
    left, feature, threshold, flags, sets, offsets = [], [], [], [], [], [0]
    outputs = list(range(0, n_outputs, leaf_size)) * n_rounds
    for _ in outputs:
        depths = [0]
        for level in depths:  # grows as children are added
            splits = level < depth and rng.random() < 0.8
            column = rng.integers(4 if categorical else 3) if splits else 0
            left.append(len(depths) if splits else -1)
            feature.append(column)
            flags.append(rng.integers(2) + 2 * (column == 3) if splits else 0)
            threshold.append(len(sets) if column == 3 else rng.normal() * splits)
            if column == 3:
                span = rng.choice([4, N_CODES])
                sets.append(np.unique(rng.integers(span, size=rng.integers(1, span))))
            depths += [level + 1] * 2 * splits
        offsets.append(len(left))
    arrays = {
        "intercept": rng.normal(size=n_outputs),
        "round_offsets": np.arange(n_rounds + 1) * (n_outputs // leaf_size),
        "tree_offsets": offsets,
        "tree_output": outputs,
        "tree_weight": rng.uniform(0.5, 1.5, len(outputs)),
        "left": left,
        "feature": feature,
        "threshold": threshold,
        "flags": flags,
        "gain": rng.random(len(left)),
        "cover": 1 + rng.random(len(left)),
        "value": rng.normal(size=(len(left), leaf_size)),
        "set_offsets": np.cumsum([0, *map(len, sets)]),
        "set_codes": np.concatenate([[], *sets]),
    }
    return Forest(n_features=4, **{k: np.array(v, ARRAYS[k]) for k, v in arrays.items()})


def model_of(forest, **fields):
    fields.setdefault("schema", Schema.from_xgboost(4, None, ["q", "q", "q", "c"]))
    return Model(forest=forest, **fields)


def random_rows(rng, forest, n_rows=200):
    """float32 rows with missing values, and with many values right beside a threshold."""
    X = rng.normal(size=(n_rows, 4)).astype(np.float32)
    if len(forest.threshold):
        X[::2] = rng.choice(forest.threshold, X[::2].shape)
    X[:, 3] = np.where(rng.random(n_rows) < 0.5, *rng.integers([[4], [N_CODES]], size=(2, n_rows)))
    X[rng.random(X.shape) < 0.15] = np.nan
    return X


def walk(forest, tree, row):
    """The leaf that a row reaches, counted from the forest's first node."""
    node = root = forest.tree_offsets[tree]
    while forest.left[node] != -1:
        x = float(row[forest.feature[node]])
        if np.isnan(x):
            right = not forest.flags[node] & 1
        elif forest.flags[node] & 2:
            start, end = forest.set_offsets[int(forest.threshold[node]) :][:2]
            right = x in forest.set_codes[start:end]
        else:
            right = x >= forest.threshold[node]
        node = root + forest.left[node] + right
    return node


def slow_margins(forest, X):
    margins = np.tile(forest.intercept, (len(X), 1))
    for tree, output in enumerate(forest.tree_output):
        leaves = [walk(forest, tree, row) for row in X]
        values = forest.tree_weight[tree] * forest.value[leaves]
        margins[:, output : output + forest.leaf_size] += values
    return margins


def assert_same_forest(found, expected):
    for field in dataclasses.fields(Forest):
        values = getattr(found, field.name), getattr(expected, field.name)
        np.testing.assert_array_equal(*values, err_msg=field.name, strict=True)


def assert_same_model(found, expected):
    assert_same_forest(found.forest, expected.forest)
    assert found.schema == expected.schema
    for field in dataclasses.fields(Model):
        if field.name not in ("forest", "schema"):
            values = getattr(found, field.name), getattr(expected, field.name)
            np.testing.assert_equal(*values, err_msg=field.name)


def run_onnx(proto, feed):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx").checker.check_model(proto, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(proto.SerializeToString(), options)
    return session.run(None, {name: np.ascontiguousarray(values) for name, values in feed.items()})
