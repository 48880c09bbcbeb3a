"""SHAP values against Shapley's own definition, summed over every subset of columns."""

from itertools import combinations
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from plain_forests import goes_right, model_of, plain_margins, random_forest, random_table
from scipy import sparse

from hornbeam._contributions import contributions, interactions
from hornbeam._forest import NO_CHILD, Forest

ROUNDING = {"rtol": 0, "atol": 1e-11}


def expectation(forest, X, known):
    """The margins when only the `known` columns are, and the other splits go by cover."""

    def below(root, node):
        if forest.left[node] == NO_CHILD:
            return np.tile(forest.value[node], (len(X), 1))
        left, column = root + forest.left[node], forest.feature[node]
        covers = forest.cover[left : left + 2]
        right = covers[1] / covers.sum() if covers.any() else 0.5
        if column in known:
            right = goes_right(forest, node, X[:, column])[:, None]
        return (1 - right) * below(root, left) + right * below(root, left + 1)

    margins = np.tile(forest.intercept, (len(X), 1))
    for tree, root in enumerate(forest.tree_offsets[:-1]):
        outputs = forest.tree_output[tree] + np.arange(forest.leaf_size)
        margins[:, outputs] += forest.tree_weight[tree] * below(root, root)
    return margins


def brute_force(forest, X):
    n = X.shape[1]
    subsets = [frozenset(s) for size in range(n + 1) for s in combinations(range(n), size)]
    worth = {known: expectation(forest, X, known) for known in subsets}
    values = np.zeros((len(X), forest.n_outputs, n + 1))
    pairs = np.zeros((*values.shape, n + 1))
    values[..., n] = worth[frozenset()]
    for known in subsets:
        others, size = set(range(n)) - known, len(known)
        for i in others:
            gain = worth[known | {i}] - worth[known]
            values[..., i] += gain * factorial(size) * factorial(n - size - 1) / factorial(n)
            for j in others - {i}:
                extra = worth[known | {i, j}] - worth[known | {j}] - gain
                share = factorial(size) * factorial(n - size - 2) / factorial(n - 1)
                pairs[..., i, j] += extra * share / 2
    pairs[..., range(n + 1), range(n + 1)] = values - pairs.sum(axis=-1)
    return values, pairs


def check(forest, X):
    values, pairs = brute_force(forest, X)
    model = model_of(forest)
    for n_rows in (1, len(X)):
        assert_allclose(contributions(model, X[:n_rows]), values[:n_rows], **ROUNDING)
        assert_allclose(interactions(model, X[:n_rows]), pairs[:n_rows], **ROUNDING)


@pytest.mark.parametrize(
    ("table", "shape"),
    [
        ({}, {"depth": 1}),
        ({}, {"grow": 0}),
        ({}, {"depth": 7, "n_rounds": 2}),
        ({}, {"depth": 30, "grow": 0.5}),
        ({}, {"n_outputs": 3, "n_rounds": 2}),
        ({}, {"n_outputs": 4, "leaf_size": 2, "n_rounds": 2}),
        ({"dtype": np.float64}, {}),
        ({"n_levels": (4, 500)}, {"n_categorical": 2}),
        ({"n_levels": (10**7,)}, {"n_categorical": 1, "depth": 5, "n_rounds": 8}),
    ],
)
def test_values_and_interactions_are_shapleys(rng, table, shape):
    X = random_table(rng, 75, 4, **table)
    check(random_forest(rng, X, **shape), X)


@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 6))
def test_any_small_tree(seed, n_columns, depth):
    rng = np.random.default_rng(seed)
    X = random_table(rng, 30, n_columns, n_levels=(6,))
    check(random_forest(rng, X, n_rounds=1, depth=depth, grow=0.7, n_categorical=seed % 2), X)


def test_nodes_without_cover(rng):
    X = random_table(rng, 30, 3)
    forest = random_forest(rng, X)
    check(forest.replace(cover=forest.cover * (rng.random(len(forest.cover)) < 0.6)), X)


def test_a_column_split_both_ways(rng):
    X = random_table(rng, 30, 2, n_levels=(9, 9))
    check(Forest.concatenate([random_forest(rng, X, n_categorical=n) for n in (0, 2)]), X)


