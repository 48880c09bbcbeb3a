"""Whole fits: every objective learns, at any scale, and keeps its promises."""

import numpy as np
import pytest
from loss_cases import CASES as ALL_CASES
from loss_cases import case_id, draw_targets, to_dmatrix
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

import hornbeam as hb
from hornbeam._objectives import Link, Targets, make_loss, make_metric

X = np.random.default_rng(0).normal(size=(400, 3))
Y = X[:, 0] + X[:, 1] ** 2
POSITIVE = np.exp(Y / 4)
LEVELS = [0.4, 0.5, 0.6]
CASES = [case for case in ALL_CASES if "log_link" not in case[1]]  # that one is fitted, not given


def fitted(name, y, **params):
    return hb.XGBRegressor(objective=name, n_jobs=1, **params).fit(X, y).predict(X)


@pytest.mark.parametrize(("name", "params"), CASES, ids=case_id)
def test_every_objective_improves_its_metric(name, params, rng):
    data = to_dmatrix(hb, X, draw_targets(name, params, rng, 400, weighted=True, signal=X[:, 0]))
    history = {}

    settings = {"objective": name, "nthread": 1, **params}
    hb.train(settings, data, 20, evals=[(data, "own")], evals_result=history, verbose_eval=False)

    [(metric, values)] = history["own"].items()
    assert values[-1] > values[0] if make_metric(metric).maximize else values[-1] < values[0]


# Probabilities that add up to 1 can't all rise.
@pytest.mark.parametrize(
    ("name", "params"), [case for case in CASES if "num_class" not in case[1]], ids=case_id
)
def test_monotone_constraints_hold_after_the_link(name, params, rng):
    signal = X[:, 0] + np.sin(4 * X[:, 0]) * X[:, 1]
    data = to_dmatrix(hb, X, draw_targets(name, params, rng, 400, signal=signal))
    settings = {"objective": name, "monotone_constraints": "(1,-1,0)", "nthread": 1, **params}
    axis = np.linspace(-3, 3, 30)
    grid = np.stack(np.meshgrid(axis, axis, [-1, 1], indexing="ij"), axis=-1).reshape(-1, 3)

    values = hb.train(settings, data, 15).inplace_predict(grid).reshape(30, 30, -1)

    assert np.diff(values, axis=0).min() >= -1e-14  # a link's last bit
    assert np.diff(values, axis=1).max() <= 1e-14


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("reg:squarederror", {}),
        ("reg:absoluteerror", {}),
        ("reg:pseudohubererror", {}),
        ("reg:quantileerror", {"quantile_alpha": LEVELS}),
        ("reg:expectileerror", {"expectile_alpha": LEVELS}),
    ],
    ids=case_id,
)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e25, 0), (1, 1e9), (1e4, 5e4)])
def test_regression_learns_at_any_scale_and_offset(name, params, scale, offset):
    values = (fitted(name, Y * scale + offset, **params).reshape(400, -1) - offset) / scale

    # The robust losses treat the few rows far out in the tail as outliers.
    assert min(r2_score(Y, column) for column in values.T) > 0.8
    assert (np.diff(values, axis=1) >= 0).all()


@pytest.mark.parametrize(
    "name", ["count:poisson", "reg:gamma", "reg:tweedie", "reg:squaredlogerror"]
)
@pytest.mark.parametrize("scale", [1e-50, 1e-5, 1e-2, 1, 1e6, 1e50])
def test_positive_targets_are_learnt_at_any_scale(name, scale):
    assert r2_score(Y / 4, np.log(fitted(name, POSITIVE * scale) / scale)) > 0.9


@pytest.mark.parametrize("power", [1, 2])
def test_gamma_converges_on_very_skewed_labels(power):
    assert r2_score(Y, np.log(fitted("reg:gamma", np.exp(power * Y))) / power) > 0.95


def test_gamma_recovers_from_a_large_group_of_tiny_labels():
    x = np.repeat([0.0, 1, 1, 1], 5000)[:, None]
    y = np.where(x[:, 0] > 0, 1, 1e-3)

    model = hb.XGBRegressor(objective="reg:gamma", n_jobs=1).fit(x, y)

    assert_allclose(model.predict([[0.0], [1.0]]), [1e-3, 1], rtol=1e-3)


@pytest.mark.parametrize("noise", ["normal", "logistic", "extreme"])
@pytest.mark.parametrize("scale", [1e-9, 1, 30, 1e9])
def test_survival_times_are_learnt_in_any_unit(noise, scale):
    times = fitted("survival:aft", POSITIVE * scale, aft_loss_distribution=noise)

    assert r2_score(Y / 4, np.log(times / scale)) > 0.9


def test_squared_log_error_never_predicts_below_zero_for_labels_of_many_sizes(rng):
    y = rng.poisson(np.exp(2 * X[:, 0])) * 100.0
    new = rng.normal(size=(2000, 3))

    values = hb.XGBRegressor(objective="reg:squaredlogerror", n_jobs=1).fit(X, y).predict(new)

    assert values.min() > 0
    assert np.corrcoef(np.log1p(values), new[:, 0])[0, 1] > 0.75


@pytest.mark.parametrize(("to_margin", "link"), [(np.log, Link.exp), (np.array, Link.identity)])
def test_a_base_margin_picks_the_link_that_it_was_made_for(to_margin, link):
    y = 1e4 * POSITIVE

    loss = make_loss("reg:squaredlogerror").adapted_to(Targets(400, y), 1, to_margin([0.8 * y]))

    assert loss.link == loss.stand_in.link == link


def test_quantiles_cover_their_share_of_new_rows(rng):
    x, noise = rng.uniform(size=(2, 4000, 1)), rng.normal(size=(2, 4000, 1))
    y = x + (1 + x) * noise
    model = hb.XGBRegressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.5, 0.9])

    model.set_params(max_depth=2, n_estimators=30, n_jobs=1).fit(x[0], y[0])

    assert_allclose((y[1] < model.predict(x[1])).mean(axis=0), [0.1, 0.5, 0.9], atol=0.03)


@pytest.mark.parametrize("name", ["rank:ndcg", "rank:pairwise"])
@pytest.mark.parametrize("step", [0.25, 20, 1000])
def test_ranking_learns_from_any_relevance(name, step):
    relevance, qid = np.digitize(Y, [0, 1, 2]) * step, np.arange(400) % 20

    model = hb.XGBRanker(objective=name, n_estimators=30, n_jobs=1).fit(X, relevance, qid=qid)

    best = model.predict(X).reshape(20, 20).argmax(axis=0)
    assert (
        relevance.reshape(20, 20)[best, np.arange(20)] == relevance.reshape(20, 20).max(0)
    ).all()
