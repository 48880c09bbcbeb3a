import numpy as np
import pytest
import slow_reference as slow
from engine_tables import forest_of, mixed_table
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import hornbeam

RULES = [
    {},
    {"reg_lambda": 0.0, "min_child_weight": 3.0},
    {"reg_alpha": 2.0, "reg_lambda": 10.0},
    {"max_delta_step": 0.4, "gamma": 1.5},
]


def replay(X, y, weight, classify, rule, depth, **parameters):
    estimator = hornbeam.XGBClassifier if classify else hornbeam.XGBRegressor
    y = (y > np.median(y)).astype(int) if classify else y
    model = estimator(n_estimators=3, max_depth=depth, **vars(slow.Rule(**rule)), **parameters)
    model.fit(X, y, sample_weight=weight)
    loss = slow.logistic if classify else slow.squared
    weight = 1 if weight is None else weight
    slow.replay(forest_of(model), X, y, weight, loss, slow.Rule(**rule), depth=depth, rate=0.3)


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("rule", RULES, ids=str)
def test_every_split_is_the_best_one(rule, classify, rng):
    replay(*mixed_table(rng, 3000), None, classify, rule, depth=6)


@pytest.mark.parametrize(
    ("n_rows", "n_values", "parameters"),
    [
        (40_000, 200, {}),  # several flushes, and bundles
        (20_000, 1500, {"max_bin": 2000}),  # two bytes a bin
        (3000, 10**6, {"tree_method": "exact"}),  # too many bins for a histogram
    ],
)
@pytest.mark.parametrize("weighting", ["whole", "heavy", "fractions"])
def test_splits_are_best_under_weights_and_any_storage(
    n_rows, n_values, parameters, weighting, rng
):
    weight = {
        "whole": rng.integers(1, 6, n_rows),
        "heavy": rng.integers(1, 300, n_rows),
        "fractions": rng.uniform(0.2, 3, n_rows),
    }[weighting]
    replay(*mixed_table(rng, n_rows, n_values), weight, True, {}, depth=3, **parameters)


@given(st.integers(0, 2**32), st.integers(4, 300), st.integers(2, 40), st.sampled_from(RULES))
def test_splits_are_best_on_small_tables(seed, n_rows, n_values, rule):
    replay(*mixed_table(np.random.default_rng(seed), n_rows, n_values), None, False, rule, depth=4)


@pytest.mark.parametrize(
    "parameters",
    [
        *RULES,
        {"max_leaves": 20},
        {"max_leaves": 20, "grow_policy": "lossguide", "max_depth": 0},
        {"monotone_constraints": (1, -1, 0, 1)},
        {"interaction_constraints": "[[0, 1], [3, 5, 9]]"},
        {"num_parallel_tree": 3},
    ],
    ids=str,
)
def test_training_predictions_equal_xgboosts(parameters, rng):
    xgboost = pytest.importorskip("xgboost")
    X, y = mixed_table(rng, 4000)
    if parameters.keys() == {"max_leaves"}:
        # Missing values alone may go to either side, which changes the order of the nodes.
        X = np.nan_to_num(X)
    parameters = {"n_estimators": 10, "max_depth": 5, "n_jobs": 1} | parameters
    for name, target in (("XGBRegressor", y), ("XGBClassifier", y > 2)):
        ours, theirs = (
            getattr(library, name)(**parameters).fit(X, target).predict(X, output_margin=True)
            for library in (hornbeam, xgboost)
        )
        assert_allclose(ours, theirs, atol=1e-4)


def test_a_threshold_is_the_cut_nearest_the_middle_of_the_nodes_gap():
    x = np.r_[np.arange(101), 0, 0, 100, 100]
    group = np.r_[np.zeros(101), 1, 1, 1, 1]
    y = np.r_[np.zeros(101), 50, 50, 60, 60]
    model = hornbeam.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0)
    model.fit(np.c_[group, x], y)
    assert_allclose(model.predict([[1, 48], [1, 52]]), [50, 60], rtol=1e-6)


def test_missing_values_can_be_split_from_all_others_even_infinite_ones():
    x = np.tile([np.nan, -np.inf, 0, np.inf], 10)[:, None]
    model = hornbeam.XGBRegressor(n_estimators=1, learning_rate=1, reg_lambda=0, max_depth=1)
    y = np.isnan(x[:, 0]) * 1.0
    assert_allclose(model.fit(x, y).predict(x), y, atol=1e-7)
