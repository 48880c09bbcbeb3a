"""From a Model and the user's input: links, ranges of rounds, stages and errors."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_forests import model_of, plain_leaves, plain_margins, random_forest, random_table
from scipy.special import expit, softmax

from hornbeam import _predict


@pytest.fixture(params=[1, 9, 1100])
def X(request, rng):
    return random_table(rng, request.param, 4)


def test_one_output(rng, X):
    model = model_of(random_forest(rng, X), objective="binary:logistic", margin_scale=2.0)
    margins = plain_margins(model.forest, X)[:, 0]
    p = expit(2 * margins)
    assert_array_equal(_predict.predict_margins(model, X), margins)
    assert_allclose(_predict.predict_values(model, X), p, rtol=1e-14)
    assert_allclose(_predict.predict_probabilities(model, X), np.c_[1 - p, p], atol=1e-15)
    assert_array_equal(_predict.predict_class_indices(model, X), (margins > 0).astype(int))


@pytest.mark.parametrize("leaf_size", [1, 3])
@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_several_classes(rng, X, leaf_size, objective):
    forest = random_forest(rng, X, n_outputs=3, leaf_size=leaf_size)
    model = model_of(forest, objective=objective, objective_params={"num_class": 3})
    shares = softmax(plain_margins(forest, X), axis=1)
    best = shares.argmax(axis=1)
    assert_allclose(_predict.predict_probabilities(model, X), shares, rtol=1e-13)
    assert_allclose(_predict.predict_values(model, X), best if "max" in objective else shares)
    assert_array_equal(_predict.predict_class_indices(model, X), best)


@pytest.mark.parametrize(
    ("rounds", "meant"), [(None, (0, 3)), ((0, 0), (0, 3)), ((1, 0), (1, 5)), ((2, 4), (2, 4))]
)
def test_rounds_default_to_the_best(rng, X, rounds, meant):
    model = model_of(random_forest(rng, X, n_outputs=2), best_iteration=2)
    part = model.forest.slice_rounds(*meant)
    assert_array_equal(_predict.predict_margins(model, X, rounds=rounds), plain_margins(part, X))
    assert_array_equal(_predict.predict_leaves(model, X, rounds=rounds), plain_leaves(part, X))


@pytest.mark.parametrize("rounds", [(0, 6), (3, 2), (-1, 2), (0.5, 2), (1, 2, 3), 4])
def test_bad_rounds_are_named(rng, rounds):
    X = random_table(rng, 5, 4)
    with pytest.raises(ValueError, match="iteration_range"):
        _predict.predict_margins(model_of(random_forest(rng, X)), X, rounds=rounds)


def test_base_margin_replaces_the_intercept(rng, X):
    model = model_of(random_forest(rng, X, n_outputs=2))
    start = rng.normal(size=(len(X), 2))
    found = _predict.predict_margins(model, X, base_margin=start)
    assert_array_equal(found, plain_margins(model.forest, X, start))


@pytest.mark.parametrize(
    "kind", [{}, {"n_outputs": 3}, {"n_outputs": 2, "leaf_size": 2}, {"combine": "weighted_median"}]
)
def test_each_stage_equals_that_many_rounds(rng, X, kind, monkeypatch):
    monkeypatch.setattr(_predict, "_STAGED_VALUES_AT_ONCE", 1)
    model = model_of(random_forest(rng, X, n_rounds=10, **kind))
    for count, stage in enumerate(_predict.staged_margins(model, X), 1):
        assert_array_equal(stage, _predict.predict_margins(model, X, rounds=(0, count)))
        stage[:] = 0  # the caller's to change
    assert count == 10


@pytest.mark.parametrize(
    "convert", [np.ndarray.tolist, np.ma.masked_invalid, lambda X: X.astype(">f4")]
)
def test_other_containers_take_the_long_way(rng, X, convert):
    model = model_of(random_forest(rng, X))
    expected = _predict.predict_margins(model, X)
    assert_array_equal(_predict.predict_margins(model, convert(X)), expected)


@pytest.mark.parametrize("shape", [(2, 3), (2, 5), (4,), (1, 1, 4), (0, 4)])
def test_other_shapes_are_refused(rng, shape):
    model = model_of(random_forest(rng, random_table(rng, 5, 4)))
    with pytest.raises(ValueError, match=r"features|dim|[Rr]eshape|sample|rows"):
        _predict.predict_margins(model, np.zeros(shape))


def test_threads_share_a_model_while_it_is_prepared(rng):
    X = random_table(rng, 3000, 4)
    model = model_of(random_forest(rng, X, n_rounds=40))
    expected = plain_margins(model.forest, X)[:, 0]
    sizes = [3000, 1, 2000, 50] * 8
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda size: _predict.predict_margins(model, X[:size]), sizes)
    for size, result in zip(sizes, results, strict=True):
        assert_array_equal(result, expected[:size])


def test_prepared_tables_go_with_the_model(rng):
    X = random_table(rng, 5, 4)
    model = model_of(random_forest(rng, X))
    _predict.predict_margins(model, X)
    values = weakref.ref(model.forest.value)
    del model
    gc.collect()
    assert values() is None
