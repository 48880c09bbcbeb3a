"""Results depend on the values that a container stands for, and never on how it stores them."""

import io
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from families import (
    X,
    classifiers,
    everything,
    fitted,
    i,
    outputs,
    regressors,
    reloaded,
    step,
    y,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hornbeam

label = (y > 1) * 1.0
MOSTLY_ZERO = np.where(np.random.default_rng(1).random(X.shape) < 0.6, 0, X)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
LETTERS = np.array(list("pqrs"))[i % 4]
BY_LETTER = np.array([0.0, 1, 1, 0])[i % 4]


@everything
@pytest.mark.parametrize("zeros_stored", [False, True])
def test_sparse_equals_dense(make, zeros_stored):
    matrix = sparse.csr_matrix(X if zeros_stored else MOSTLY_ZERO)
    if zeros_stored:
        matrix.data[:] = MOSTLY_ZERO.ravel()
    model, expected = make().fit(matrix, label), fitted(make, MOSTLY_ZERO, label)
    assert_array_equal(outputs(model, matrix), expected)
    assert_array_equal(outputs(model, MOSTLY_ZERO), expected)


@pytest.mark.parametrize("missing", [0.0, -1.0])
def test_sparse_equals_dense_under_a_missing_marker(missing):
    table = MOSTLY_ZERO.round()
    expected = fitted(hornbeam.XGBRegressor, np.where(table == missing, np.nan, table), y)
    for given in table, sparse.csr_array(table):
        assert_array_equal(
            fitted(lambda: hornbeam.XGBRegressor(missing=missing), given, y), expected
        )


@everything
def test_big_endian_strided_read_only_arrays(make):
    odd = np.repeat(X.round().astype(">f8"), 2, axis=1)[:, ::2]
    odd.flags.writeable = False
    assert_array_equal(fitted(make, odd, label.astype(">f8")), fitted(make, X.round(), label))


@everything
def test_arguments_are_left_as_they_were(make):
    arguments = [np.asfortranarray(X, "f4"), label.copy(), i % 3 * 0.5]
    before = pickle.dumps(arguments)
    outputs(make().fit(*arguments[:2], sample_weight=arguments[2]), arguments[0])
    assert pickle.dumps(arguments) == before
    assert all(array.flags.writeable for array in arguments)


def test_train_and_cv_leave_their_parameters_alone():
    params = {"eta": 0.1, "eval_metric": ["mae"], "monotone_constraints": [1, 0, 0]}
    before = pickle.dumps(params)
    hornbeam.train(params, hornbeam.DMatrix(X, y), 2)
    hornbeam.cv(params, hornbeam.DMatrix(X, y), 2, metrics=["rmse"])
    assert pickle.dumps(params) == before


@everything
def test_sizes_that_are_empty_or_disagree_are_refused_and_the_model_stays(make):
    model = make().fit(X, label)
    before = outputs(model, X)
    for rows, target in (X[:0], label[:0]), (X[:, :0], label), (X, label[1:]), (X[1:], label):
        with pytest.raises(ValueError, match=r"rows|feature"):
            model.fit(rows, target)
    for rows in X[:0], X[:, :2], np.hstack([X, X]):
        with pytest.raises(ValueError, match=r"rows|feature"):
            model.predict(rows)
    assert_array_equal(outputs(model, X), before)


@everything
def test_columns_match_by_name(make):
    model = make().fit(FRAME, label)
    assert_array_equal(outputs(model, FRAME[["c", "b", "a"]]), outputs(model, FRAME))
    with pytest.raises(ValueError, match="'a'"):
        model.predict(FRAME.rename(columns={"a": "z"}))


@pytest.mark.parametrize("file", ["model.hornbeam", "model.json", "model.ubj"])
def test_any_text_is_a_column_name(file, tmp_path):
    names = ["a[0]", "x<3", 'p, "q":']
    model = hornbeam.XGBRegressor(n_estimators=5).fit(FRAME.set_axis(names, axis=1), y + X[:, 2])
    loaded = reloaded(hornbeam.XGBRegressor, model, tmp_path / file)
    assert loaded.feature_names_in_.tolist() == names
    assert set(loaded.get_booster().get_score()) == set(names)
    assert set(loaded.get_booster().trees_to_dataframe()["Feature"]) == {*names, "Leaf"}
    assert {
        json.loads(tree)["split"] for tree in loaded.get_booster().get_dump(dump_format="json")
    } <= set(names)


COLUMNS = {
    "object": pd.Series(LETTERS, dtype=object),
    "str": pd.Series(LETTERS, dtype="string"),
    "bool levels": pd.Series(BY_LETTER > 0, dtype="category"),
    "float levels": pd.Series(i % 4 / 10, dtype="category"),
    "Int64": pd.Series(np.where(BY_LETTER, None, i), dtype="Int64"),
    "boolean": pd.Series(np.where(BY_LETTER, None, i % 3 > 0), dtype="boolean"),
}


@everything
@pytest.mark.parametrize("column", COLUMNS)
def test_raw_columns_are_learned_and_saved(make, column, tmp_path):
    table = COLUMNS[column].to_frame("x")
    model = reloaded(make, make().fit(table, BY_LETTER), tmp_path / "model")
    assert_array_equal(model.predict(table).round(), BY_LETTER)


@regressors
def test_times_are_learned(make):
    table = pd.DataFrame({"when": pd.date_range("2024", periods=400, freq="h")})
    assert_array_equal(fitted(make, table, step).round(), step)


@everything
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(list("srqp"))], ids=str)
def test_polars_text_with_nulls_equals_pandas(make, dtype):
    values = [None if row % 7 == 0 else str(letter) for row, letter in enumerate(LETTERS)]
    table = pl.DataFrame({"x": pl.Series(values, dtype=dtype)})
    expected = fitted(make, pd.DataFrame({"x": values}), BY_LETTER)
    assert_array_equal(fitted(make, table, BY_LETTER), expected)


