"""Small tables for the tests of the XGBoost interface."""

from itertools import pairwise

import numpy as np

import hornbeam as xgb


def regression(n_rows=400, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    return X, X[:, 0] + X[:, 1] ** 2 + noise * rng.normal(size=n_rows)


def classification(n_rows=400, n_classes=2, seed=0):
    X, y = regression(n_rows, noise=0.3, seed=seed)
    return X, np.argsort(np.argsort(y)) * n_classes // n_rows


def ranking(n_queries=20, size=10):
    X, y = classification(n_queries * size, n_classes=4)
    return X, y, np.repeat(np.arange(n_queries), size)


def noisy_matrices():
    """A training and a validation matrix on which boosting soon overfits."""
    return tuple(xgb.DMatrix(*regression(noise=2, seed=seed)) for seed in (0, 1))


def rmse(y, predictions):
    return np.sqrt(np.mean((y - predictions) ** 2))


class Batches(xgb.DataIter):
    def __init__(self, n_batches, **fields):
        super().__init__()
        edges = np.linspace(0, fields["data"].shape[0], n_batches + 1).astype(int)
        self.batches = [
            {name: values[start:end] for name, values in fields.items()}
            for start, end in pairwise(edges)
        ]
        self.position = 0

    def reset(self):
        self.position = 0

    def next(self, input_data):
        if self.position == len(self.batches):
            return False
        input_data(**self.batches[self.position])
        self.position += 1
        return True
