from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from engine_tables import digest, mixed_table
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam

SETTINGS = [
    {},
    {"max_depth": 12, "subsample": 0.7, "colsample_bynode": 0.4},
    {"max_leaves": 40, "grow_policy": "lossguide", "max_depth": 0, "reg_alpha": 1},
    {"max_bin": 2000, "subsample": 0.4, "sampling_method": "gradient_based"},
    {"tree_method": "approx", "max_bin": 32, "num_parallel_tree": 2, "colsample_bytree": 0.7},
    {"multi_strategy": "multi_output_tree", "rate_drop": 0.5},
    {"feature_types": ["q", "q", "c", *"q" * 9], "monotone_constraints": (1,)},
]


def fit(parameters, n_jobs):
    X, y = mixed_table(np.random.default_rng(0), 20_000, 1000)
    model = hornbeam.XGBClassifier(n_estimators=3, n_jobs=n_jobs, **parameters)
    return digest(model.fit(X, np.digitize(y, [1, 2.5])))


@pytest.mark.parametrize("parameters", SETTINGS, ids=str)
def test_threads_make_no_difference(parameters):
    assert fit(parameters, 1) == fit(parameters, 2) == fit(parameters, 5)


def test_instruction_sets_make_no_difference(instruction_sets, run_python):
    code = "from test_same_bits import *; print(*(fit(p, 1) for p in SETTINGS))"
    expected = [fit(parameters, 1) for parameters in SETTINGS]
    for simd in instruction_sets[:-1]:
        assert run_python(code, cwd=Path(__file__).parent, HORNBEAM_SIMD=simd).split() == expected


@pytest.mark.parametrize("most", [3, 400])
def test_whole_weights_equal_shuffled_copies(most, rng):
    X, y = mixed_table(rng, 30_000 // most * 4, 1000)
    weight = rng.integers(0, most, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), weight))
    model = hornbeam.XGBClassifier(n_estimators=4)
    assert digest(model.fit(X, y > 2, sample_weight=weight)) == digest(
        model.fit(X[rows], y[rows] > 2)
    )


SPARSE_MODELS = [
    *(hornbeam.XGBClassifier(n_estimators=3, **parameters) for parameters in SETTINGS[:6]),
    hornbeam.RandomForestClassifier(2, max_features=None, min_samples_leaf=3, random_state=0),
    hornbeam.GradientBoostingClassifier(n_estimators=2, min_samples_leaf=3, random_state=0),
]


@pytest.mark.parametrize("model", SPARSE_MODELS)
def test_sparse_storage_gives_the_same_predictions(model, rng):
    X, y = mixed_table(rng, 3000)
    # A few thin columns would be stored as dense ones.
    X = np.hstack([X, X[:, [0, 2, 4]].repeat(9, axis=1) * (rng.random((len(X), 27)) < 0.1)])
    labels = np.digitize(y, [1, 2.5])
    dense = model.fit(X, labels).predict_proba(X)
    assert_array_equal(model.fit(scipy.sparse.csr_array(X), labels).predict_proba(X), dense)


@pytest.mark.parametrize("parameters", [*SETTINGS, {"tree_method": "exact"}], ids=str)
def test_the_margins_kept_while_training_are_the_models(parameters, rng):
    X, y = mixed_table(rng, 6000, 1000)
    X[5000:, 0] = np.where(rng.random(1000) < 0.1, np.nan, X[5000:, 0] + 0.5)
    Y = np.c_[y, -(y**2)]
    sets = [(X[:5000], Y[:5000]), (X[5000:], Y[5000:])]
    model = hornbeam.XGBRegressor(n_estimators=4, **parameters)
    model.fit(*sets[0], eval_set=sets, verbose=False)
    for (features, target), log in zip(sets, model.evals_result().values(), strict=True):
        error = np.sqrt(np.mean((model.predict(features) - target) ** 2))
        assert_allclose(log["rmse"][-1], error, rtol=1e-9)


@pytest.mark.parametrize("weights", [None, "whole", "fractions"])
def test_trees_that_share_a_pass_equal_trees_grown_alone(weights, rng):
    X, y = mixed_table(rng, 20_000)
    targets = np.column_stack([y, -y * 1e6, y**2, X[:, 0], np.exp(4 * y)])
    weight = {"whole": rng.integers(1, 4, len(y)), "fractions": rng.random(len(y))}.get(weights)
    model = hornbeam.XGBRegressor(n_estimators=2, base_score=0)
    together = model.fit(X, targets, sample_weight=weight).predict(X)
    for output, target in enumerate(targets.T):
        alone = model.fit(X, target, sample_weight=weight).predict(X)
        assert_allclose(together[:, output], alone, rtol=1e-4, atol=1e-5 * alone.std())
