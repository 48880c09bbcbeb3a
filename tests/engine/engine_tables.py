"""Tables that reach each way in which the engine stores a column."""

import dataclasses
import hashlib

import numpy as np


def mixed_table(rng, n_rows, n_values=200):
    """Whole numbers: wide, few-valued, one-hot, mostly zero and constant columns, some missing."""
    level = rng.integers(0, 5, n_rows)
    X = np.column_stack(
        [
            rng.integers(0, n_values, (n_rows, 3)),
            rng.integers(-2, 3, n_rows),
            np.eye(5)[level],
            rng.integers(-9, 9, (n_rows, 2)) * (rng.random((n_rows, 2)) < 0.05),
            np.full(n_rows, 7),
        ]
    ).astype(float)
    y = 3 * X[:, 0] / n_values + np.sin(9 * X[:, 1] / n_values) + X[:, 3] * X[:, 5] + X[:, 9] / 2
    for column in (1, 3, 10):
        absent = rng.random(n_rows) < (0.01 if column == 10 else 0.15)
        X[absent, column] = np.nan
        y += absent * rng.normal()
    return X, y + rng.normal(size=n_rows) / 2


def forest_of(model):
    return model._model.forest


def digest(model):
    forest = forest_of(model)
    arrays = [getattr(forest, field.name) for field in dataclasses.fields(forest)]
    return hashlib.sha256(b"".join(np.asarray(a).tobytes() for a in arrays)).hexdigest()
