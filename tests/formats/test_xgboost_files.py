"""Files that XGBoost wrote predict the same here, and ours predict the same there."""

import json
import zipfile

import numpy as np
import pytest
from format_cases import (
    FIXTURES,
    assert_same_model,
    model_of,
    random_forest,
    random_rows,
    slow_margins,
    xgboost_fixture,
)
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam
from hornbeam import XGBoostError, formats
from hornbeam._inputs import Schema
from hornbeam._objectives import OBJECTIVES
from hornbeam._predict import predict_values

FRUIT = ["pear", "apple", "fig", "date", "lime", "kiwi"]
RELEASES = ["1.7", "2.1", "3.0", "3.2", "3.4"]
SPELLINGS = ["json", "ubj"]
FLOAT32 = {"rtol": 1e-5, "atol": 1e-5}  # XGBoost sums in float32


@pytest.fixture(scope="module")
def xgb():
    return pytest.importorskip("xgboost", minversion="3.2")


def in_xgboost(xgb, model, spelling="ubj"):
    booster = xgb.Booster(model_file=bytearray(formats.to_bytes(model, spelling)))
    booster.set_param("nthread", 1)
    return booster


def edited(name, edit, release="3.4"):
    document = json.loads(xgboost_fixture(release, f"{name}.json"))
    edit(document["learner"])
    return json.dumps(document).encode()


def first_tree(learner):
    return learner["gradient_booster"]["model"]["trees"][0]


@pytest.mark.parametrize("release", RELEASES)
def test_files_of_each_release_predict_as_they_did(release):
    X = xgboost_fixture(release, "X.npy")
    with zipfile.ZipFile(FIXTURES / f"xgboost-{release}.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith(".npy")]
    assert len(names) > 25
    for name in names:
        model = formats.load(xgboost_fixture(release, name))
        expected = xgboost_fixture(release, name.partition(".")[0] + ".npy")
        assert_allclose(predict_values(model, X), expected, err_msg=name, **FLOAT32)


@pytest.mark.parametrize("release", RELEASES)
def test_a_frame_with_categories_predicts_as_it_did(release):
    pd = pytest.importorskip("pandas")
    X = xgboost_fixture(release, "X.npy")
    fruit = pd.Categorical.from_codes(np.nan_to_num(X[:, 2], nan=-1).astype(int), FRUIT)
    if release >= "3.1":  # the file names the categories, so their order is free
        fruit = fruit.reorder_categories(sorted(FRUIT))
    frame = pd.DataFrame({"fruit": fruit, "a": X[:, 0], "b": X[:, 1]})
    model = formats.load(xgboost_fixture(release, "categories.ubj"))
    expected = xgboost_fixture(release, "categories.npy")
    assert_allclose(predict_values(model, frame), expected, **FLOAT32)


@pytest.mark.parametrize("release", RELEASES)
def test_only_early_stopping_gives_a_best_round(release):
    stopped = formats.load(xgboost_fixture(release, "stopped.json"))
    assert stopped.estimator == "XGBClassifier"
    assert stopped.best_iteration == stopped.forest.n_rounds - 3
    assert formats.load(xgboost_fixture(release, "squared.json")).best_iteration is None


def test_category_names_that_xgboost_garbled_are_not_trusted():
    def garble(learner):
        learner["gradient_booster"]["model"]["cats"]["enc"][2]["values"][:2] = [-61, -87]

    with pytest.warns(UserWarning, match="read by its codes"):
        model = formats.load(edited("categories", garble, "3.2"))
    assert model.schema.encoding(2).kind == "code"


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda m: first_tree(m)["left_children"].__setitem__(0, 10**8), "out of range"),
        (lambda m: first_tree(m)["right_children"].__setitem__(0, 10**8), "out of range"),
        (lambda m: first_tree(m)["left_children"].__setitem__(1, 1), "share a child"),
        (lambda m: first_tree(m)["split_indices"].__setitem__(0, 10**8), "column out of range"),
        (lambda m: first_tree(m)["split_indices"].__setitem__(0, 2**32), "column out of range"),
        (lambda m: first_tree(m)["sum_hessian"].pop(), "wrong length"),
        (lambda m: first_tree(m).pop("default_left"), "lacks 'default_left'"),
        (lambda m: m["learner_model_param"].update(num_class=str(2**31)), "limit"),
        (lambda m: m["learner_model_param"].update(num_feature=str(2**31)), "limit"),
        (lambda m: m["gradient_booster"].update(name="gblinear"), "gblinear"),
        (lambda m: m["objective"].update(name="reg:new"), "Unknown objective"),
    ],
)
def test_a_faulty_document_is_refused_with_its_cause(edit, fault):
    with pytest.raises(XGBoostError, match=fault):
        formats.load(edited("squared", edit))