@pytest.mark.parametrize("length", [21, 400])
def test_a_long_conjunction_is_shared_equally(length):
    """The tree is 1 if every column is positive, and each is so for 99% of the cover."""
    splits = np.arange(0, 2 * length, 2)
    left = np.full(2 * length + 1, NO_CHILD, np.int32)
    left[splits] = splits + 1
    nodes = np.arange(len(left))
    forest = Forest.empty(length, 0).replace(
        round_offsets=np.array([0, 1]),
        tree_offsets=np.array([0, len(left)]),
        tree_output=np.zeros(1, np.int32),
        tree_weight=np.ones(1),
        left=left,
        feature=nodes // 2,
        threshold=0.0 * nodes,
        flags=0 * nodes,
        gain=0.0 * nodes,
        cover=np.where(nodes % 2, 0.01, 0.99),
        value=1.0 * (nodes == nodes[-1])[:, None],
    )
    values = contributions(model_of(forest), np.ones((1, length)))[0, 0]
    assert_allclose(values[:-1], (1 - 0.99**length) / length, rtol=1e-11)


@pytest.mark.parametrize("explain", [contributions, interactions])
@pytest.mark.parametrize("approximate", [False, True])
def test_they_sum_to_the_margin_of_the_chosen_rounds(rng, explain, approximate):
    X = random_table(rng, 300, 40)
    forest = random_forest(rng, X, depth=24, grow=0.6, n_outputs=2)
    start = rng.normal(size=(len(X), 2))
    values = explain(model_of(forest), X, approximate=approximate, rounds=(1, 4), base_margin=start)
    expected = plain_margins(forest.slice_rounds(1, 4), X, start)
    assert_allclose(values.reshape(len(X), 2, -1).sum(axis=2), expected, **ROUNDING)


@pytest.mark.parametrize("explain", [contributions, interactions])
def test_threads_batches_and_sparseness_change_no_bit(rng, explain):
    X = random_table(rng, 700, 6) * (rng.random((700, 6)) < 0.5)
    model = model_of(random_forest(rng, X, depth=6, n_rounds=20))
    expected = explain(model, X, n_threads=1)
    assert_array_equal(explain(model, X, n_threads=3), expected)
    assert_array_equal(explain(model, X[5:8]), expected[5:8])
    assert_array_equal(explain(model, sparse.csr_array(X)), expected)


def test_tables_too_large_to_cache_give_the_same_bits(rng):
    X = random_table(rng, 9, 30)
    small = random_forest(rng, X, depth=10, grow=1, n_rounds=1)
    large = model_of(Forest.concatenate([small] * 150))
    assert_array_equal(contributions(large, X, rounds=(0, 1)), contributions(model_of(small), X))


@pytest.mark.parametrize(
    ("table", "shape"),
    [
        ({}, {"depth": 10, "grow": 1}),
        ({}, {"depth": 60, "grow": 0.52, "n_rounds": 12}),
        ({}, {"depth": 8, "n_outputs": 4, "leaf_size": 2}),
        ({"n_levels": (4, 500, 10**7)}, {"depth": 9, "n_categorical": 3}),
    ],
)
def test_one_row_of_a_large_forest_has_the_bits_of_a_batch(rng, table, shape):
    X = random_table(rng, 24, 30, **table)
    forest = random_forest(rng, X, **shape)
    model = model_of(Forest.concatenate([forest] * (1 + 60_000 // len(forest.left))))
    expected = contributions(model, X, n_threads=1)
    for rows in (slice(0, 1), slice(1, 3), slice(3, 6)):
        assert_array_equal(contributions(model, X[rows], n_threads=2), expected[rows])


def test_a_median_is_refused(rng):
    X = random_table(rng, 5, 2)
    with pytest.raises(ValueError, match="weighted median"):
        contributions(model_of(random_forest(rng, X, combine="weighted_median")), X)


def test_a_tree_without_covers_is_refused(rng):
    X = random_table(rng, 5, 2)
    forest = random_forest(rng, X)
    with pytest.raises(ValueError, match="cover"):
        contributions(model_of(forest.replace(cover=0 * forest.cover)), X)
