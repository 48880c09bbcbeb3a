import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from hornbeam._core.data import Cuts, Matrix


def cuts_of(parts, max_bin):
    batches = [(Matrix.from_array(x[:, None], np.nan), weights) for x, weights in parts]
    return Cuts(batches, max_bin, [], 2).thresholds(0)


N = 30_000
COLUMNS = {
    "normal": lambda rng: rng.normal(size=N),
    "skewed": lambda rng: rng.lognormal(sigma=8, size=N),
    "sorted": lambda rng: np.sort(rng.exponential(size=N)),
    "tied": lambda rng: np.round(rng.pareto(1, N) * 30),
    "mostly zero": lambda rng: rng.normal(size=N) * (rng.random(N) < 0.1),
    "every scale": lambda rng: rng.choice([-1, 1], N) * 10 ** rng.uniform(-300, 300, N),
    "outliers": lambda rng: np.r_[-np.inf, 1e300, np.inf, 1e9 + rng.normal(size=N - 3) * 1e-3],
}
WEIGHTS = {
    "none": lambda rng: None,
    "whole": lambda rng: rng.integers(0, 5, N).astype(float),
    "heavy": lambda rng: rng.lognormal(sigma=3, size=N),
}


@pytest.mark.parametrize("max_bin", [16, 256, 2000])
@pytest.mark.parametrize("weighting", WEIGHTS)
@pytest.mark.parametrize("column", COLUMNS)
def test_every_quantile_is_within_an_eighth_of_a_bin_of_a_cut(column, weighting, max_bin, rng):
    x, weights = COLUMNS[column](rng), WEIGHTS[weighting](rng)
    cuts = cuts_of([(x, weights)], max_bin)

    values, places = np.unique(x, return_inverse=True)
    shares = np.bincount(places, weights) / (N if weights is None else weights.sum())
    below = np.r_[0, np.cumsum(shares)]
    edges = np.r_[0, below[np.searchsorted(values, cuts)], 1]
    n_given_up = max_bin == 256  # a byte holds the missing bin too
    quantiles = np.arange(1, max_bin) / max_bin
    error = np.abs(edges[:, None] - quantiles).min(axis=0)
    # No cut can fall among equal values.
    unavoidable = np.array([np.abs(below - quantile).min() for quantile in quantiles])
    assert len(cuts) < max_bin - n_given_up
    assert (np.diff(cuts) > 0).all()
    assert (error > np.maximum(1 / (8 * max_bin), unavoidable) + 1e-6).sum() <= n_given_up


@pytest.mark.parametrize("size", [256, 400, 1000, 100_000])
def test_evenly_spaced_values_are_cut_at_their_quartiles(size):
    cuts = cuts_of([(np.arange(size, dtype=float), None)], 256)
    assert len(cuts) == 254
    for quartile in np.array([1, 2, 3]) * size / 4:
        assert np.abs(cuts + 0.5 - quartile).min() <= size // 2048


@pytest.mark.parametrize("column", COLUMNS)
def test_batches_order_and_copies_make_no_difference(column, rng):
    x, weights = COLUMNS[column](rng), WEIGHTS["whole"](rng)
    copies = rng.permutation(np.repeat(x, weights.astype(int)))
    parts = [(part, None) for part in np.split(copies, [0, 5, 20_000])]
    assert_array_equal(cuts_of(parts, 64), cuts_of([(x, weights)], 64))


@given(st.lists(st.floats(allow_nan=True), min_size=1, max_size=40), st.sampled_from([0, 40]))
def test_few_values_each_get_a_bin(values, max_bin):
    x = np.array(values)
    distinct = np.unique(x[~np.isnan(x)])
    cuts = cuts_of([(x, None)], max_bin)
    assert len(cuts) == max(0, len(distinct) - 1)
    assert ((distinct[:-1] < cuts) & (cuts <= distinct[1:])).all()


def test_bins_that_ties_leave_free_go_to_the_other_values(rng):
    x = rng.random(N) * (rng.random(N) < 0.05)
    assert len(cuts_of([(x, None)], 256)) > 127


def test_sparse_columns_get_the_cuts_of_dense_ones(rng):
    x = COLUMNS["mostly zero"](rng)
    sparse = scipy.sparse.csr_array(x[:, None])
    matrix = Matrix.from_csr(sparse.indptr, sparse.indices, sparse.data, 1, np.nan)
    assert_array_equal(Cuts([(matrix, None)], 64, [], 1).thresholds(0), cuts_of([(x, None)], 64))