@pytest.mark.filterwarnings("ignore:.*dart. is deprecated")
@given(st.integers(0, 1000), st.sampled_from([(1, 1), (3, 1), (3, 3)]), st.sampled_from(SPELLINGS))
def test_xgboost_gives_the_margins_of_any_forest(xgb, seed, shape, spelling):
    rng = np.random.default_rng(seed)
    forest = random_forest(rng, rng.integers(4), *shape)
    model = model_of(forest, margin_scale=2.0, params={"booster": rng.choice(["dart", "gbtree"])})
    X = random_rows(rng, forest, 60)
    margins = in_xgboost(xgb, model, spelling).inplace_predict(X)
    assert_allclose(margins.reshape(60, -1), 2 * slow_margins(forest, X), **FLOAT32)


@pytest.mark.parametrize("objective", [*OBJECTIVES, "sorted expectiles", "log link"])
def test_xgboost_applies_the_same_link(xgb, rng, objective):
    levels = [0.1, 0.5, 0.9]
    params = {"quantile_alpha": levels, "expectile_alpha": levels}
    if "tile" in objective:
        pytest.importorskip("xgboost", minversion="3.4")
    if objective == "sorted expectiles":
        objective, params["sorted_expectiles"] = "reg:expectileerror", True
    if objective == "log link":
        objective, params["log_link"] = "reg:squaredlogerror", True
    forest = random_forest(rng, 2, 3 if "tile" in objective or "multi" in objective else 1)
    model = model_of(forest, objective=objective, objective_params=params)
    X = random_rows(rng, forest)
    assert_allclose(in_xgboost(xgb, model).inplace_predict(X), predict_values(model, X), **FLOAT32)


@pytest.mark.parametrize("intercept", [-30.0, 14.0, 30.0])
def test_an_intercept_past_float32_probabilities_survives(xgb, rng, intercept):
    forest = random_forest(rng).replace(intercept=np.array([intercept]))
    X = random_rows(rng, forest)
    booster = in_xgboost(xgb, model_of(forest, objective="binary:logistic"))
    margins = booster.inplace_predict(X, predict_type="margin")
    assert_allclose(margins, slow_margins(forest, X)[:, 0], **FLOAT32)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("levels", [["z", "é", "a", "日本", 'q"\\'], [30, -1, 20, 2**40, 5]])
