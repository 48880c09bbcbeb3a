"""AutoClassifier and AutoRegressor, as users call them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special
from sklearn import metrics
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb
from hornbeam import _progress
from hornbeam._auto import clock

pd = pytest.importorskip("pandas")


def shop(n_rows, seed):
    """A frame of every kind of column, and a signal that needs each but the noise."""
    rng, effects = np.random.default_rng(seed), np.random.default_rng(99).normal(size=100)
    store, hour = rng.integers(0, 100, n_rows), rng.integers(0, 24 * 700, n_rows)
    frame = pd.DataFrame(
        {
            "store": [f"s{code}" for code in store],
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(hour, "h"),
            "price": rng.uniform(1, 5, n_rows),
            "size": rng.uniform(1, 5, n_rows),
            "noise": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
        }
    )
    weekend = frame["when"].dt.day_of_week >= 5
    signal = (effects[store] + 2 * weekend + 2 * (frame["price"] > frame["size"])).to_numpy()
    return frame, signal + 0.3 * rng.normal(size=n_rows)


X, Y = shop(1500, 0)
X_NEW, Y_NEW = shop(1000, 1)
THREE = np.array(["low", "middle", "top"])[np.digitize(Y, [1, 2.5])]


def rmse(model, X, y):
    return metrics.root_mean_squared_error(y, model.predict(X))


@pytest.fixture(scope="module")
def regressor():
    return hb.AutoRegressor().fit(X, Y)


@pytest.fixture(scope="module")
def classifier():
    return hb.AutoClassifier().fit(X, THREE)


def test_a_raw_frame_is_learned_far_better_than_by_xgboosts_defaults(regressor):
    assert rmse(regressor, X_NEW, Y_NEW) < 0.7 * rmse(hb.XGBRegressor().fit(X, Y), X_NEW, Y_NEW)
    assert {"weekday(when)", "count(store)", "mean(store)"} <= {*regressor.derived_columns_}
    assert any("price" in name and "size" in name for name in regressor.derived_columns_)


def test_the_out_of_fold_score_is_that_of_the_out_of_fold_predictions(regressor, classifier):
    error = metrics.root_mean_squared_error(Y, regressor.oof_prediction_)
    assert regressor.oof_score_ == pytest.approx(error)
    assert error == pytest.approx(rmse(regressor, X_NEW, Y_NEW), 0.25)
    loss = metrics.log_loss(THREE, classifier.oof_prediction_)
    assert classifier.oof_score_ == pytest.approx(loss, 1e-5)


def test_classes_probabilities_and_margins_agree(classifier):
    shares = classifier.predict_proba(X_NEW)
    assert_allclose(shares, special.softmax(classifier.decision_function(X_NEW), axis=1), 1e-6)
    assert_array_equal(classifier.predict(X_NEW), classifier.classes_[shares.argmax(axis=1)])


def test_explanations_and_importances_are_of_the_users_columns(regressor):
    explanation = regressor.explain(X_NEW[:20])
    assert list(explanation.feature_names) == list(X)
    total = explanation.values.sum(axis=1) + explanation.base_values
    assert_allclose(total, regressor.predict(X_NEW[:20]), atol=1e-5)
    assert regressor.feature_importances_.sum() == pytest.approx(1)
    assert list(X)[regressor.feature_importances_.argmin()] == "noise"


def test_a_saved_or_pickled_model_predicts_the_same(classifier, tmp_path):
    classifier.save_model(tmp_path / "model.hbm")
    for copy in (hb.load(tmp_path / "model.hbm"), pickle.loads(pickle.dumps(classifier))):
        assert_array_equal(copy.predict_proba(X_NEW), classifier.predict_proba(X_NEW))
        assert_array_equal(copy.oof_prediction_, classifier.oof_prediction_)
        assert copy.booster_params_ == classifier.booster_params_
        assert copy.derived_columns_ == classifier.derived_columns_


def test_xgboost_refuses_derived_columns_and_agrees_without_them(regressor, tmp_path):
    xgboost = pytest.importorskip("xgboost")
    regressor.save_model(tmp_path / "model.json")
    with pytest.raises(xgboost.core.XGBoostError, match="hornbeam"):
        xgboost.Booster(model_file=tmp_path / "model.json")
    assert_array_equal(hb.load(tmp_path / "model.json").predict(X_NEW), regressor.predict(X_NEW))
    numbers = X[["price", "size", "noise"]].astype(np.float32)
    plain = hb.AutoRegressor(derive_columns=False).fit(numbers, Y)
    assert plain.derived_columns_ == []
    plain.save_model(tmp_path / "model.json")
    theirs = xgboost.Booster(model_file=tmp_path / "model.json").inplace_predict(numbers)
    assert_allclose(theirs, plain.predict(numbers), atol=1e-4)


def test_the_model_is_the_same_on_one_thread_and_another_with_another_seed(regressor):
    expected = regressor.predict(X_NEW)
    assert_array_equal(hb.AutoRegressor(n_jobs=1).fit(X, Y).predict(X_NEW), expected)
    assert (hb.AutoRegressor(random_state=1).fit(X, Y).predict(X_NEW) != expected).any()


def test_a_rows_prediction_does_not_depend_on_its_batch(regressor):
    rows = X_NEW[:3].assign(store=["s1", "never seen", None])
    alone = [regressor.predict(rows[i : i + 1])[0] for i in range(3)]
    assert_array_equal(alone, regressor.predict(rows))
    assert np.isfinite(alone).all()


@pytest.mark.parametrize("spell", [str, int], ids=["text", "number"])
def test_an_id_column_does_no_harm(regressor, rng, spell):
    ids = [spell(number) for number in rng.permutation(2500)]
    model = hb.AutoRegressor().fit(X.assign(id=ids[:1500]), Y)
    assert model.feature_importances_[-1] == 0
    error = rmse(model, X_NEW.assign(id=ids[1500:]), Y_NEW)
    assert error < 1.03 * rmse(regressor, X_NEW, Y_NEW)


def test_target_statistics_of_noise_leak_nothing(rng):
    frame = pd.DataFrame(rng.integers(0, 500, (3000, 3))).astype("category")
    y = rng.integers(0, 2, 3000)
    model = hb.AutoClassifier().fit(frame[:1500], y[:1500])
    for loss in (model.oof_score_, metrics.log_loss(y[1500:], model.predict_proba(frame[1500:]))):
        assert loss == pytest.approx(np.log(2), 0.01)


def test_a_pair_of_categories_that_says_nothing_apart_is_found(rng):
    codes, effects = rng.integers(0, 20, (5000, 3)), rng.normal(size=(20, 20))
    frame = pd.DataFrame(codes, columns=list("abc")).astype("category")
    y = effects[codes[:, 0], codes[:, 1]]
    model = hb.AutoRegressor().fit(frame[:4000], y[:4000] + 0.3 * rng.normal(size=4000))
    assert "mean(a, b)" in model.derived_columns_
    assert rmse(model, frame[4000:], y[4000:]) < 0.3


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_groups_keep_a_memorised_target_from_scoring_well(rng, cv):
    groups = np.repeat(np.arange(60), 20)
    frame = pd.DataFrame({"who": groups.astype(str), "x": rng.normal(size=60)[groups]})
    y = rng.normal(size=60)[groups]
    assert hb.AutoRegressor(cv=cv).fit(frame, y, groups=groups).oof_score_ > 0.9 * y.std()


def test_in_time_order_no_prediction_depends_on_a_later_target():
    def out_of_fold(y):
        model = hb.AutoRegressor(cv=TimeSeriesSplit(3), eval_metric=constant).fit(X[:400], y)
        return model.oof_prediction_, model.booster_params_

    def constant(y_true, y_predicted):
        constant.calls += 1
        return float(constant.calls)  # the first round is the best, whatever the targets

    constant.calls = 0
    y = Y[:400]
    (first, _), (second, _) = out_of_fold(y), out_of_fold(np.r_[y[:300], y[:299:-1]])
    assert np.isnan(first[:100]).all()
    assert_allclose(first[100:], second[100:], rtol=1e-6)


def test_weights_set_the_mean_and_rows_without_any_are_absent(rng):
    x, y = rng.normal(size=(300, 2)), np.arange(300) % 3.0
    weights = np.array([1, 4, 0])[y.astype(int)]
    model = hb.AutoRegressor().fit(x, y, sample_weight=weights)
    assert model.predict(x).mean() == pytest.approx(0.8, abs=0.03)
    assert_array_equal(np.isnan(model.oof_prediction_), weights == 0)
    without = hb.AutoRegressor().fit(x[y < 2], y[y < 2], sample_weight=weights[y < 2])
    assert_array_equal(without.predict(x), model.predict(x))


@pytest.mark.parametrize("metric", ["auc", metrics.roc_auc_score])
def test_eval_metric_is_reported_and_maximised(metric):
    model = hb.AutoClassifier(eval_metric=metric).fit(X[:500], Y[:500] > 1.5)
    expected = metrics.roc_auc_score(Y[:500] > 1.5, model.oof_prediction_[:, 1])
    assert model.oof_score_ == pytest.approx(expected)
    assert expected > 0.85


def test_thirty_rows_and_a_class_of_two(rng):
    y = np.repeat(["a", "b", "c"], [14, 14, 2])
    x = np.c_[np.repeat([0, 5, 10], [14, 14, 2]) + rng.random(30), rng.random(30)]
    assert_array_equal(hb.AutoClassifier().fit(x, y).predict(x), y)
    assert hb.AutoRegressor().fit(x, x[:, 0]).score(x, x[:, 0]) > 0.95


@pytest.mark.parametrize("n_columns", [5, 150])
def test_a_sparse_table_is_learned(n_columns):
    x = sparse.random(400, n_columns, density=0.3, format="csr", random_state=0)
    y = x[:, 0].toarray().ravel() > 0
    assert hb.AutoClassifier().fit(x[:300], y[:300]).score(x[300:], y[300:]) > 0.95


@pytest.mark.parametrize("limit", [1e-9, 60, 200])
def test_a_time_limit_ends_the_fit_with_a_model(monkeypatch, limit):
    ticks = iter(range(10**6))
    monkeypatch.setattr(clock, "monotonic", lambda: next(ticks))
    model = hb.AutoRegressor(time_limit=limit).fit(X, Y)
    assert next(ticks) < limit + 20
    assert rmse(model, X_NEW, Y_NEW) < Y_NEW.std()


@pytest.mark.parametrize("verbosity", [0, 1])
def test_a_watched_fit_shows_its_score_unless_it_is_silenced(monkeypatch, capsys, verbosity):
    monkeypatch.setattr(_progress, "_has_audience", lambda: True)
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    hb.AutoRegressor(verbosity=verbosity).fit(X[:100], Y[:100])
    assert ("rmse: " in capsys.readouterr().err) == bool(verbosity)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"time_limit": 0}, "time_limit"),
        ({"cv": 1}, "at least 2"),
        ({"cv": "five"}, "cv must be a number of folds"),
        ({"cv": [([0, 1], [1, 2])]}, "both trains and validates on row 1"),
        ({"cv": [([0], [100])]}, "pair of lists of rows"),
        ({"eval_metric": "nothing"}, "nothing"),
        ({"eval_metric": ["rmse"]}, "one name or one function"),
        ({"derive_columns": "maybe"}, "derive_columns"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hb.AutoRegressor(**params).fit(X[:50], Y[:50])


def _differences(estimator):
    reason = "folds are drawn by row, so a weight equals copies only on average"
    kinds = ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@parametrize_with_checks(
    [hb.AutoClassifier(cv=2), hb.AutoRegressor(cv=2)], expected_failed_checks=_differences
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
