import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal
from reading import frame, schema_of

from hornbeam._inputs import (
    Schema,
    count_categories,
    encode_array,
    encode_features,
    learn_schema,
    read_table,
    survey_features,
)

i = np.arange(12)
TABLE = pd.DataFrame(
    {
        "number": np.where(i < 5, nan, i),
        "text": [None, "1", "2", *"abcabcxyz"],
        "level": pd.Categorical([np.inf, 0.5, 2] * 4),
        "comma": ["1,234"] * 11 + ["1,5"],
        "id": 2**62 + i[::-1],
        "time": pd.date_range("2024", periods=12, freq="ns", tz="UTC"),
        "wait": pd.to_timedelta(i, "D"),
        "nothing": None,
    }
)


def test_json_and_pickle_keep_everything():
    schema = schema_of(TABLE)
    assert Schema.from_json(json.loads(json.dumps(schema.to_json(), allow_nan=False))) == schema
    assert pickle.loads(pickle.dumps(schema)) == schema


@given(st.lists(st.integers(0, 12), max_size=5))
def test_batches_give_the_schema_of_the_whole(cuts):
    parts = [TABLE.iloc[rows] for rows in np.split(i, sorted(cuts))]
    surveys = [pickle.loads(pickle.dumps(survey_features(part))) for part in parts]
    schema = learn_schema(surveys)
    assert schema == schema_of(TABLE)
    together = np.vstack([encode_array(part, schema, allow_empty=True) for part in parts])
    assert_array_equal(together, encode_array(TABLE, schema))


def test_batches_may_order_their_columns_differently():
    parts = TABLE[:6], TABLE[6:].iloc[:, ::-1]
    assert learn_schema(map(survey_features, parts)) == schema_of(TABLE)


def test_a_batch_of_numbers_joins_one_of_numeric_text():
    assert not learn_schema(map(survey_features, [frame([1]), frame([" 2"])])).encodings


@pytest.mark.parametrize("other", [frame(["a"]), frame([1], "category"), frame([1], "m8[s]")])
def test_batches_that_disagree_name_the_column(other):
    with pytest.raises(ValueError, match="Column 'x'"):
        learn_schema(map(survey_features, [frame([1.5]), other]))


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=4,
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("key", [*Schema(1).to_json(), "column", "kind", "categories", "origin"])
@given(junk=JUNK)
def test_a_damaged_record_is_refused_or_harmless(key, junk):
    record = schema_of(TABLE[["text"]]).to_json()
    (record if key in record else record["encodings"][0])[key] = junk
    try:
        assert encode_features(TABLE[["text"]], Schema.from_json(record)).n_rows == 12
    except ValueError as error:
        assert type(error).__name__ == "XGBoostError"


def test_imported_categories_keep_their_order():
    schema = Schema.from_xgboost(1, ["x"], ["c"], {0: ["z", "a"]})
    assert_array_equal(encode_array(frame(["a", "z", "b"]), schema)[:, 0], [1, 0, nan])
    assert_array_equal(encode_array(np.array([[1], [0]]), schema)[:, 0], [1, 0])


def test_imported_models_take_values_from_frames_and_codes_from_arrays():
    schema = Schema.from_xgboost(2, ["x", "y"], ["c", "q"], {0: [1, 0]})
    for dtype in int, float:
        table = pd.DataFrame({"x": [1], "y": [5]}).astype({"y": dtype})
        assert_array_equal(encode_array(table, schema), [[0, 5]])
    named = read_table([[5, 1]], feature_names=["y", "x"])
    assert_array_equal(encode_array(named, schema), [[1, 5]])


@pytest.mark.parametrize("copies", [1, 9, 30])
def test_imported_plain_codes_are_the_frames_own(copies):
    schema = Schema.from_xgboost(1, ["x"], ["c"])
    levels = [f"v{number}" for number in range(40, 0, -1)]
    values = ["v1", None, "v40"] * copies
    polars = pl.DataFrame({"x": pl.Series(values, dtype=pl.Enum(levels))})
    for table in frame(pd.Categorical(values, levels)), polars:
        assert_array_equal(encode_array(table, schema)[:, 0], [39, nan, 0] * copies)
        assert encode_array(table[:1], schema) == 39
    for table in frame(values), polars.cast(pl.Categorical):
        with pytest.raises(ValueError, match="no names for its categories"):
            encode_array(table, schema)


def test_the_data_tells_how_many_plain_codes_there_are():
    schema = Schema.from_xgboost(2, None, ["q", "c"])
    assert count_categories(schema, [[[9, 2], [9, nan]], [[9, 4]]]) == (0, 5)
    with pytest.raises(ValueError, match="limit"):
        count_categories(schema, [[[0, np.inf]]])
