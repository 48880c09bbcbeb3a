import pickle

import numpy as np
import pytest
from api_tables import classification, ranking, regression
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score

import hornbeam as xgb

X, y = regression()
_, labels = classification()
_, three_labels = classification(n_classes=3)


def test_an_estimator_trains_as_train_does():
    params = {"max_depth": 3, "subsample": 0.8, "random_state": 4, "rate_drop": 0.1}
    model = xgb.XGBClassifier(n_estimators=5, **params).fit(X, three_labels)
    params |= {"objective": "multi:softprob", "num_class": 3}
    booster = xgb.train(params, xgb.DMatrix(X, three_labels), 5)
    assert_array_equal(model.predict_proba(X), booster.inplace_predict(X))
    assert_array_equal(model.apply(X), booster.predict(xgb.DMatrix(X), pred_leaf=True))


@pytest.mark.parametrize(
    "classes", [["no", "yes"], [1, 3], [False, True], [-1.0, 0.0, 7.0], ["a", "b", "c"]], ids=str
)
def test_labels_of_any_type_work_and_are_saved(classes, tmp_path):
    codes = labels if len(classes) == 2 else three_labels
    named = np.array(classes)[codes]
    model = xgb.XGBClassifier(n_estimators=3).fit(X, named, eval_set=[(X, list(named))], verbose=0)
    plain = xgb.XGBClassifier(n_estimators=3).fit(X, codes, eval_set=[(X, codes)], verbose=0)
    assert model.evals_result() == plain.evals_result()
    model.save_model(tmp_path / "model")
    for each in (model, xgb.load(tmp_path / "model")):
        assert each.classes_.tolist() == classes
        assert_array_equal(each.predict(X), np.array(classes)[plain.predict(X)])


def test_one_class_gets_one_column_of_ones():
    model = xgb.XGBClassifier(n_estimators=2).fit(X, np.ones(400, int))
    assert_array_equal(model.predict(X), np.ones(400))
    assert_array_equal(model.predict_proba(X), np.ones((400, 1)))


@pytest.mark.parametrize(
    "objective",
    ["multi:softprob", "multi:softmax", "binary:logitraw", "binary:hinge", "reg:logistic"],
)
def test_two_classes_have_the_same_shapes_under_any_objective(objective):
    model = xgb.XGBClassifier(n_estimators=9, objective=objective).fit(X, labels)
    shares = model.predict_proba(X)
    assert shares.min() >= 0
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-6)
    assert_array_equal(model.predict(X), shares.argmax(axis=1))
    assert model.score(X, labels) > 0.9


@pytest.mark.parametrize("strategy", ["one_output_per_tree", "multi_output_tree"])
def test_columns_of_labels_and_of_targets_are_learnt(strategy):
    indicators = (X > 0).astype(np.int8)
    model = xgb.XGBClassifier(n_estimators=20, multi_strategy=strategy).fit(X, indicators)
    assert model.predict(X).dtype == np.int8
    assert (model.predict(X) == indicators).mean() > 0.99
    assert model.predict_proba(X).shape == (400, 3)
    assert xgb.XGBRegressor(n_estimators=20, multi_strategy=strategy).fit(X, X).score(X, X) > 0.95


def predictions(features=X, targets=y, weights=None, **params):
    model = xgb.XGBRegressor(n_estimators=10, **params)
    return model.fit(features, targets, sample_weight=weights).predict(X)


@pytest.mark.parametrize("tree_method", ["hist", "exact"])
def test_whole_weights_equal_copies_and_zero_equals_no_row(tree_method):
    weights = np.arange(400) % 4
    copies = predictions(np.repeat(X, weights, 0), np.repeat(y, weights), tree_method=tree_method)
    assert_allclose(predictions(weights=weights, tree_method=tree_method), copies, atol=1e-9)


def test_small_weights_shrink_only_the_defaults():
    weights = np.full(400, 1 / 400)
    assert_array_equal(predictions(weights=weights), predictions())
    given = {"reg_lambda": 3, "reg_alpha": 2, "gamma": 1, "min_child_weight": 4.5}
    scaled = {name: value / 400 for name, value in given.items()}
    assert_allclose(predictions(weights=weights, **scaled), predictions(**given))
    stump = xgb.XGBRegressor(n_estimators=1, max_depth=1).fit(X, y, sample_weight=weights)
    assert [*stump.get_booster().get_score(importance_type="cover").values()] == pytest.approx([1])
    with pytest.warns(UserWarning, match="min_child_weight"):
        assert np.ptp(predictions(weights=weights, min_child_weight=1)) == 0


