"""A column's type at prediction may differ from its type in training."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from reading import after_training_on, frame, schema_of

NUMBERS = frame([1, 2, 3])
LETTERS = frame(["p", "q", "r"])
INTEGER_LEVELS = frame([10, 20, 30], "category")
DATES = frame(pd.to_datetime(["1970-01-01", "1980-01-01"]))
DURATIONS = frame(pd.to_timedelta([1, 2], "D"))
HUGE = frame([2**62, 2**62 + 1])
HUGE_LEVELS = HUGE.astype("category")


@pytest.mark.parametrize(
    ("trained", "later", "expected"),
    [
        (NUMBERS, frame([2.0, nan]), [2, nan]),
        (NUMBERS, frame([" 2", "", "n/a", "3,5", "TRUE"]), [2, nan, nan, 3.5, 1]),
        (NUMBERS, frame([30, 2], "category"), [30, 2]),
        (NUMBERS, frame(["7", "x"], "category")[:1], [7]),
        (LETTERS, frame(["r", "zz", None]), [2, nan, nan]),
        (LETTERS, frame(pd.Categorical(["q", "r"], ["z", "r", "q"])), [1, 2]),
        (LETTERS, frame([" q ", "R", ""]), [1, 2, nan]),
        (INTEGER_LEVELS, frame([20.0, nan, 25.0]), [1, nan, nan]),
        (INTEGER_LEVELS, frame([20.0, nan, 5.0] * 30), [1, nan, nan] * 30),
        (INTEGER_LEVELS, frame(["30", "10.0", "NA"]), [2, 0, nan]),
        (frame(["1", "2", "many"]), frame([2.0, 7.0]), [1, nan]),
        (frame(["007", "010"]), frame([10, 7]), [1, 0]),
        (frame([True, False], "category"), frame(["true", "False"]), [1, 0]),
        (frame([0.1, 0.2], "category"), frame([0.2], "f4"), [1]),
        (frame(["ab", "aB"], "category"), frame(["AB", "ab"]), [nan, 1]),
        (DATES, frame(["1970-01-02", None]), [86400, nan]),
        (HUGE, frame([str(2**62 + 1), None]), [1, nan]),
        (HUGE_LEVELS, frame([2**62 + 1, None], "Int64"), [1, nan]),
        (frame([nan, nan]), LETTERS, [nan] * 3),
        (frame([None, None]), DATES, [nan] * 2),
    ],
)
def test_unambiguous_drift_changes_nothing(trained, later, expected):
    assert_array_equal(after_training_on(trained, later), expected)


@pytest.mark.parametrize("trained", [NUMBERS, LETTERS, INTEGER_LEVELS, DATES, DURATIONS, HUGE])
@pytest.mark.parametrize("dtype", [float, object, "string", "Int64", "category", "M8[ns]"])
@pytest.mark.parametrize("length", [1, 100])
def test_an_empty_column_of_any_type_is_missing(trained, dtype, length):
    assert np.isnan(after_training_on(trained, frame([None] * length, dtype))).all()


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (NUMBERS, LETTERS),
        (NUMBERS, DATES),
        (NUMBERS, frame(["1,234"])),
        (LETTERS, NUMBERS),
        (LETTERS, DATES),
        (INTEGER_LEVELS, LETTERS),
        (frame(["01", "1", "x"]), frame([1])),
        (DATES, NUMBERS),
        (DATES, DURATIONS),
        (DATES, frame(["01/02/2024"])),
        (DURATIONS, LETTERS),
        (HUGE, HUGE.astype(float)),
        (HUGE_LEVELS, HUGE.astype(float)),
    ],
)
def test_ambiguous_drift_names_the_column(trained, later):
    with pytest.raises(ValueError, match="Column 'x'"):
        after_training_on(trained, later)


def test_unused_and_weightless_levels_are_not_learned():
    column = frame(pd.Categorical(["b", "c", "a"], ["z", "c", "b", "a"]))
    schema = schema_of(column, weights=np.array([1.0, 0, 2]))
    assert schema.encoding(0).categories == ("a", "b")


def test_many_levels_get_a_code_each(rng):
    order = rng.permutation(70_000)
    ids = frame([f"id{number:06}" for number in order])
    assert_array_equal(after_training_on(ids, ids), order)
