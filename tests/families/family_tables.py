"""Small tables and estimators for the tests of AdaBoost, gradient boosting and forests."""

import numpy as np
from sklearn.base import is_classifier

import hornbeam

NAMES = [
    f"{family}{task}"
    for family in ("AdaBoost", "GradientBoosting", "RandomForest")
    for task in ("Classifier", "Regressor")
]


def table(n_classes=0, n_rows=300, n_columns=5, seed=0):
    """X, y and weights. X is exact in float32, and the weights keep any two gains from tying."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns)).astype(np.float32).astype(np.float64)
    y = X[:, 0] + X[:, 1] ** 2 + np.sin(3 * X[:, 2]) + rng.normal(size=n_rows) / 2
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    return X, y, rng.uniform(0.5, 2, n_rows)


def small(name, **params):
    return getattr(hornbeam, name)(**{"n_estimators": 8, "random_state": 0} | params)


def table_for(model, n_classes=3, **shape):
    return table(n_classes if is_classifier(model) else 0, **shape)


def outputs(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X)