def test_feature_weights_steer_the_sampling():
    model = xgb.XGBRegressor(n_estimators=20, colsample_bytree=0.4, feature_weights=[0, 1, 1])
    importances = model.fit(X, y).feature_importances_
    assert importances[0] == 0
    assert importances.sum() == pytest.approx(1)


def test_scikit_learns_scores_are_maximised():
    (X_train, y_train), held = regression(noise=1), regression(noise=1, seed=1)
    best = [
        xgb.XGBRegressor(eval_metric=metric, early_stopping_rounds=5)
        .fit(X_train, y_train, eval_set=[held], verbose=False)
        .best_iteration
        for metric in (r2_score, "rmse", ["mae", mean_absolute_error, r2_score])
    ]
    assert best[0] == best[1] == best[2] > 0


def test_early_stopping_with_no_eval_set_holds_rows_out(capsys):
    seen = []

    def error(y_true, shares):
        seen.append(np.bincount(y_true.astype(int), minlength=4))
        return np.mean(shares.argmax(axis=1) != y_true)

    rare = np.r_[3, three_labels[1:]]
    model = xgb.XGBClassifier(early_stopping_rounds=3, validation_fraction=0.3, eval_metric=error)
    model.fit(X, rare)
    assert model.get_booster().num_boosted_rounds() == model.best_iteration + 4 < 100
    assert seen[0].tolist() == [40, 40, 40, 0]
    assert 0 < model.best_score < 0.3
    assert capsys.readouterr().out == ""


def test_a_custom_objective_gets_the_weights_or_is_multiplied_by_them():
    def plain(y_true, margin):
        return margin - y_true, np.ones_like(margin)

    def weighted(y_true, margin, sample_weight=None):
        return (margin - y_true) * sample_weight, sample_weight

    weights = np.arange(400) % 3 + 1.0
    expected = predictions(weights=weights, base_score=0.5, max_depth=2)
    for objective in (plain, weighted):
        custom = predictions(weights=weights, objective=objective, max_depth=2)
        assert_allclose(custom, expected, atol=1e-4)


def test_fit_starts_afresh_and_leaves_the_parameters_alone():
    model = xgb.XGBClassifier(n_estimators=3, early_stopping_rounds=2, eta=0.2)
    before = model.get_params()
    model.fit(X, three_labels, eval_set=[(X, three_labels)], verbose=False)
    assert model.get_params() == before
    model.set_params(early_stopping_rounds=None).fit(X, labels)
    assert not hasattr(model, "best_iteration")
    assert not hasattr(model, "evals_result_")
    assert_array_equal(model.predict_proba(X), clone(model).fit(X, labels).predict_proba(X))


@pytest.mark.parametrize(
    ("params", "arguments"),
    [
        ({}, {"y": np.where(y > 0, y, np.nan)}),
        ({}, {"y": y[1:]}),
        ({}, {"X": X[:0], "y": y[:0]}),
        ({}, {"sample_weight": -np.ones(400)}),
        ({}, {"sample_weight": np.ones(5)}),
        ({}, {"eval_set": [(X[:, :2], y)]}),
        ({}, {"eval_set": (X, y)}),
        ({}, {"eval_set": [(X, y)], "sample_weight_eval_set": []}),
        ({"subsample": 2}, {}),
        ({"n_estimators": -1}, {}),
        ({"eval_metric": "rsme"}, {}),
        ({"objective": lambda y_true, margin: int("boom")}, {}),
    ],
)
def test_a_failed_fit_leaves_the_old_model(params, arguments):
    model = xgb.XGBRegressor(n_estimators=2).fit(X, y)
    before = model.predict(X)
    with pytest.raises((ValueError, TypeError)):
        model.set_params(**params).fit(**{"X": -X, "y": y} | arguments)
    assert_array_equal(model.predict(X), before)


def test_a_series_is_a_column_but_a_vector_is_refused():
    series = pytest.importorskip("pandas").Series(X[:, 0], name="x")
    model = xgb.XGBRegressor(n_estimators=2).fit(series, y, eval_set=[(series, y)], verbose=False)
    assert_array_equal(model.predict(series), model.predict(X[:, :1]))
    with pytest.raises(ValueError, match="two-dimensional"):
        model.fit(X[:, 0], y)


