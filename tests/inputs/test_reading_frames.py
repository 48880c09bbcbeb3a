import datetime as dt
import uuid
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from reading import LIBRARIES, after_training_on, encoded, frame, schema_of

from hornbeam._inputs import encode_array, learn_features, pop_column, read_table

DAY = 86400
NOON = dt.datetime(1970, 1, 2, 12)
HOUR = dt.timedelta(hours=1)

# A type, two of its values, and the numbers that they stand for.
TYPES = [
    (pa.float32(), [1.5, -2], [1.5, -2]),
    (pa.float64(), [np.inf, 0.1], [np.inf, 0.1]),
    (pa.int8(), [-3, 4], [-3, 4]),
    (pa.int32(), [2**31 - 1, 4], [2**31 - 1, 4]),
    (pa.int64(), [2**62 + 1, 2**62], [1, 0]),
    (pa.uint64(), [2**64 - 1, 2**64 - 3], [2, 0]),
    (pa.bool_(), [True, False], [1, 0]),
    (pa.decimal128(20, 3), [Decimal("0.3"), Decimal("-1234.567")], [0.3, -1234.567]),
    (pa.string(), ["é", "a"], [1, 0]),
    (pa.large_string(), ["b", "a"], [1, 0]),
    (pa.binary(), [b"b", b"a"], [1, 0]),
    (pa.dictionary(pa.int8(), pa.string()), ["b", "a"], [1, 0]),
    (pa.date32(), [dt.date(1970, 1, 3), dt.date(1969, 12, 31)], [2 * DAY, -DAY]),
    (pa.timestamp("ms"), [NOON, NOON + HOUR], [1.5 * DAY, 1.5 * DAY + 3600]),
    (pa.timestamp("ns", "Asia/Tokyo"), [DAY * 10**9, -(10**8) * 5], [DAY, -0.5]),
    (pa.duration("us"), [HOUR, -HOUR], [3600, -3600]),
    (pa.time64("us"), [dt.time(1), dt.time(2)], [3600, 7200]),
]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("dtype", "values", "numbers"), TYPES, ids=[str(t[0]) for t in TYPES])
def test_every_type_reads_alike_in_every_library(library, dtype, values, numbers):
    # Short and long columns, with and without nulls, each take their own route.
    schema = None
    for gaps, copies in (1, 20), (0, 20), (1, 1), (0, 1):
        column = pa.array((values + [None] * gaps) * copies, dtype)
        table = LIBRARIES[library](pa.table({"x": column}))
        schema = schema or schema_of(table)
        assert_array_equal(encode_array(table, schema)[:, 0], (numbers + [nan] * gaps) * copies)
    one_row = LIBRARIES[library](pa.table({"x": pa.array(values[:1], dtype)}))
    assert encode_array(one_row, schema) == numbers[0]


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize(
    ("values", "dtype", "numbers"),
    [
        ([3, pd.NA], "Int64", [3, nan]),
        ([0.5, pd.NA], "Float32", [0.5, nan]),
        ([True, pd.NA], "boolean", [1, nan]),
        (["b", pd.NA, "a"], "string[python]", [1, nan, 0]),
        (["b", None, nan, pd.NA, pd.NaT, "a"], object, [1, nan, nan, nan, nan, 0]),
        ([1, "a", 2.0, "2"], object, [0, 2, 1, 1]),
        ([True, None, False], "category", [1, nan, 0]),
        ([0.5, None, -1.5], "category", [1, nan, 0]),
        ([1, "a", None], "category", [0, 1, nan]),
        ([NOON, None], "category", [1.5 * DAY, nan]),
        ([pd.Interval(1, 2), pd.Interval(0, 1)], "category", [1, 0]),
        ([uuid.UUID(int=2), uuid.UUID(int=1)], object, [1, 0]),
        (["1970-02", None], "period[M]", [31 * DAY, nan]),
        ([1.0, 2.0], pd.SparseDtype(float, 1.0), [1, 2]),
        ([nan, 2.0], pd.SparseDtype(float), [nan, 2]),
    ],
)
def test_pandas_own_types(values, dtype, numbers, copies):
    assert_array_equal(encoded(frame(values * copies, dtype))[:, 0], numbers * copies)
    table = frame(values, dtype)
    for row, number in enumerate(numbers):
        assert_array_equal(after_training_on(table, table[row : row + 1]), [number])


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["z", "b", "a"])], ids=str)
def test_polars_text_types_agree(dtype, copies):
    table = pl.DataFrame({"x": pl.Series(["b", None, "a"] * copies, dtype=dtype)})
    assert_array_equal(encoded(table)[:, 0], [1, nan, 0] * copies)
    assert_array_equal([after_training_on(table, table[row]) for row in (0, 1)], [[1], [nan]])


def test_sparse_pandas_columns_stay_sparse():
    dummies = pd.get_dummies(pd.Series(list("abca")), sparse=True)
    found = encode_array(dummies[["c", "a", "b"]], schema_of(dummies))
    assert_array_equal(found.toarray(), np.eye(3)[[0, 1, 2, 0]])


