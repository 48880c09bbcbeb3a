"""Slicing, joining, importances and validation of a Forest."""

import numpy as np
import pytest
from format_cases import assert_same_forest, random_forest, random_rows, slow_margins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from hornbeam import XGBoostError, _core
from hornbeam._forest import Forest


@given(st.integers(0, 1000), st.integers(0, 4))
def test_slices_add_up_and_join_to_the_whole(seed, cut):
    rng = np.random.default_rng(seed)
    forest = random_forest(rng, n_rounds=4, n_outputs=2)
    parts = [forest.slice_rounds(0, cut), forest.slice_rounds(cut, 4)]
    X = random_rows(rng, forest, 10)
    for part in parts:
        _core.model.validate(part)
    total = sum(slow_margins(part, X) for part in parts) - forest.intercept
    assert_allclose(total, slow_margins(forest, X), atol=1e-12)
    assert_same_forest(Forest.concatenate(parts), forest)


def test_a_step_skips_rounds(rng):
    forest = random_forest(rng, n_rounds=5, n_outputs=3, leaf_size=3)
    expected = Forest.concatenate([forest.slice_rounds(i, i + 1) for i in (1, 3)])
    assert_same_forest(forest.slice_rounds(1, 5, 2), expected)


@pytest.mark.parametrize("bounds", [(0, 4), (2, 1), (-1, 2), (0, 2, 0)])
def test_a_slice_out_of_range_is_refused(rng, bounds):
    with pytest.raises(XGBoostError, match="3 rounds"):
        random_forest(rng).slice_rounds(*bounds)


def test_importances_sum_and_average_over_splits(rng):
    forest = random_forest(rng, categorical=False)
    for column in range(4):
        nodes = [
            i for i, left in enumerate(forest.left) if left > 0 and forest.feature[i] == column
        ]
        assert forest.importance("weight")[column] == len(nodes)
        for name in ("gain", "cover"):
            total = getattr(forest, name)[nodes].sum()
            assert_allclose(forest.importance(f"total_{name}")[column], total)
            assert_allclose(forest.importance(name)[column] * len(nodes), total)


def two_splits(**changes):
    arrays = {
        "round_offsets": [0, 1],
        "tree_offsets": [0, 5],
        "tree_output": [0],
        "tree_weight": [1],
        "left": [1, 3, -1, -1, -1],
        "feature": [0, 1, 0, 0, 0],
        "threshold": [0.5, 0, 0, 0, 0],
        "flags": [0, 2, 0, 0, 0],
        "gain": np.ones(5),
        "cover": np.ones(5),
        "value": np.ones((5, 1)),
        "set_offsets": [0, 2],
        "set_codes": [1, 4],
    }
    return Forest.empty(2, 0).replace(**{k: np.array(v) for k, v in (arrays | changes).items()})


def test_sound_forests_are_valid():
    _core.model.validate(two_splits())
    _core.model.validate(Forest.empty(3, [0, 1], leaf_size=2))


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"left": [1, 10**8, -1, -1, -1]}, "child out of range"),
        ({"left": [1, 4, -1, -1, -1]}, "child out of range"),
        ({"left": [1, 0, -1, -1, -1]}, "child out of range"),
        ({"left": [1, -2, -1, -1, -1]}, "child out of range"),
        ({"left": [1, 3, 3, -1, -1]}, "shares a child"),
        ({"left": [1, -1, -1, -1, -1], "flags": [0] * 5}, "no parent"),
        ({"feature": [2, 1, 0, 0, 0]}, "column out of range"),
        ({"feature": [-1, 1, 0, 0, 0]}, "column out of range"),
        ({"threshold": [np.nan, 0, 0, 0, 0]}, "NaN"),
        ({"threshold": [0, 1, 0, 0, 0]}, "set out of range"),
        ({"threshold": [0, 0.5, 0, 0, 0]}, "set out of range"),
        ({"threshold": [0] * 5, "flags": [2, 2, 0, 0, 0]}, "shares its category set"),
        ({"flags": [4, 2, 0, 0, 0]}, "unknown flags"),
        ({"flags": [0, 2, 2, 0, 0]}, "leaf with a category set"),
        ({"set_codes": [4, 1]}, "must ascend"),
        ({"set_codes": [-1, 1]}, "negative"),
        ({"set_offsets": [0, 3]}, "set_offsets"),
        ({"round_offsets": [0, 2]}, "round_offsets"),
        ({"tree_offsets": [1, 5]}, "tree_offsets"),
        ({"tree_output": [1]}, "output 1"),
        ({"gain": np.ones(4)}, "gain has 4"),
        ({"value": np.ones((5, 2))}, "values in a leaf"),
        ({"value": np.full((5, 1), np.inf)}, "not finite"),
    ],
)
def test_validation_names_each_fault(changes, fault):
    with pytest.raises(XGBoostError, match=fault):
        _core.model.validate(two_splits(**changes))