def test_xgboost_matches_our_categories_by_value(rng, levels, spelling):
    xgb = pytest.importorskip("xgboost", minversion="3.4")
    pd = pytest.importorskip("pandas")
    schema = Schema.from_xgboost(4, ["a", "é", "c", "d"], ["float"] * 3 + ["c"], {3: levels})
    model = model_of(random_forest(rng, 6), schema=schema)
    frame = pd.DataFrame(rng.normal(size=(100, 3)).astype(np.float32), columns=["a", "é", "c"])
    frame["d"] = pd.Categorical(rng.choice(levels, 100).tolist())
    found = in_xgboost(xgb, model, spelling).inplace_predict(frame)
    assert_allclose(found, predict_values(model, frame), **FLOAT32)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_xgboost_refuses_what_it_cannot_express_and_we_reload_it(xgb, rng, spelling):
    forest = random_forest(rng)
    for beyond in (
        forest.replace(combine="weighted_median"),
        forest.replace(value=forest.value * 1e60),
    ):
        model = model_of(beyond)
        with pytest.raises(xgb.core.XGBoostError, match="hornbeam"):
            in_xgboost(xgb, model, spelling)
        assert_same_model(formats.load(formats.to_bytes(model, spelling)), model)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_that_xgboost_saved_again_is_still_whole(xgb, rng, spelling):
    model = model_of(random_forest(rng), classes=np.array(["no", "yes"]), params={"max_depth": 4})
    booster = in_xgboost(xgb, model)
    booster.set_attr(owner="them")
    again = formats.load(booster.save_raw(spelling))
    assert_same_model(again, model.replace(attributes={"owner": "them"}))


def test_trees_that_xgboost_added_win_over_the_carried_model(xgb, rng):
    model = model_of(random_forest(rng), objective="binary:logistic", classes=np.array(["n", "y"]))
    X = random_rows(rng, model.forest)
    data = xgb.DMatrix(X, X[:, 0] > 0, feature_types=list("qqqc"), enable_categorical=True)
    booster = xgb.train({"nthread": 1}, data, 2, xgb_model=in_xgboost(xgb, model))
    again = formats.load(booster.save_raw())
    assert_allclose(predict_values(again, X), booster.predict(data), **FLOAT32)
    assert_array_equal(again.classes, ["n", "y"])


def test_an_edit_to_our_json_is_honoured(rng):
    model = model_of(random_forest(rng).replace(intercept=np.array([1.0])))
    data = formats.to_bytes(model, "json").replace(b'"base_score":"1E+00"', b'"base_score":"3E0"')
    assert formats.load(data).forest.intercept == 3


@pytest.mark.parametrize("release", RELEASES)
def test_load_gives_the_kind_of_object_that_xgboost_saved(release):
    X = xgboost_fixture(release, "X.npy")
    classifier = hornbeam.load(xgboost_fixture(release, "stopped.json"))
    expected = xgboost_fixture(release, "stopped.npy")
    assert_allclose(classifier.predict_proba(X)[:, 1], expected, **FLOAT32)
    assert_array_equal(classifier.predict(X), expected > 0.5)
    for name in ("dart", "forest", "targets") + ("quantile",) * (release != "1.7"):
        booster = hornbeam.load(xgboost_fixture(release, f"{name}.ubj"))
        expected = xgboost_fixture(release, f"{name}.npy")
        assert_allclose(booster.predict(hornbeam.DMatrix(X)), expected, **FLOAT32)
        assert booster.num_boosted_rounds() == 3


def test_an_absent_sparse_entry_is_missing_in_an_imported_model_after_saving_too(xgb, rng):
    sparse = pytest.importorskip("scipy.sparse")
    X = sparse.random(200, 3, 0.5, "csr", np.float32, 0)
    theirs = xgb.train({"nthread": 1}, xgb.DMatrix(X, rng.normal(size=200)), 3)
    ours = hornbeam.load(theirs.save_raw())
    for booster in (ours, hornbeam.load(ours.save_raw("native")), hornbeam.load(ours.save_raw())):
        assert_allclose(booster.inplace_predict(X), theirs.inplace_predict(X), **FLOAT32)


def test_xgboost_agrees_on_sparse_rows_after_sparse_training(xgb, rng):
    sparse = pytest.importorskip("scipy.sparse")
    dense = np.where(rng.random((400, 5)) < 0.6, 0, rng.normal(size=(400, 5))).astype(np.float32)
    X = sparse.csr_matrix(dense)
    ours = hornbeam.train({}, hornbeam.DMatrix(X, dense[:, 0] + dense[:, 1] ** 2), 10)
    theirs = xgb.Booster(model_file=ours.save_raw())
    assert_allclose(theirs.inplace_predict(X), ours.inplace_predict(X), **FLOAT32)
