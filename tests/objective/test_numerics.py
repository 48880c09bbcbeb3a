import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loss_formulas import predictions
from numpy.testing import assert_allclose, assert_array_equal

from hornbeam._core import objective as engine
from hornbeam._objectives import OBJECTIVES, Link

DOUBLES = st.floats(min_value=-1e300, max_value=1e300)


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p"])
def test_elementary_functions_are_within_a_few_units_in_the_last_place(name, rng):
    sizes = np.exp(rng.uniform(-740, 709, 5000))
    edges = [0, 1, -1, np.inf, -np.inf, np.nan, 5e-324, 709.78, 710, -745, -746]
    x = np.concatenate(
        [sizes, -sizes, rng.uniform(-2, 2, 9999), rng.uniform(-745, 709, 999), edges]
    )
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)

    found = engine.elementary(getattr(engine.Elementary, name), x)

    assert_allclose(found, expected, rtol=7e-16, atol=5e-324)


@given(st.lists(st.tuples(DOUBLES, st.integers(0, 2**20)), max_size=80))
def test_a_sum_with_whole_weights_is_exact(terms):
    values, weights = np.array(terms, dtype=float).reshape(-1, 2).T
    exact = float(sum(Fraction(value) * weight for value, weight in terms))

    assert abs(engine.exact_sum(values, weights, 1) - exact) <= math.ulp(exact)


def test_a_sum_ignores_order_threads_and_copies(rng):
    values = rng.normal(size=20_001) * np.exp(rng.uniform(-60, 60, 20_001))
    values = np.concatenate([values, -values[:-1]])  # all but one cancel
    weights = rng.integers(0, 4, len(values))

    assert engine.exact_sum(rng.permutation(values), None, 3) == values[20_000]
    assert engine.exact_sum(values, weights, 2) == engine.exact_sum(values.repeat(weights), None, 1)


def test_a_sum_keeps_infinity_unless_it_has_no_weight():
    assert engine.exact_sum([1, np.inf], [1, 2], 1) == np.inf
    assert np.isnan(engine.exact_sum([-np.inf, np.inf], None, 1))
    assert engine.exact_sum([1, np.inf, np.nan], [3, 0, 0], 1) == 3


@given(
    st.lists(st.tuples(DOUBLES | st.sampled_from([0.0, 1.0]), st.integers(0, 5)), min_size=1),
    st.floats(0, 1),
)
def test_a_weighted_quantile_is_that_of_the_copies(rows, level):
    values, weights = np.array(rows).T
    weights[0] += 1
    copies = np.sort(values.repeat(weights.astype(int)))

    expected = copies[max(math.ceil(level * len(copies)) - 1, 0)]
    assert engine.weighted_quantile(values, weights, level, 1) == expected


@pytest.mark.parametrize("level", [0, 0.013, 0.5, 1])
def test_a_quantile_of_many_rows_with_fractional_weights(level, rng):
    values, weights = rng.standard_cauchy(100_000), rng.random(100_000) * 1e-9
    order = np.argsort(values)
    running = np.cumsum(weights[order])

    expected = values[order][np.searchsorted(running, level * running[-1])]
    assert engine.weighted_quantile(values, weights, level, 2) == expected


@pytest.mark.parametrize("name", [name for name in OBJECTIVES if name != "multi:softmax"])
@pytest.mark.parametrize("n_rows", [1, 75])
def test_links(name, n_rows, rng):
    margins = rng.normal(size=(n_rows, 5)) * 8

    found = engine.apply_link(OBJECTIVES[name].link, margins)

    assert_allclose(found, predictions(name, margins.T).T, rtol=1e-13, atol=0)


def test_argmax_takes_the_first_of_tied_classes(rng):
    margins = rng.integers(3, size=(75, 5)) * 1.0

    assert_array_equal(engine.apply_link(Link.argmax, margins)[:, 0], margins.argmax(axis=1))
