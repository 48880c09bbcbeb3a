"""Random forests of any shape, and the slow, obvious way to predict with them."""

import numpy as np

from hornbeam._core import data
from hornbeam._forest import ARRAYS, CATEGORICAL, MISSING_LEFT, NO_CHILD, Forest, offsets_of
from hornbeam._inputs import Schema
from hornbeam._model import Model

MANY = 1500  # enough rows for the batch tables to be prepared

# name: (arguments of random_table, arguments of random_forest)
SHAPES = {
    "stumps": ({}, {"depth": 1, "n_rounds": 20}),
    "no splits": ({}, {"grow": 0}),
    "full depth 8": ({}, {"depth": 8, "grow": 1, "n_rounds": 2}),
    "deep": ({}, {"depth": 13, "n_rounds": 2}),
    "too large for a crown": ({}, {"depth": 18, "n_rounds": 1}),
    "lopsided": ({}, {"depth": 60, "grow": 0.52, "n_rounds": 12}),
    "many trees": ({}, {"depth": 2, "n_rounds": 150}),
    "many thresholds": ({"n_columns": 2}, {"depth": 6, "n_rounds": 30}),
    "wide": ({"n_columns": 300}, {"depth": 8, "grow": 1}),
    "classes": ({}, {"n_outputs": 11, "n_rounds": 2}),
    "vector leaves": ({}, {"n_outputs": 11, "leaf_size": 11}),
    "pairs of outputs": ({}, {"n_outputs": 4, "leaf_size": 2}),
    "median": ({}, {"combine": "weighted_median", "n_rounds": 15}),
    "float64 thresholds": ({"dtype": np.float64}, {"depth": 7}),
    "float32 inputs": ({"dtype": np.float64}, {"float32_inputs": True}),
    "few levels": ({"n_levels": (3, 40, 200)}, {"n_categorical": 3, "depth": 7}),
    "many levels": ({"n_levels": (5, 3000)}, {"n_categorical": 2, "depth": 10, "n_rounds": 3}),
    "a million levels": ({"n_levels": (10**6, 9)}, {"n_categorical": 2, "depth": 8, "n_rounds": 9}),
}


def random_table(rng, n_rows, n_columns, *, n_levels=(), missing=0.1, dtype=np.float32):
    """The first columns hold codes below `n_levels`, and the others numbers."""
    X = rng.normal(size=(n_rows, n_columns))
    for column, count in enumerate(n_levels):
        X[:, column] = np.floor(count * rng.random(n_rows) ** 3)
    X[rng.random(X.shape) < missing] = np.nan
    return X.astype(dtype)


def random_forest(
    rng, X, *, n_rounds=5, depth=4, n_outputs=1, leaf_size=1, n_categorical=0, grow=0.9, **fields
):
    """Thresholds and sets come from `X`'s own values, so that ties with them are common."""
    per_round = n_outputs // leaf_size
    arrays = {name: [] for name in ("left", "feature", "threshold", "flags", "cover")}
    sizes, sets = [], []
    present = [column[~np.isnan(column)] for column in np.asarray(X, float).T]
    for _ in range(n_rounds * per_round):
        nodes = [(0, 1000.0)]
        for level, cover in nodes:
            left, column, threshold, flags = NO_CHILD, 0, 0.0, 0
            if level < depth and (rng.random() < grow or (level < 2 and grow > 0)):
                left, column, flags = len(nodes), rng.integers(X.shape[1]), rng.integers(2)
                values = present[column] if len(present[column]) else np.zeros(1)
                threshold = values[rng.integers(len(values))]
                if column < n_categorical:
                    threshold, flags = len(sets), flags | CATEGORICAL
                    sets.append(np.unique(values[rng.integers(len(values), size=rng.integers(9))]))
                share = rng.uniform(0.05, 0.95)
                nodes += [(level + 1, cover * share), (level + 1, cover * (1 - share))]
            for name, value in zip(arrays, (left, column, threshold, flags, cover), strict=True):
                arrays[name].append(value)
        sizes.append(len(nodes))
    arrays |= {
        "intercept": rng.normal(size=n_outputs),
        "round_offsets": np.arange(n_rounds + 1) * per_round,
        "tree_offsets": offsets_of(sizes),
        "tree_output": np.tile(np.arange(per_round) * leaf_size, n_rounds),
        "tree_weight": rng.uniform(0.5, 2, len(sizes)),
        "gain": np.ones(sum(sizes)),
        "value": rng.normal(size=(sum(sizes), leaf_size)),
        "set_offsets": offsets_of([len(codes) for codes in sets]),
        "set_codes": np.concatenate([[], *sets]),
    }
    typed = {name: np.asarray(arrays[name]).astype(dtype) for name, dtype in ARRAYS.items()}
    return Forest(n_features=X.shape[1], **typed | fields)


def make(rng, shape, n_rows=MANY):
    table, forest = SHAPES[shape]
    X = random_table(rng, n_rows, **{"n_columns": 6} | table)
    return X, random_forest(rng, X, **forest)


def model_of(forest, **fields):
    return Model(forest=forest, schema=Schema(forest.n_features), **fields)


def matrix_of(X, missing=np.nan):
    if hasattr(X, "indptr"):
        return data.Matrix.from_csr(X.indptr, X.indices, X.data, X.shape[1], missing)
    return data.Matrix.from_array(X, missing)


def goes_right(forest, node, values):
    values = np.asarray(values, float)
    if forest.float32_inputs:
        values = values.astype(np.float32).astype(float)
    missing = np.isnan(values)
    if forest.flags[node] & CATEGORICAL:
        missing |= values < 0
        right = np.isin(np.floor(values), forest.codes_going_right(node))
    else:
        right = ~(values < forest.threshold[node])
    return np.where(missing, not forest.flags[node] & MISSING_LEFT, right)


def plain_leaves(forest, X):
    leaves = np.zeros((len(X), forest.n_trees), np.int32)
    for tree, root in enumerate(forest.tree_offsets[:-1]):
        stack = [(0, np.arange(len(X)))]
        while stack:
            node, rows = stack.pop()
            left = forest.left[root + node]
            if left == NO_CHILD or not len(rows):
                leaves[rows, tree] = node
                continue
            right = goes_right(forest, root + node, X[rows, forest.feature[root + node]])
            stack += [(left, rows[~right]), (left + 1, rows[right])]
    return leaves


def plain_margins(forest, X, start=None):
    values = forest.value[plain_leaves(forest, X) + forest.tree_offsets[:-1]]
    margins = np.zeros((len(X), 1)) + (forest.intercept if start is None else start)
    if forest.combine == "weighted_median":
        order = np.argsort(values[:, :, 0], axis=1)
        sums = np.cumsum(forest.tree_weight[order], axis=1)
        rows = np.arange(len(X))
        return margins + values[rows, order[rows, np.argmax(sums >= sums[:, -1:] / 2, axis=1)]]
    for tree, output in enumerate(forest.tree_output):
        margins[:, output : output + forest.leaf_size] += forest.tree_weight[tree] * values[:, tree]
    return margins