def test_an_unfitted_estimator_says_so():
    for use in (lambda m: m.predict(X), lambda m: m.get_booster(), lambda m: m.save_model("x")):
        with pytest.raises(NotFittedError):
            use(xgb.XGBClassifier())


@pytest.mark.parametrize("name", ["model", "model.json"])
def test_a_file_keeps_the_parameters_and_the_kind(tmp_path, name):
    model = xgb.XGBClassifier(max_depth=2, n_estimators=3, eta=0.1, n_jobs=2).fit(X, labels)
    model.save_model(tmp_path / name)
    loaded = xgb.XGBClassifier(n_jobs=1)
    loaded.load_model(tmp_path / name)
    assert repr(loaded) == repr(model.set_params(n_jobs=1))
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X), rtol=1e-6)
    with pytest.raises(TypeError, match="XGBClassifier"):
        xgb.XGBRegressor().load_model(tmp_path / name)


def test_a_classifier_loads_a_boosters_file():
    params = {"objective": "multi:softmax", "num_class": 3, "seed": 5}
    booster = xgb.train(params, xgb.DMatrix(X, three_labels), 2)
    model = xgb.XGBClassifier()
    model.load_model(booster.save_raw())
    assert (model.n_classes_, model.random_state) == (3, 5)
    assert_array_equal(model.predict(X), booster.inplace_predict(X))


def test_more_rounds_keep_the_earlier_models_classes():
    names = np.array(list("abc"))[three_labels]
    first = xgb.XGBClassifier(n_estimators=2).fit(X, names)
    second = xgb.XGBClassifier(n_estimators=1).fit(
        X[names > "a"], names[names > "a"], xgb_model=first
    )
    assert second.classes_.tolist() == list("abc")
    assert_array_equal(second.predict_proba(X, iteration_range=(0, 2)), first.predict_proba(X))


class Subclass(xgb.XGBRegressor):
    def __init__(self, note="", **kwargs):
        super().__init__(**kwargs)
        self.note = note


def test_a_users_subclass_clones_fits_and_pickles():
    model = clone(Subclass(note="mine", n_estimators=10, eta=0.3)).fit(X, y)
    assert model.note == "mine"
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), predictions())


def test_a_forest_is_one_round_of_averaged_trees():
    forest = xgb.XGBRFRegressor(n_estimators=12).fit(X, y)
    assert (forest.get_booster().num_boosted_rounds(), forest.apply(X).shape[1]) == (1, 12)
    assert forest.score(X, y) > 0.8
    with pytest.raises(NotImplementedError, match="early_stopping_rounds"):
        xgb.XGBRFClassifier(early_stopping_rounds=1).fit(X, labels)


def test_a_rankers_queries_are_defined_by_id():
    features, relevance, qid = ranking()
    expected = xgb.XGBRanker(n_estimators=4).fit(features, relevance, group=[10] * 20)
    mixed = np.arange(200).reshape(20, 10).T.ravel()
    model = xgb.XGBRanker(n_estimators=4).fit(features[mixed], relevance[mixed], qid=qid[mixed])
    assert_allclose(model.predict(features), expected.predict(features))
    with pytest.raises(ValueError, match="qid"):
        xgb.XGBRanker().fit(features, relevance)


def test_a_ranker_scores_each_query_of_a_frame():
    pandas = pytest.importorskip("pandas")
    features, relevance, qid = ranking(size=20)
    frame, relevant = pandas.DataFrame(features).assign(qid=qid), relevance > 1
    model = xgb.XGBRanker(n_estimators=9, eval_metric=roc_auc_score, early_stopping_rounds=2)
    scores = model.fit(frame, relevant).predict(frame)
    by_query = [roc_auc_score(relevant[qid == q], scores[qid == q]) for q in range(20)]
    assert model.score(frame, relevant) == pytest.approx(np.mean(by_query))
    assert model.n_features_in_ == 3


def test_a_num_class_that_the_labels_contradict_is_reported():
    with pytest.warns(UserWarning, match="num_class=5 is not used"):
        model = xgb.XGBClassifier(n_estimators=1, num_class=5).fit(X, np.arange(len(X)) % 3)
    assert model.predict_proba(X).shape == (len(X), 3)
