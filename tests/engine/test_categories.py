import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hornbeam


def frame(rng, n_rows, **sizes):
    codes = {name: rng.integers(0, size, n_rows) for name, size in sizes.items()}
    return pd.DataFrame(codes).astype("category")


def test_without_smoothing_the_rule_is_xgboosts(rng):
    xgboost = pytest.importorskip("xgboost")
    X = frame(rng, 5000, few=3, some=12, many=40)
    y = sum(rng.normal(size=40)[X[name].cat.codes] for name in X) + rng.normal(size=5000)
    X[rng.random(X.shape) < 0.1] = np.nan
    shared = {"n_estimators": 5, "max_depth": 2, "enable_categorical": True, "n_jobs": 1}
    ours = hornbeam.XGBRegressor(cat_smoothing=0, **shared).fit(X, y).predict(X)
    assert_allclose(ours, xgboost.XGBRegressor(**shared).fit(X, y).predict(X), atol=1e-4)


def test_a_column_of_noise_with_many_levels_does_little_harm(rng):
    X = frame(rng, 12_000, signal=20, noise=1000)
    y = rng.normal(size=20)[X["signal"].cat.codes] + rng.normal(size=12_000)
    model = hornbeam.XGBRegressor().fit(X[:8000], y[:8000])
    assert np.mean((model.predict(X[8000:]) - y[8000:]) ** 2) < 1.1  # the noise alone gives 1


def test_a_tiny_table_without_noise_is_learned():
    X = pd.DataFrame({"kind": pd.Categorical(np.repeat(np.arange(8), 4))})
    y = 10.0 * (X["kind"].cat.codes % 2)
    model = hornbeam.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0)
    assert_allclose(model.fit(X, y).predict(X), y, atol=1e-6)


def test_a_few_common_levels_are_found_among_a_hundred_thousand(rng):
    codes = np.r_[np.arange(100_000), np.repeat([5, 70_000, 99_999], 200)]
    y = np.isin(codes, [5, 99_999]) * 1.0
    X = pd.DataFrame({"id": pd.Categorical(codes)})
    model = hornbeam.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0)
    assert_allclose(model.fit(X, y).predict(X), y, atol=1e-6)
