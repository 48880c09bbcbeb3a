"""Parameters, early stopping, files, and the promises that objectives make."""

import json
import pickle

import numpy as np
import pytest
from families import X, each, everything, i, outputs, reloaded, step, y
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, r2_score

import hornbeam

xgb_style = each("native", "XGBRegressor")
noisy = y + np.random.default_rng(1).normal(0, 2, 400)
TRAIN, TEST = (X[:200], noisy[:200]), (X[200:], noisy[200:])


@everything
def test_a_misspelt_parameter_is_refused(make):
    with pytest.raises((ValueError, TypeError), match="max_dept"):
        make(max_dept=2).fit(X, step)


@xgb_style
def test_a_misspelt_parameter_suggests_the_right_one(make):
    with pytest.raises(ValueError, match="max_depth"):
        make(max_dept=2).fit(X, y)


@xgb_style
@pytest.mark.parametrize("name", ["use_label_encoder", "silent"])
def test_a_retired_parameter_only_warns(make, name):
    with pytest.warns(Warning, match=name):
        make(**{name: False}).fit(X, y)


@xgb_style
def test_aliases_that_disagree_are_refused(make):
    with pytest.raises(ValueError, match=r"eta.*learning_rate|learning_rate.*eta"):
        make(eta=0.01, learning_rate=0.5).fit(X, y)


@each("native", "XGBRegressor", "GradientBoostingRegressor", "RandomForestRegressor")
@pytest.mark.parametrize("name", ["max_depth", "max_bin"])
def test_a_parameter_past_its_limit_is_refused(make, name):
    with pytest.raises(ValueError, match=name):
        make(**{name: 10**30}).fit(X, y)


def test_every_path_predicts_with_the_best_round(tmp_path):
    test = hornbeam.DMatrix(*TEST)
    booster = hornbeam.train(
        {},
        hornbeam.DMatrix(*TRAIN),
        200,
        evals=[(test, "test")],
        early_stopping_rounds=20,
        verbose_eval=False,
    )
    assert booster.best_iteration < booster.num_boosted_rounds() - 1
    booster.save_model(tmp_path / "model.json")
    for predictions in (
        booster.predict(test),
        booster.inplace_predict(TEST[0]),
        booster.predict(test, pred_contribs=True).sum(axis=1),
        booster.predict(test, pred_interactions=True).sum(axis=(1, 2)),
        pickle.loads(pickle.dumps(booster)).predict(test),
        hornbeam.Booster(model_file=tmp_path / "model.json").predict(test),
    ):
        rmse = np.sqrt(np.mean((predictions - TEST[1]) ** 2))
        assert rmse == pytest.approx(booster.best_score, rel=1e-5)


def test_scores_are_maximised():
    model = hornbeam.XGBRegressor(eval_metric=r2_score, early_stopping_rounds=5)
    model.fit(X[:200], y[:200], eval_set=[(X[200:], y[200:])], verbose=False)
    assert model.best_iteration > 3
    assert model.best_score == max(model.evals_result()["validation_0"]["r2_score"])


@pytest.mark.parametrize("file", ["model.hornbeam", "model.json"])
def test_training_in_two_halves_equals_training_at_once(file, tmp_path):
    params, rows = {"subsample": 0.5, "colsample_bynode": 0.7}, hornbeam.DMatrix(X, y)
    hornbeam.train(params, rows, 5).save_model(tmp_path / file)
    resumed = hornbeam.train(params, rows, 5, xgb_model=tmp_path / file)
    assert_allclose(
        resumed.predict(rows), hornbeam.train(params, rows, 10).predict(rows), atol=1e-9
    )


def test_a_callback_can_be_used_again():
    def rounds(callback, target):
        model = hornbeam.XGBRegressor(callbacks=[callback])
        model.fit(X[:200], target[:200], eval_set=[(X[200:], target[200:])], verbose=False)
        return model.get_booster().num_boosted_rounds()

    used = hornbeam.callback.EarlyStopping(rounds=5)
    rounds(used, y)
    assert rounds(used, 100 * y) == rounds(hornbeam.callback.EarlyStopping(rounds=5), 100 * y) > 6


