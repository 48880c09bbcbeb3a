"""Every path through the Predictor gives the bits of a plain walk."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from plain_forests import (
    MANY,
    SHAPES,
    make,
    matrix_of,
    plain_leaves,
    plain_margins,
    random_forest,
    random_table,
)
from scipy import sparse

from hornbeam._forest import Forest
from hornbeam._predict import forest_leaves, forest_margins


def check(forest, X, given=None, missing=np.nan):
    """First a few rows, then all, and then a few with the batch tables there."""
    margins, leaves = plain_margins(forest, X), plain_leaves(forest, X)
    given = X if given is None else given
    whole = [len(X)] * (1 + len(forest.left) // max(1, forest.n_trees) // (2 * len(X)))
    for n_rows in (1, 7, 70, *whole, 1, 33, 64, 257):
        matrix = matrix_of(given[:n_rows], missing)
        assert_array_equal(forest_margins(forest, matrix), margins[:n_rows])
        assert_array_equal(forest_leaves(forest, matrix), leaves[:n_rows])


@pytest.mark.parametrize("shape", SHAPES)
def test_dense_rows(rng, shape):
    X, forest = make(rng, shape)
    check(forest, X)


@pytest.mark.parametrize("shape", ["deep", "wide", "float64 thresholds", "many levels"])
@pytest.mark.parametrize("absent_is_missing", [False, True])
def test_sparse_rows(rng, shape, absent_is_missing):
    X, forest = make(rng, shape)
    absent = rng.random(X.shape) < 0.7
    stored = sparse.csr_array((X[~absent], np.nonzero(~absent)), X.shape)
    X[absent] = np.nan if absent_is_missing else 0
    check(forest.replace(absent_is_missing=absent_is_missing), X, stored)


def test_a_million_sparse_columns(rng):
    X, forest = make(rng, "classes")
    places = np.sort(rng.choice(10**6, X.shape[1], replace=False)).astype(np.int32)
    rows = sparse.csr_array(X)
    wide = sparse.csr_array((rows.data, places[rows.indices], rows.indptr), (len(X), 10**6))
    spread = forest.replace(n_features=10**6, feature=places[forest.feature])
    assert_array_equal(forest_margins(spread, matrix_of(wide)), plain_margins(forest, X))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"])
@pytest.mark.parametrize("layout", ["C", "F", "strided", "reversed"])
def test_any_type_and_order(rng, dtype, layout):
    values = rng.integers(0 if dtype[0] in "u?" else -20, 20, size=(MANY, 19)).astype(dtype)
    given = {
        "C": values,
        "F": np.asfortranarray(values),
        "strided": np.repeat(values, 2, axis=1)[:, ::2],
        "reversed": values[::-1, ::-1].copy()[::-1, ::-1],
    }[layout]
    X = np.where(values == 7, np.nan, values.astype(float))
    check(random_forest(rng, X, n_rounds=2), X, given, missing=7)


EDGES = [0.0, 1e-320, 1e-46, 1.4e-45, 1e-38, 0.1, 1, 1 + 1e-12, 2**24 + 1, 3.4e38, 1e300, np.inf]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("thresholds", [np.float32, np.float64])
@pytest.mark.parametrize("float32_inputs", [False, True])
def test_extreme_values(rng, dtype, thresholds, float32_inputs):
    X = rng.choice([*EDGES, np.nan], (MANY, 3)) * rng.choice([-1, 1], (MANY, 3))
    with np.errstate(over="ignore"):
        forest = random_forest(rng, X.astype(thresholds), float32_inputs=float32_inputs)
        check(forest, X.astype(dtype))


def test_codes_that_no_set_holds(rng):
    X, forest = make(rng, "few levels")
    odd = rng.choice([-1, -0.5, -0.0, 2.5, 255, 256, 1e9, 1e30, np.inf, -np.inf], X.shape)
    check(forest, np.where(rng.random(X.shape) < 0.3, odd, X))


def test_a_column_split_both_ways(rng):
    X = random_table(rng, MANY, 2, n_levels=(9, 9))
    check(Forest.concatenate([random_forest(rng, X, n_categorical=n) for n in (0, 2)]), X)


@pytest.mark.parametrize("shape", ["wide", "vector leaves", "median", "few levels", "classes"])
def test_a_few_rounds_of_many(rng, shape):
    """With this many rows, the rounds get tables of their own."""
    X, forest = make(rng, shape)
    forest = Forest.concatenate([forest] * 3)
    for rounds in ((0, 1), (3, 4)):
        part = forest.slice_rounds(*rounds)
        copies = (1 + 300 * len(part.left) // X.size, 1)
        matrix, expected = matrix_of(np.tile(X, copies)), np.tile(plain_margins(part, X), copies)
        assert_array_equal(forest_margins(forest, matrix, rounds=rounds), expected)


def test_no_trees():
    X = np.ones((MANY, 2))
    check(Forest.empty(2, [0.5, -1]), X)


def test_equal_weights_give_the_lower_median(rng):
    X = random_table(rng, MANY, 3)
    check(random_forest(rng, X, n_rounds=6, combine="weighted_median", tree_weight=np.ones(6)), X)


@pytest.mark.parametrize("shape", ["deep", "classes", "vector leaves", "median"])
def test_threads_change_nothing(rng, shape):
    X, forest = make(rng, shape, n_rows=20_000)
    expected = plain_margins(forest, X)
    for n_threads in (1, 2, 5):
        assert_array_equal(forest_margins(forest, matrix_of(X), n_threads=n_threads), expected)


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(0, 11), st.integers(1030, 2200))
def test_any_forest(seed, n_columns, depth, n_rows):
    rng = np.random.default_rng(seed)
    n_levels = rng.integers(1, 400, rng.integers(min(n_columns, 3) + 1))
    X = random_table(rng, n_rows, n_columns, n_levels=n_levels, missing=rng.choice([0, 0.3]))
    forest = random_forest(rng, X, n_rounds=2, depth=depth, n_categorical=len(n_levels))
    assert_array_equal(forest_margins(forest, matrix_of(X)), plain_margins(forest, X))
