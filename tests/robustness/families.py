"""Every way to train a model, behind one interface, and the small table that most tests use."""

import numpy as np
import pytest

import hornbeam

X = np.random.default_rng(0).normal(size=(400, 3))
y = X[:, 0] + X[:, 1] ** 2
i = np.arange(400)
step = (i >= 200).astype(float)


class Native:
    """`train` and `Booster`, dressed as an estimator."""

    def __init__(self, n_estimators, **params):
        self.n_estimators, self.params = n_estimators, params

    def fit(self, X, y, sample_weight=None):
        rows = hornbeam.DMatrix(X, y, weight=sample_weight)
        self.booster = hornbeam.train(self.params, rows, self.n_estimators)
        return self

    def predict(self, X):
        predictions = self.booster.predict(hornbeam.DMatrix(X))
        np.testing.assert_array_equal(self.booster.inplace_predict(X), predictions)
        return predictions

    def save_model(self, path):
        self.booster.save_model(path)

    def load_model(self, path):
        self.booster = hornbeam.Booster(model_file=path)


def _maker(name):
    def make(n_estimators=30, **params):
        cls = Native if name == "native" else getattr(hornbeam, name)
        return cls(n_estimators=n_estimators, **{"random_state": 0} | params)

    return pytest.param(make, id=name)


def each(*names):
    """Runs a test with `make`, which builds a small, seeded model of each named kind."""
    return pytest.mark.parametrize("make", [_maker(name) for name in names])


BOOSTED_REGRESSORS = "native", "XGBRegressor", "GradientBoostingRegressor"
REGRESSORS = *BOOSTED_REGRESSORS, "AdaBoostRegressor", "RandomForestRegressor"
CLASSIFIERS = (
    "XGBClassifier",
    "GradientBoostingClassifier",
    "AdaBoostClassifier",
    "RandomForestClassifier",
)
regressors = each(*REGRESSORS)
classifiers = each(*CLASSIFIERS)
everything = each(*REGRESSORS, *CLASSIFIERS)
# The others draw rows, so for them a weight equals copies only on average.
without_resampling = each(*BOOSTED_REGRESSORS, *CLASSIFIERS[:3])


def outputs(model, X):
    """The finest predictions that the model has."""
    return getattr(model, "predict_proba", model.predict)(X)


def fitted(make, X, y, **options):
    """The model's outputs on its own training rows."""
    return outputs(make().fit(X, y, **options), X)


def r2(y, predictions):
    return 1 - np.mean(((y - predictions) / y.std()) ** 2)


def reloaded(make, model, path):
    model.save_model(path)
    loaded = make()
    loaded.load_model(path)
    return loaded
