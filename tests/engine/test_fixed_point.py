"""Cases that integer statistics find hard, beside boosting in float64."""

import numpy as np
import pytest
import slow_reference as slow
from engine_tables import forest_of

import hornbeam


def margins(X, y, weight, classify, rule, rounds, depth=3):
    estimator = hornbeam.XGBClassifier if classify else hornbeam.XGBRegressor
    model = estimator(n_estimators=rounds, max_depth=depth, **vars(rule))
    model.fit(X, y, sample_weight=weight)
    loss, start = slow.logistic if classify else slow.squared, forest_of(model).intercept[0]
    exact = slow.boost(X, y, weight, loss, start, rule, rounds=rounds, depth=depth, rate=0.3)
    return model.predict(X, output_margin=True), exact


def log_loss(margin, y, weight):
    return np.average(np.logaddexp(0, np.where(y, -margin, margin)), weights=weight)


@pytest.mark.parametrize("weight", [1.0, 1.5])
def test_one_huge_target_does_not_blur_the_others(weight, rng):
    X = rng.integers(0, 30, (2000, 3)).astype(float)
    y = np.sin(X[:, 0] / 5) + X[:, 1] / 30 + rng.normal(size=2000) / 5
    X[0, 2], y[0] = 99, 1e9
    ours, exact = margins(X, y, np.full(2000, weight), False, slow.Rule(), rounds=60)
    assert np.mean((ours - y)[1:] ** 2) == pytest.approx(np.mean((exact - y)[1:] ** 2), rel=0.01)


def test_one_positive_in_a_hundred_thousand_is_learned(rng):
    X = rng.integers(0, 40, (300_000, 2)).astype(float)
    y = np.zeros(len(X), int)
    y[np.flatnonzero(X.min(axis=1) > 36)[:3]] = 1
    weight = np.ones(len(X))
    rule = slow.Rule(min_child_weight=0.001)
    ours, exact = margins(X, y, weight, True, rule, rounds=8, depth=2)
    assert log_loss(ours, y, weight) == pytest.approx(log_loss(exact, y, weight), rel=0.01)


def test_learning_goes_on_as_hessians_vanish(rng):
    X = rng.integers(0, 12, (1500, 2)).astype(float)
    y = (X.sum(axis=1) > 11).astype(int)
    weight = np.ones(len(X))
    rule = slow.Rule(min_child_weight=0, reg_lambda=1e-6)
    ours, exact = margins(X, y, weight, True, rule, rounds=60, depth=6)
    assert log_loss(exact, y, weight) < 1e-4
    assert log_loss(ours, y, weight) <= 1.01 * log_loss(exact, y, weight)


def test_weights_may_span_thirty_powers_of_ten(rng):
    X = rng.integers(0, 30, (3000, 3)).astype(float)
    y = (X[:, 0] + rng.normal(size=3000) * 8 > 15).astype(int)
    weight = 10 ** rng.uniform(-30, 0, 3000)
    rule = slow.Rule(min_child_weight=1e-3, reg_lambda=0.1)
    ours, exact = margins(X, y, weight, True, rule, rounds=15)
    assert log_loss(ours, y, weight) == pytest.approx(log_loss(exact, y, weight), rel=0.01)
