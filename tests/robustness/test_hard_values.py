"""Only the order of feature values matters, and targets of any scale are learned."""

import numpy as np
import pytest
from families import (
    X,
    each,
    everything,
    fitted,
    i,
    outputs,
    r2,
    regressors,
    reloaded,
    step,
    without_resampling,
    y,
)
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam

xgb_style = each("native", "XGBRegressor")


@regressors
@pytest.mark.parametrize("offset", [1.7e9, 10**15, 2**62])
def test_close_values_are_split_apart_also_after_saving(make, offset, tmp_path):
    column = (offset + i // 10)[:, None]
    model = make().fit(column, step)
    assert r2(step, model.predict(column)) > 0.99
    for name in "model.hornbeam", "model.json", "model.ubj":
        loaded = reloaded(make, model, tmp_path / name)
        assert_array_equal(loaded.predict(column), model.predict(column))


@regressors
@pytest.mark.parametrize("scale", [1e-300, 1e-50, 1e50, 4e307])
def test_the_scale_of_features_is_irrelevant(make, scale):
    assert r2(y, fitted(make, X * scale, y)) == pytest.approx(r2(y, fitted(make, X, y)), abs=0.01)


@regressors
def test_infinities_are_extreme_values_and_not_missing(make):
    column = np.choose(i % 5, [-np.inf, 0, 1, np.inf, np.nan])[:, None]
    target = np.choose(i % 5, [0, 1, 1, 2, 3.0])
    model = make(100).fit(column, target)
    assert_allclose(model.predict(column), target, atol=0.01)


@regressors
def test_thresholds_lie_midway(make):
    model = make().fit(10 * step[:, None], step)
    assert model.predict(np.array([[4], [6], [9.9]])).round().tolist() == [0, 1, 1]


@regressors
@pytest.mark.parametrize(("scale", "offset"), [(1e-5, 0), (1e-9, 0), (1e25, 0), (1, 1e9)])
def test_targets_of_any_scale_and_offset_are_learned(make, scale, offset):
    target = y * scale + offset
    expected = r2(y, fitted(make, X, y))
    assert r2(target, fitted(make, X, target)) == pytest.approx(expected, abs=0.01)


@regressors
@pytest.mark.parametrize("power", [-200, 200])
def test_scaling_targets_by_a_power_of_two_scales_the_model(make, power):
    assert_allclose(fitted(make, X, y * 2.0**power), fitted(make, X, y) * 2.0**power, rtol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        lambda: hornbeam.XGBRegressor(objective="reg:absoluteerror"),
        lambda: hornbeam.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.7),
        lambda: hornbeam.GradientBoostingRegressor(loss="absolute_error"),
        lambda: hornbeam.GradientBoostingRegressor(loss="quantile", alpha=0.7),
        lambda: hornbeam.GradientBoostingRegressor(loss="huber"),
    ],
    ids=["absolute", "quantile", "gbm absolute", "gbm quantile", "gbm huber"],
)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e25, 0), (1, 1e9)])
def test_robust_losses_learn_at_any_scale(model, scale, offset):
    target = y * scale + offset
    expected = r2(y, fitted(model, X, y))
    assert r2(target, fitted(model, X, target)) == pytest.approx(expected, abs=0.03)


@xgb_style
@pytest.mark.parametrize("scale", [1e-6, 1e4, 1e9])
@pytest.mark.parametrize(
    "objective", ["reg:squaredlogerror", "count:poisson", "reg:gamma", "reg:tweedie"]
)
def test_every_objective_learns_at_any_scale(make, objective, scale):
    target = scale * (y + 5)
    assert r2(target, make(100, objective=objective).fit(X, target).predict(X)) > 0.9


@xgb_style
@pytest.mark.parametrize("scale", [1e-6, 1e4, 1e9])
def test_pseudo_huber_is_as_good_as_absolute_error_at_any_scale(make, scale):
    target = scale * (y + 5)
    huber, absolute = (
        r2(target, make(100, objective=f"reg:{name}error").fit(X, target).predict(X))
        for name in ("pseudohuber", "absolute")
    )
    assert huber > absolute - 0.02 > 0.8


@everything
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_label_that_is_not_finite_is_refused(make, bad):
    with pytest.raises(ValueError, match=r"\[7\] is"):
        make().fit(X, np.where(i == 7, bad, step))


@xgb_style
@pytest.mark.parametrize("name", ["learning_rate", "reg_lambda", "base_score", "gamma"])
def test_a_parameter_that_is_not_finite_is_refused(make, name):
    with pytest.raises(ValueError, match=name):
        make(**{name: np.nan}).fit(X, y)


def test_margins_and_gradients_that_are_not_finite_are_refused():
    with pytest.raises(ValueError, match="base_margin"):
        hornbeam.XGBRegressor().fit(X, y, base_margin=np.where(i == 7, np.inf, 0))
    with pytest.raises(ValueError, match="gradient"):
        hornbeam.XGBRegressor(objective=lambda y, p: (p * np.nan, p * 0 + 1)).fit(X, y)


def test_tweedie_of_power_one_has_a_finite_metric():
    counts = np.exp(X[:, 0]).round()
    model = hornbeam.XGBRegressor(n_estimators=9, objective="reg:tweedie", tweedie_variance_power=1)
    model.fit(X, counts, eval_set=[(X, counts)], verbose=False)
    [history] = model.evals_result()["validation_0"].values()
    assert np.isfinite(history).all()
    assert history[-1] < history[0]


@regressors
@pytest.mark.parametrize(("first_high", "expected"), [(40, 1), (360, 0)])
def test_a_first_missing_value_follows_the_larger_child(make, first_high, expected):
    model = make().fit((i + 1.0)[:, None], (i >= first_high) * 1.0)
    assert model.predict(np.array([[np.nan]])).round() == expected


@everything
@pytest.mark.parametrize("side", [0, 1])
def test_missing_values_learn_a_direction(make, side):
    column = np.where(i % 5 == 0, np.nan, i // 10)[:, None]
    target = np.where(i % 5 == 0, side, step)
    assert_array_equal(make().fit(column, target).predict(column).round(), target)


@everything
def test_small_weights_still_learn(make):
    target = (y > 1) * 1.0
    weighted = fitted(make, X, target, sample_weight=np.full(400, 1 / 400))
    # Weights change which rows a bootstrap draws; a model that learned nothing is off by 0.4.
    assert np.abs(weighted - fitted(make, X, target)).mean() < 0.05


@without_resampling
@pytest.mark.parametrize("weights", [i % 3 + 1, (i % 3 > 0) * 1], ids=["copies", "dropped"])
def test_a_whole_weight_equals_that_many_rows(make, weights):
    target = (y > 1) * 1.0
    weighted = make().fit(X, target, sample_weight=weights)
    repeated = make().fit(X.repeat(weights, axis=0), target.repeat(weights))
    assert_allclose(outputs(weighted, X), outputs(repeated, X), rtol=1e-7, atol=1e-9)


@everything
@pytest.mark.parametrize("weights", [np.where(i == 3, -1, 1), i * 0, i * np.nan, i[1:]])
def test_bad_weights_are_refused(make, weights):
    with pytest.raises(ValueError, match="weight"):
        make().fit(X, step, sample_weight=weights)
