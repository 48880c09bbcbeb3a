import numpy as np
import pytest
from family_tables import table
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from hornbeam import GradientBoostingClassifier, GradientBoostingRegressor


class Poisson:
    def gradient(self, y, raw):
        return np.exp(raw) - y

    def loss(self, y, raw):
        return np.exp(raw) - y * raw


class Cauchy:
    def gradient(self, y, raw):
        return 2 * (raw - y) / (1 + (raw - y) ** 2)

    def loss(self, y, raw):
        return np.log1p((raw - y) ** 2)


def squared(y, raw):
    return raw - y


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_gradient_alone_reproduces_squared_error(scale):
    X, y, weights = table()
    params = {"n_estimators": 8, "subsample": 0.7, "random_state": 0}
    own = GradientBoostingRegressor(loss=squared, **params).fit(X, y * scale, weights)
    built_in = GradientBoostingRegressor(**params).fit(X, y, weights)
    assert_allclose(own.predict(X) / scale, built_in.predict(X), atol=1e-7)
    assert np.isnan(own.train_score_).all()


def test_leaves_of_a_kinked_loss_are_medians():
    X, y, weights = table()
    params = {"n_estimators": 1, "learning_rate": 1, "init": "zero"}
    own = GradientBoostingRegressor(loss=lambda y, raw: np.sign(raw - y), **params)
    built_in = GradientBoostingRegressor(loss="absolute_error", **params)
    assert_allclose(*(m.fit(X, y, weights).predict(X) for m in (own, built_in)), atol=1e-7)


def test_start_and_leaves_minimise_a_loss_that_can_overflow(rng):
    X, signal, _ = table()
    y = rng.poisson(5000 * np.exp(signal / 3))
    model = GradientBoostingRegressor(loss=Poisson(), n_estimators=1, learning_rate=1).fit(X, y)
    assert model.init_.predict(X[:1]) == pytest.approx(np.log(y.mean()))
    leaves = np.unique(model.apply(X), return_inverse=True)[1].ravel()
    means = np.bincount(leaves, y) / np.bincount(leaves)
    assert_allclose(np.exp(model.predict(X)), means[leaves], rtol=1e-7)
    assert model.train_score_[0] == pytest.approx(Poisson().loss(y, model.predict(X)).mean())


def test_a_loss_that_is_not_convex_never_rises(rng):
    X, y, _ = table()
    y += 30 * rng.standard_cauchy(len(y))
    model = GradientBoostingRegressor(loss=Cauchy(), n_estimators=15, learning_rate=1).fit(X, y)
    assert (np.diff(model.train_score_) < 1e-8).all()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_own_log_loss_classifies_as_well_as_the_built_in_one(n_classes):
    def gradient(y, raw):
        return expit(raw) - y if raw.ndim == 1 else softmax(raw, axis=1) - np.eye(3)[y.astype(int)]

    X, y, _ = table(n_classes, n_rows=1000)
    own, built_in = (
        GradientBoostingClassifier(loss=loss, n_estimators=25).fit(X[:500], y[:500])
        for loss in (gradient, "log_loss")
    )
    losses = [log_loss(y[500:], model.predict_proba(X[500:])) for model in (own, built_in)]
    assert losses[0] < 1.05 * losses[1]


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"loss": lambda y, raw: y - raw}, ValueError, "sign of the gradient"),
        ({"loss": lambda y, raw: (raw - y, raw)}, ValueError, "shape"),
        ({"loss": lambda y, raw: raw * np.nan}, ValueError, "NaN"),
        ({"loss": lambda y, raw: y.__iadd__(1)}, ValueError, "read-only"),
        ({"loss": lambda y, raw: {}["own"], "init": "zero"}, KeyError, "own"),
        ({"loss": squared, "n_iter_no_change": 2}, ValueError, "n_iter_no_change"),
    ],
)
def test_faults_in_a_loss_are_named(params, error, message):
    X, y, _ = table()
    with pytest.raises(error, match=message):
        GradientBoostingRegressor(**params).fit(X, y)