def test_polars_wide_integers_and_nulls():
    table = pl.DataFrame({"x": pl.Series([5, None], dtype=pl.Int128), "y": [None, None]})
    assert_array_equal(encoded(table), [[5, nan], [nan, nan]])


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_numeric_columns_are_not_copied(library):
    table = LIBRARIES[library](pa.table({"a": np.arange(99.0), "b": np.arange(99)}))
    first, second = read_table(table).data, read_table(table).data
    assert all(map(np.shares_memory, first, second, strict=True))


@pytest.mark.parametrize("library", LIBRARIES)
def test_nested_columns_are_refused_by_name(library):
    with pytest.raises(TypeError, match="Column 'tags' holds a"):
        learn_features(LIBRARIES[library](pa.table({"tags": [[1], [2, 3]]})))


def test_wrapped_frames_are_read_and_lazy_ones_refused():
    table = pl.DataFrame({"a": [1, 2]})
    assert_array_equal(encoded(nw.from_native(table)), [[1], [2]])
    with pytest.raises(TypeError, match=r"collect\(\)"):
        learn_features(table.lazy())


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_column_can_be_split_off(library):
    rest, qid = pop_column(LIBRARIES[library](pa.table({"qid": [7], "a": [1]})), "qid")
    assert read_table(rest).names == ("a",)
    assert np.asarray(qid).tolist() == [7]
    assert pop_column(rest, "qid")[1] is None


ABC = pd.DataFrame({"a": [1.0], "b": [2.0], "c": [3.0]})


@pytest.mark.parametrize(
    "later",
    [
        ABC[["c", "a", "b"]],
        ABC.rename(columns={"a": " A"})[["b", " A", "c"]],
        ABC.to_numpy(),
        pd.DataFrame(ABC.to_numpy()),
    ],
)
def test_columns_match_by_name_if_they_have_one(later):
    assert_array_equal(encode_array(later, schema_of(ABC)), [[1, 2, 3]])


@pytest.mark.parametrize("trained", [np.eye(3), pd.DataFrame(np.eye(3))])
def test_numbered_columns_match_by_number(trained):
    schema = schema_of(trained)
    assert_array_equal(encode_array(pd.DataFrame([[1, 2, 3]])[[2, 0, 1]], schema), [[1, 2, 3]])
    assert_array_equal(encode_array(ABC, schema), [[1, 2, 3]])


@pytest.mark.parametrize(
    ("later", "message"),
    [
        (ABC.rename(columns={"a": "z"}), "lacks 'a' and has 'z'"),
        (ABC[["a", "c"]], "lacks 'b'"),
        (ABC.assign(id=1), "has 'id'"),
        (ABC[["a", "b", "b"]], "2 columns are named 'b'"),
    ],
)
def test_other_names_are_refused(later, message):
    with pytest.raises(ValueError, match=message):
        encode_array(later, schema_of(ABC))


def test_names_can_be_ignored():
    later = ABC[["c", "b", "a"]]
    assert_array_equal(encode_array(later, schema_of(ABC), validate_features=False), [[3, 2, 1]])


def test_an_instant_is_the_same_number_in_any_unit_and_zone(rng):
    times = pd.to_datetime(rng.integers(0, 2 * 10**12, 50), unit="ms", utc=True)
    for unit in "us", "ns":
        later = frame(times.as_unit(unit).tz_convert("America/Lima"))
        assert_array_equal(after_training_on(frame(times), later), encoded(frame(times))[:, 0])


def test_nanoseconds_stay_apart():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(30), "ns")
    assert len(np.unique(encoded(frame(times)))) == 30
    assert_array_equal(encoded(frame(times, object)), encoded(frame(times)))


def test_gaining_a_time_zone_is_reported():
    naive = pd.date_range("2024", periods=3)
    with pytest.warns(UserWarning, match="'x' had no time zone in training, but now has Asia"):
        after_training_on(frame(naive), frame(naive.tz_localize("Asia/Tokyo")))


@pytest.mark.parametrize("library", LIBRARIES)
def test_large_ids_stay_apart_as_decimals(library):
    ids = [Decimal(10**18 + 2), None, Decimal(10**18), Decimal(10**18 + 1)]
    table = LIBRARIES[library](pa.table({"x": pa.array(ids, pa.decimal128(20))}))
    assert_array_equal(encoded(table)[:, 0], [2, nan, 0, 1])


def test_integers_that_no_type_keeps_apart_are_reported():
    with pytest.warns(UserWarning, match="Column 'x' holds integers of over 64 bits"):
        schema_of(frame([10**30, 10**30 + 1], object))


@pytest.mark.parametrize("record", [dict, pd.Series])
def test_rows_that_name_their_values_match_by_name(record):
    schema = schema_of({"size": [1, 2], "colour": ["blue", "red"]})
    rows = [record({"colour": "red", "size": 5}), record({"size": 7})]
    assert_array_equal(encode_array(rows, schema), [[5, 1], [7, nan]])
    with pytest.raises(ValueError, match="lacks 'colour'"):
        encode_array(rows[1:], schema)
