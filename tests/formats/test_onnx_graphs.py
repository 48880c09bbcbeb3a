"""ONNX and treelite exports of random forests, run in those libraries' own runtimes."""

import json

import numpy as np
import pytest
from format_cases import N_CODES, model_of, random_forest, random_rows, run_onnx, slow_margins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hornbeam import XGBoostError
from hornbeam._inputs import Encoding, Schema
from hornbeam._objectives import OBJECTIVES
from hornbeam._predict import predict_values
from hornbeam.formats.onnx import to_onnx
from hornbeam.formats.treelite import to_treelite

SHAPES = st.sampled_from([(1, 1), (3, 1), (3, 3)])


def model_for(objective, rng):
    levels = {"quantile_alpha": [0.1, 0.5, 0.9], "expectile_alpha": [0.1, 0.5, 0.9]}
    forest = random_forest(rng, 3, 3 if "tile" in objective or "multi" in objective else 1)
    return model_of(
        forest, objective=objective, objective_params=levels, margin_scale=0.7, best_iteration=1
    )


@given(st.integers(0, 1000), SHAPES, st.sampled_from([np.float32, np.float64]))
def test_onnx_gives_the_margins_of_any_forest(seed, shape, dtype):
    rng = np.random.default_rng(seed)
    forest = random_forest(rng, rng.integers(5), *shape)
    X = random_rows(rng, forest, 60).astype(dtype)
    (found,) = run_onnx(to_onnx(model_of(forest), dtype=dtype), {"X": X})
    assert_allclose(found.reshape(60, -1), slow_margins(forest, X), atol=1e-12)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_onnx_applies_each_link_at_the_best_round(rng, objective):
    model = model_for(objective, rng)
    X = random_rows(rng, model.forest)
    assert_allclose(run_onnx(to_onnx(model), {"X": X})[0], predict_values(model, X), atol=1e-12)


def test_onnx_takes_a_weighted_median(rng):
    model = model_of(random_forest(rng, 8).replace(combine="weighted_median"))
    X = random_rows(rng, model.forest)
    assert_array_equal(run_onnx(to_onnx(model), {"X": X})[0], predict_values(model, X))


@pytest.mark.parametrize("levels", [[f"é{i}" for i in range(N_CODES)], range(-9, 691, 10)])
def test_onnx_matches_categories_by_value_and_reads_unseen_ones_as_missing(rng, levels):
    levels, names = list(levels), ("a", "prediction", "c", "kind")
    schema = Schema(4, names, {3: Encoding("category", tuple(levels))})
    forest = random_forest(rng, 6)
    X = random_rows(rng, forest)
    is_text = isinstance(levels[0], str)
    values = np.array([*levels, "new" if is_text else 5], object if is_text else np.float32)
    feed = dict(zip(names, X.T, strict=True))
    feed["kind"] = values[np.nan_to_num(X[:, 3], nan=-1).astype(int)]
    model, expected = model_of(forest, schema=schema), slow_margins(forest, X)[:, 0]
    assert_allclose(
        run_onnx(to_onnx(model, by_column=None if is_text else True), feed)[0], expected
    )

    as_matrix = to_onnx(model, by_column=False)
    if is_text:
        assert json.loads(as_matrix.metadata_props[0].value) == {"kind": levels}
    else:
        X[:, 3] = feed["kind"]
    assert_allclose(run_onnx(as_matrix, {"X": X})[0], expected)


def test_onnx_reads_the_missing_marker_and_rounds_as_an_xgboost_model_does(rng):
    forest = random_forest(rng, 6, categorical=False).replace(float32_inputs=True)
    model = model_of(forest, params={"missing": -999})
    X = rng.choice(forest.threshold, (200, 4))
    X[::3, 1] = -999
    (found,) = run_onnx(to_onnx(model, dtype=np.float64), {"X": X})
    assert_allclose(found, predict_values(model, X, missing=-999.0))


@given(st.integers(0, 1000), SHAPES)
def test_treelite_gives_the_margins_of_any_forest(seed, shape):
    treelite = pytest.importorskip("treelite")
    rng = np.random.default_rng(seed)
    forest = random_forest(rng, 3, *shape)
    X = random_rows(rng, forest, 60)
    found = treelite.gtil.predict(to_treelite(model_of(forest)), X, nthread=1)
    assert_allclose(found.reshape(60, -1), slow_margins(forest, X), atol=1e-5)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_treelite_applies_each_link_or_the_export_is_refused(rng, objective):
    treelite = pytest.importorskip("treelite")
    model = model_for(objective, rng)
    if "tile" in objective:
        with pytest.raises(XGBoostError, match="to_onnx"):
            to_treelite(model)
        return
    X = random_rows(rng, model.forest)
    found = treelite.gtil.predict(to_treelite(model), X, nthread=1).squeeze()
    found = found.argmax(1) if objective == "multi:softmax" else found
    assert_allclose(found, predict_values(model, X), rtol=1e-5, atol=1e-5)
