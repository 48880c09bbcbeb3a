"""Derived columns and target statistics, against pandas."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hornbeam import _core
from hornbeam._auto.folds import Fold
from hornbeam._auto.levels import _PRIOR_ROWS, Blocks, Levels
from hornbeam._auto.task import Task
from hornbeam._derived import Derivation, Derived
from hornbeam._inputs import Schema, read_table

pd = pytest.importorskip("pandas")

FOLD = Fold(np.arange(160), np.arange(160, 200))


def derive(steps, *columns):
    matrix = _core.data.Matrix.from_columns([np.asarray(c, float) for c in columns], np.nan)
    return Derived(len(columns), steps).engine.derive(matrix, 2)


@pytest.fixture
def task(rng):
    table = read_table(rng.integers(0, 4, (200, 2)).astype(float))
    return Task(table, Schema(2), rng.random(200), None, rng.random(200) + 0.5, None, False, 0, 1)


def test_calendar_parts_are_those_of_pandas(rng):
    seconds = rng.integers(-5 * 10**9, 5 * 10**9, 5000)
    times = pd.to_datetime(seconds, unit="s")
    parts = ("time_of_day", "weekday", "day_of_month", "day_of_year")
    found = derive([Derivation(part, (0,), 1e9) for part in parts], np.r_[seconds - 1e9, np.nan])
    expected = [seconds % 86400 / 3600, times.day_of_week + 1, times.day, times.day_of_year]
    assert_allclose(found[:, :-1], expected, rtol=1e-6)
    assert np.isnan(found[:, -1]).all()


def test_sums_and_ratios():
    steps = [Derivation("sum", (0, 1), -2.0), Derivation("ratio", (0, 1))]
    found = derive(steps, [6, 0, np.nan], [4, 0, 1])
    assert_array_equal(found, [[-2, 0, np.nan], [1.5, np.nan, np.nan]])


def test_a_lookup_gives_each_levels_count_and_shrunken_mean_and_zero_to_a_new_one(task):
    rows = pd.DataFrame({"a": task.columns[0], "b": task.columns[1], "w": task.weights})
    rows["excess"] = (task.targets[0] - np.average(task.targets[0], weights=rows.w)) * rows.w
    levels = rows.groupby(["a", "b"])
    means = levels.excess.transform("sum") / (levels.w.transform("sum") + _PRIOR_ROWS)

    found = derive([Levels(task, (0, 1)).lookup()], np.r_[rows.a, 9], np.r_[rows.b, 0])

    assert_array_equal(found[0], [*levels.w.transform("size"), 0])
    assert_allclose(found[1], [*means, 0], atol=1e-7)


def means_after_swapping(task, first, second):
    """Every row's statistic before and after two rows of equal weight trade targets."""
    task, labels = replace(task, weights=None), task.labels.copy()
    labels[[first, second]] = labels[[second, first]]
    tasks = task, replace(task, labels=labels)
    return [Levels(each, (0,)).means(Blocks(each, FOLD, 0))[0] for each in tasks]


def rows_of_different_levels(task, rows):
    return rows[0], next(row for row in rows if task.columns[0][row] != task.columns[0][rows[0]])


def test_no_statistic_includes_a_held_out_target(task):
    assert_allclose(*means_after_swapping(task, *rows_of_different_levels(task, FOLD.held)))


def test_a_rows_statistic_leaves_out_its_own_target(task):
    rows = list(rows_of_different_levels(task, np.flatnonzero(Blocks(task, FOLD, 0).of_row == 0)))
    before, after = means_after_swapping(task, *rows)
    assert_allclose(before[rows], after[rows], atol=1e-7)
    assert not np.allclose(before, after)


def test_a_rows_statistic_leaves_out_its_group(task):
    task = replace(task, units=np.arange(200) // 10)
    before, after = means_after_swapping(task, *rows_of_different_levels(task, range(10)))
    assert_allclose(before[:10], after[:10], atol=1e-7)
    assert not np.allclose(before, after)


def test_in_time_order_a_statistic_leaves_out_later_rows(task):
    task = replace(task, in_time_order=True)
    before, after = means_after_swapping(task, *rows_of_different_levels(task, range(80, 160)))
    assert_allclose(before[:81], after[:81], atol=1e-7)
    assert not np.allclose(before, after)


@pytest.mark.parametrize(
    "step",
    [
        {"kind": "sum", "sources": (0, 2)},
        {"kind": "sum", "sources": (0,)},
        {"kind": "weekday", "sources": ()},
        {"kind": "lookup", "sources": (0,), "levels": np.ones(3, np.uint64), "labels": ("count",)},
    ],
)
def test_a_damaged_step_is_refused(step):
    with pytest.raises(ValueError, match="derived"):
        Derived.from_record(2, [step])