@everything
def test_categories_match_by_value_and_unseen_ones_are_missing(make):
    model = make().fit(pd.DataFrame({"x": pd.Categorical(LETTERS)}), BY_LETTER)

    def predict(values):
        return outputs(model, pd.DataFrame({"x": values}))

    assert_array_equal(predict(["zz"]), predict([None]))
    assert_array_equal(predict(pd.Categorical(["q", "s"], ["s", "q"])), predict(list("pqrs"))[1::2])


@everything
def test_a_first_missing_category_follows_the_larger_child(make):
    for common in 0.0, 1.0:
        target = np.where(i % 4 == 0, 1 - common, common)
        model = make().fit(pd.DataFrame({"x": LETTERS}), target)
        assert model.predict(pd.DataFrame({"x": [None]})).round() == common


CLEAN = "size,colour,sold\n" + "".join(
    f"{row % 23 / 4},{['red', 'blue', 'green'][row % 3]},{int(row % 3 == 0 or row % 23 > 15)}\n"
    for row in range(60)
)
MESSY = {
    "spaces": (CLEAN.replace(",", " , ").replace(" , sold", ",sold"), {}),
    "case": (CLEAN.replace("red", "RED", 7).replace("blue", "Blue", 3), {}),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), {"sep": ";"}),
    "blank lines": (CLEAN.replace("\n", "\r\n\r\n"), {}),
    "all text": (CLEAN, {"dtype": str}),
}


@pytest.mark.parametrize("mess", MESSY)
def test_a_messy_csv_gives_the_clean_result(mess):
    text, options = MESSY[mess]
    tables = pd.read_csv(io.StringIO(CLEAN)), pd.read_csv(io.StringIO(text), **options)
    with warnings.catch_warnings(action="ignore"):
        models = [hornbeam.XGBRegressor().fit(t.drop(columns="sold"), t["sold"]) for t in tables]
    first, *others = (m.predict(t.drop(columns="sold")) for m in models for t in tables)
    for predictions in others:
        assert_array_equal(predictions, first)


@pytest.mark.parametrize("text", [CLEAN + ",,\n", CLEAN + "total,,20\n", CLEAN + CLEAN])
def test_a_csv_with_stray_rows_is_refused(text):
    table = pd.read_csv(io.StringIO(text))
    with pytest.raises(ValueError, match=r"'size'|y\[60\]|'sold'"):
        hornbeam.XGBRegressor().fit(table.drop(columns="sold"), table["sold"])


@classifiers
@pytest.mark.parametrize("classes", [["no", "yes"], [1, 3], [False, True], [-2.0, 0.0, 7.0]])
@pytest.mark.parametrize("file", ["model.hornbeam", "model.json"])
def test_any_labels_are_learned_and_saved(make, classes, file, tmp_path):
    labels = np.array(classes)[i * len(classes) // 400]
    column = (i * len(classes) // 400)[:, None]
    model = reloaded(make, make().fit(column, labels), tmp_path / file)
    assert model.classes_.tolist() == classes
    assert model.predict_proba(column).shape == (400, len(classes))
    assert_array_equal(model.predict(column), labels, strict=True)


def test_an_evaluation_set_takes_the_same_labels():
    words = np.where(label, "yes", "no")
    model = hornbeam.XGBClassifier(n_estimators=5, eval_metric="error")
    model.fit(X, words, eval_set=[(X[label > 0], words[label > 0])], verbose=False)
    error = np.mean(model.predict(X[label > 0]) != "yes")
    assert_allclose(model.evals_result()["validation_0"]["error"][-1], error)


@classifiers
def test_a_single_class_is_predicted_with_certainty(make):
    model = make().fit(X, np.ones(400, int))
    assert_array_equal(model.predict(X), np.ones(400, int), strict=True)
    assert model.predict_proba(X) == pytest.approx(np.ones((400, 1)), abs=1e-15)


def test_softmax_of_two_classes_predicts_one_label_a_row():
    model = hornbeam.XGBClassifier(n_estimators=5, objective="multi:softprob", num_class=2)
    assert model.fit(X, label).predict(X).shape == (400,)


@classifiers
def test_each_fit_starts_afresh(make):
    model = make()
    params = model.get_params()
    model.fit(FRAME, np.array(list("abc"))[i % 3]).fit(X[:, :2], label)
    assert repr(model.get_params()) == repr(params)
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(model.predict_proba(X[:, :2]), fitted(make, X[:, :2], label))
