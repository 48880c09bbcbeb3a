import datetime as dt
import enum
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import DataConversionWarning

from hornbeam import _inputs as inputs

CONTAINERS = [list, tuple, np.array, pd.Series, pd.Categorical, pl.Series, pa.array]
LABELS = [
    np.array([3, 1, 3]),
    np.array([3, -1, 3], ">i2"),
    np.array([2**64 - 1, 0, 2**64 - 1], "u8"),
    np.array([1, 0, 1], "f4"),
    np.array([1.5, 0.5, 1.5]),
    np.array([True, False, True]),
    np.array(["yes", "no", "yes"]),
    np.array([b"\xff", b"a", b"\xff"]),
    np.array(["2024", "2020", "2024"], "M8[D]"),
    np.array([2, 1, 2], "m8[ns]"),
    *(
        pd.Series([high, low, high], dtype=object)
        for low, high in [
            ("A", "a"),
            (1, 2**70),
            (Decimal("1.1"), Decimal("1.2")),
            (dt.date(2020, 1, 1), dt.date(2021, 1, 1)),
            ((1, "a"), (1, "b")),
            (pd.Interval(0, 1), pd.Interval(1, np.inf)),
        ]
    ),
]


@pytest.mark.parametrize("y", LABELS, ids=lambda y: repr(y[0]))
def test_labels_of_any_type_round_trip(y):
    classes, codes = inputs.learn_classes(y, 3)
    assert codes.tolist() == [1, 0, 1]
    text = json.dumps(inputs.classes_to_json(classes), allow_nan=False)
    loaded = inputs.classes_from_json(json.loads(text))
    assert loaded.dtype.kind == y.dtype.kind
    assert_array_equal(loaded[codes], y)
    assert inputs.encode_classes(y[:1], loaded, 1).tolist() == [1]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("values", [["b", "a", "c"], [5, 2, 7]])
def test_labels_in_any_container(container, values):
    classes, codes = inputs.learn_classes(container(values * 10), 30)
    assert (classes.tolist(), codes.tolist()) == (sorted(values), [1, 0, 2] * 10)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("values", [["b", None], [5, None], [0.0, np.nan]])
def test_a_missing_label_or_target_is_refused(container, values):
    with pytest.raises(ValueError, match=r"y\[1\]"):
        inputs.learn_classes(container(values), 2)
    with pytest.raises(ValueError, match=r"y\[1\]|text 'b'"):
        inputs.read_targets(container(values), 2)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y to be passed"),
        ([0, 1], "length 2, but X has 3"),
        ([0.1, 0.2, 0.3], "Unknown label type: continuous"),
        ([0, 1, np.inf], r"y\[2\] is inf"),
        ([1, "a", 2], "can't be sorted"),
        (["yes", "Yes", "no"], "'Yes', 'yes'"),
        (["a", "a ", "b"], "'a', 'a '"),
        (["a", " ", "b"], "blank"),
        (np.ma.array([0, 1, 1], mask=[0, 1, 0]), r"y\[1\]"),
        (np.eye(3), "1d array"),
        ([1j, 2j, 1j], "Complex"),
    ],
)
def test_bad_labels_name_the_cause(y, message):
    with pytest.raises(ValueError, match=message):
        inputs.learn_classes(y, 3)


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="70,000 classes"):
        inputs.learn_classes(np.arange(70_000), None)


def test_later_labels_match_by_value():
    assert inputs.encode_classes([3.0, 1.0], np.array([1, 3]), 2).tolist() == [1, 0]
    with pytest.raises(ValueError, match="training did not: 2"):
        inputs.encode_classes([2], np.array([1, 3]), 1)


def test_batches_pool_their_classes():
    parts = [np.array(["b"]), np.array([]), np.array(["aa", "b"])]
    assert inputs.merge_classes(parts).tolist() == ["aa", "b"]


def test_labels_without_a_json_form_are_saved_as_text():
    colour = enum.Enum("Colour", "RED")
    with pytest.warns(UserWarning, match="Colour"):
        assert inputs.classes_to_json(np.array([colour.RED]))["values"] == ["Colour.RED"]


@pytest.mark.parametrize(
    "record",
    [
        None,
        {"dtype": "U1000000000", "values": ["a"]},
        {"dtype": "void", "values": [1]},
        {"dtype": "int8", "values": [300 * 2**70]},
        {"dtype": "int64", "values": [["tuple", [1]]]},
        {"dtype": "object", "values": [["pickle", ""]]},
        {"dtype": "object", "values": []},
    ],
)
def test_damaged_classes_are_refused(record):
    with pytest.raises(ValueError, match="damaged"):
        inputs.classes_from_json(record)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("values", [[1.5, 2.0], ["1,5", " 2"], [Decimal("1.5"), Decimal(2)]])
def test_targets_become_float64(container, values):
    targets = inputs.read_targets(container(values), 2)
    assert (targets.dtype, targets.tolist()) == (np.float64, [1.5, 2])


def test_a_column_vector_warns_only_where_there_is_one_output():
    assert inputs.read_targets([[1], [2]], 2).shape == (2,)
    assert inputs.read_targets(pd.DataFrame(np.eye(2)), 2).flags.c_contiguous
    with pytest.warns(DataConversionWarning):
        assert inputs.read_targets([[1], [2]], 2, single_output=True).shape == (2,)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1], r"sample_weight\[1\] is -1"),
        ([0, 0], "weight is zero"),
        ([1, np.nan], "NaN"),
        ([1, np.inf], "infinity"),
        ([1e308, 1e308], "overflows"),
        ([1], "length 1"),
        (np.eye(2), "one-dimensional"),
    ],
)
def test_bad_weights_name_the_cause(weights, message):
    with pytest.raises(ValueError, match=message):
        inputs.read_weights(weights, 2)


def test_margins_are_a_new_array_with_a_row_per_output():
    margins = np.arange(6.0).reshape(3, 2)
    assert_array_equal(inputs.read_margins(margins, 3, 2), margins.T)
    assert_array_equal(inputs.read_margins(margins.ravel(), 3, 2), margins.T)
    assert not np.shares_memory(inputs.read_margins(margins.ravel(), 6, 1), margins)
    with pytest.raises(ValueError, match=r"shape \(3, 2\), but has shape \(2, 3\)"):
        inputs.read_margins(margins.T, 3, 2)


def test_queries_are_defined_by_id():
    order, offsets = inputs.read_queries(4, qid=["b", "a", "b", "a"])
    assert (order.tolist(), offsets.tolist()) == ([1, 3, 0, 2], [0, 2, 4])
    for queries in inputs.read_queries(3, qid=[4, 4, 9]), inputs.read_queries(3, group=[2, 1]):
        assert (queries.order, queries.offsets.tolist()) == (None, [0, 2, 3])


@pytest.mark.parametrize(
    "given", [{"group": [1, 1]}, {"group": [4, -1]}, {"qid": [1]}, {"qid": [1] * 3, "group": [3]}]
)
def test_queries_must_cover_the_rows(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        inputs.read_queries(3, **given)
