"""Dumps equal XGBoost's on its own models, and keep any name as text."""

import json
import re

import numpy as np
import pytest
from format_cases import model_of, random_forest, random_rows, slow_margins, xgboost_fixture
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import XGBoostError, formats
from hornbeam._inputs import Encoding, Schema
from hornbeam.formats.dump import dump_trees, trees_to_dataframe

CASES = ["squared", "forest", "categories", "dart", "vector"]


def both(name):
    xgb = pytest.importorskip("xgboost", minversion="3.4")
    data = xgboost_fixture("3.4", f"{name}.ubj")
    return formats.load(data), xgb.Booster(model_file=bytearray(data))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("with_stats", [False, True])
@pytest.mark.parametrize("dump_format", ["text", "json", "dot"])
def test_a_dump_equals_xgboosts(name, with_stats, dump_format):
    model, booster = both(name)
    expected = booster.get_dump("", with_stats, dump_format)
    found = dump_trees(model, "", with_stats, dump_format)
    if dump_format == "dot":  # XGBoost's colours follow missing values, and ours "yes" and "no"
        found, expected = (
            re.sub(r'color=".{7}"|\\n|\s', "", "".join(d)) for d in (found, expected)
        )
    assert found == expected


@pytest.mark.parametrize("name", CASES)
def test_the_frame_equals_xgboosts(name):
    pd = pytest.importorskip("pandas")
    model, booster = both(name)
    pd.testing.assert_frame_equal(trees_to_dataframe(model), booster.trees_to_dataframe())


def test_a_feature_map_gives_names_and_types(tmp_path):
    model, booster = both("squared")
    (fmap := tmp_path / "map.txt").write_text("0\tfirst\tint\n1\tsecond\tq\n2\tthird\tint\n")
    assert dump_trees(model, fmap) == booster.get_dump(str(fmap))
    fmap.write_text("0\tfirst\n")
    with pytest.raises(XGBoostError, match="first"):
        dump_trees(model, fmap)


@given(st.integers(0, 1000), st.lists(st.text(), min_size=4, max_size=4, unique=True))
def test_a_json_dump_predicts_exactly_under_any_names(seed, names):
    rng = np.random.default_rng(seed)
    forest = random_forest(rng, 1).replace(intercept=np.zeros(1), tree_weight=np.ones(1))
    model = model_of(forest, schema=Schema(4, tuple(names)))
    root = json.loads(dump_trees(model, dump_format="json")[0])
    X = random_rows(rng, forest, 20)
    for row, expected in zip(X.tolist(), slow_margins(forest, X), strict=True):
        node = root
        while "leaf" not in node:
            x, condition = row[names.index(node["split"])], node["split_condition"]
            holds = x in condition if isinstance(condition, list) else x < condition
            child = node["missing" if np.isnan(x) else "yes" if holds else "no"]
            node = next(each for each in node["children"] if each["nodeid"] == child)
        assert node["leaf"] == expected
    assert dump_trees(model)[0].count("\n") == len(forest.left)


def test_thresholds_of_a_shifted_column_are_in_the_users_numbers(rng):
    forest = random_forest(rng, 1, depth=1, categorical=False)
    shifted = dict.fromkeys(range(4), Encoding(origin=1000))
    model = model_of(forest, schema=Schema(4, encodings=shifted))
    root = json.loads(dump_trees(model, dump_format="json")[0])
    assert root["split_condition"] == forest.threshold[0] + 1000


def test_an_unknown_format_is_refused(rng):
    with pytest.raises(XGBoostError, match="'xml'"):
        dump_trees(model_of(random_forest(rng)), dump_format="xml")