@each("XGBRegressor", "GradientBoostingClassifier", "RandomForestRegressor")
@pytest.mark.parametrize("file", ["model.hornbeam", "model.json", "model.ubj"])
def test_a_file_keeps_the_parameters(make, file, tmp_path):
    model = make(max_depth=2).fit(X, step)
    assert reloaded(make, model, tmp_path / file).get_params()["max_depth"] == 2


@everything
@pytest.mark.parametrize("file", ["model.hornbeam", "model.json", "model.ubj"])
def test_a_file_cut_short_is_refused_and_the_model_stays(make, file, tmp_path):
    model, path = make(3).fit(X, step), tmp_path / file
    model.save_model(path)
    whole, before = path.read_bytes(), outputs(model, X)
    for length in 0, 1, len(whole) // 2, len(whole) - 2:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=r"damaged|empty|not a model"):
            model.load_model(path)
    assert_array_equal(outputs(model, X), before)


@pytest.mark.parametrize(
    ("array", "value"), [("left_children", 10**8), ("split_indices", 10**8), ("left_children", 0)]
)
@pytest.mark.parametrize("keep_header", [False, True])
def test_wild_indices_and_cycles_in_json_are_refused(array, value, keep_header):
    document = json.loads(hornbeam.train({}, hornbeam.DMatrix(X, y), 1).save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][0][array][1] = value
    if not keep_header:
        document["learner"]["attributes"] = {}
    with pytest.raises(ValueError, match="damaged"):
        hornbeam.Booster(model_file=bytearray(json.dumps(document), "utf-8"))


@xgb_style
@pytest.mark.parametrize(
    "params",
    [
        {"objective": "reg:absoluteerror"},
        {"objective": "reg:quantileerror", "quantile_alpha": 0.8},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9]},
    ],
)
def test_monotone_constraints_hold_for_robust_losses(make, params):
    model = make(monotone_constraints=(0, 1, 0), **params).fit(X, noisy)
    grid = np.repeat(X[:20], 50, axis=0)
    grid[:, 1] = np.tile(np.linspace(-4, 4, 50), 20)
    assert np.diff(model.predict(grid).reshape(20, 50, -1), axis=1).min() >= 0


@xgb_style
def test_quantiles_never_cross(make):
    model = make(objective="reg:quantileerror", quantile_alpha=[0.4, 0.5, 0.6]).fit(*TRAIN)
    assert np.diff(model.predict(X), axis=1).min() >= 0


@pytest.mark.parametrize("edges", [[0], [-0.6, 0.6]])
def test_adaboost_is_about_as_sure_as_it_is_right(edges):
    labels = np.digitize(X[:, 0] + X[:, 1], edges)
    model = hornbeam.AdaBoostClassifier().fit(X, labels)
    probabilities = model.predict_proba(X)
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(X, labels), abs=0.1)
    assert log_loss(labels, probabilities) < 0.35 * len(edges)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(X))


def test_queries_need_not_be_sorted():
    qid, relevance = i % 20, np.digitize(y, [0, 1, 2])
    order = np.argsort(qid, kind="stable")
    mixed = hornbeam.XGBRanker(n_estimators=9).fit(X, relevance, qid=qid)
    grouped = hornbeam.XGBRanker(n_estimators=9).fit(X[order], relevance[order], qid=qid[order])
    assert_array_equal(mixed.predict(X), grouped.predict(X))
    rows = hornbeam.DMatrix(X, relevance, qid=qid)
    native = hornbeam.train({"objective": "rank:ndcg"}, rows, 9)
    assert_array_equal(native.predict(rows), grouped.predict(X))


@pytest.mark.parametrize("top", [0.5, 40, 2000])
def test_any_relevance_is_learned(top):
    relevant = y > 1
    scores = hornbeam.XGBRanker().fit(X, relevant * top, qid=i // 20).predict(X)
    assert np.isfinite(scores).all()
    assert np.corrcoef(scores, relevant)[0, 1] > 0.8


def test_a_ranker_that_cannot_split_says_why():
    with pytest.warns(UserWarning, match="min_child_weight"):
        hornbeam.XGBRanker().fit(X[:4], [0, 1, 0, 1], qid=[0, 0, 1, 1])
