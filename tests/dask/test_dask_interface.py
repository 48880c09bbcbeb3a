"""The estimators, prediction, and what is refused."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from cluster_tools import N_ROWS, SAMPLING, assert_same_model, draw_table, spread
from distributed import get_client
from numpy.testing import assert_array_equal
from sklearn.base import clone

import hornbeam as xgb
import hornbeam.dask as dxgb

X, SIGNAL = draw_table()
FRAME = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(N_ROWS) // 2)
GRADES = np.digitize(SIGNAL, [-1, 1])
WORDS = np.array(["low", "mid", "high"], object)[GRADES]
WORDS[-50:] = "rare"  # in the last partition only
SETTINGS = {"n_estimators": 4, "subsample": 0.7, "max_depth": 3, "random_state": 1}


@pytest.fixture(autouse=True)
def _current(client):
    with client.as_current():
        yield


@pytest.mark.parametrize(
    ("name", "y"),
    [
        ("XGBRegressor", SIGNAL),
        ("XGBClassifier", WORDS),
        ("XGBClassifier", X[:, [0, 3]] > 0),
        ("XGBRFRegressor", SIGNAL),
        ("XGBRFClassifier", SIGNAL > 0),
    ],
    ids=["regressor", "classifier", "several labels", "forest", "forest classifier"],
)
def test_an_estimator_fits_and_predicts_as_on_one_machine(client, workers, name, y, tmp_path):
    there = spread(client, X, workers[:2]), spread(client, y, workers[:2])
    expected = getattr(xgb, name)(**SETTINGS).fit(X, y, eval_set=[(X, y)], verbose=False)

    model = clone(getattr(dxgb, f"Dask{name}")(**SETTINGS))
    model.client = client
    model.fit(*there, eval_set=[there], verbose=False)

    assert_same_model(model.get_booster(), expected.get_booster())
    assert model.evals_result() == expected.evals_result()
    for method in {"predict", "predict_proba", "apply"} & set(dir(expected)):
        lazy = getattr(model, method)(there[0])
        assert len(lazy) == N_ROWS
        assert_array_equal(lazy.compute(), getattr(expected, method)(X))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected.predict(X))
    model.save_model(tmp_path / "model")
    assert type(xgb.load(tmp_path / "model")) is type(expected)


def test_a_ranker_takes_text_ids_from_a_frame(client):
    frame = FRAME.reset_index(drop=True).assign(qid=[f"q{row % 90}" for row in range(N_ROWS)])
    there = dd.from_pandas(frame, 3), dd.from_pandas(pd.Series(GRADES), 3)
    expected = xgb.XGBRanker(**SETTINGS).fit(frame, GRADES)

    model = dxgb.DaskXGBRanker(**SETTINGS).fit(*there)

    assert_same_model(model.get_booster(), expected.get_booster())
    assert model.score(*there) == expected.score(frame, GRADES)


def test_arrays_may_be_chunked_in_any_way(client):
    model = dxgb.DaskXGBRegressor(**SETTINGS)
    model.fit(da.from_array(X, (1100, 4)), da.from_array(SIGNAL, 700), feature_weights=range(6))

    expected = xgb.XGBRegressor(**SETTINGS).fit(X, SIGNAL, feature_weights=range(6))
    assert_same_model(model.get_booster(), expected.get_booster())
    assert model.score(da.from_array(X, 1000), da.from_array(SIGNAL)) == expected.score(X, SIGNAL)


@pytest.fixture(scope="module")
def booster():
    return xgb.train({"objective": "multi:softprob", "num_class": 3}, xgb.DMatrix(FRAME, GRADES), 3)


@pytest.mark.parametrize(
    "how", [{}, {"pred_leaf": True}, {"pred_contribs": True}, {"iteration_range": (1, 2)}], ids=str
)
def test_predictions_of_each_kind(client, workers, booster, how):
    expected = booster.predict(xgb.DMatrix(FRAME), **how)
    frame = spread(client, FRAME[list("fedcba")], workers[:2])

    for data in (frame, dxgb.DaskDMatrix(client, frame)):
        assert_array_equal(dxgb.predict(client, booster, data, **how).compute(), expected)


def test_predictions_for_a_frame_keep_its_index(client):
    booster = xgb.train({}, xgb.DMatrix(FRAME, SIGNAL), 3)
    frame = dd.from_pandas(FRAME, 3)
    margins = frame["a"].to_dask_array()

    found = frame.assign(p=dxgb.inplace_predict(client, booster, frame, base_margin=margins))

    expected = booster.inplace_predict(FRAME, base_margin=FRAME["a"])
    pd.testing.assert_frame_equal(found.compute(), FRAME.assign(p=expected))


def test_callbacks_run_once_and_in_the_caller(client, workers, capsys):
    class Watcher(xgb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            seen.append(model.inplace_predict(X[:5]))
            return epoch == 2

    seen = []
    data = dxgb.DaskDMatrix(client, spread(client, X, workers), spread(client, SIGNAL, workers))

    trained = dxgb.train(client, SAMPLING, data, 9, evals=[(data, "own")], callbacks=[Watcher()])

    expected = [trained["booster"][: n + 1].inplace_predict(X[:5]) for n in range(3)]
    assert_array_equal(seen, expected)
    assert capsys.readouterr().out.count("own-rmse") == 2


def test_a_task_can_train_on_its_own_worker(client, workers):
    def fit():
        rows = [spread(get_client(), values, workers[:1], [0, N_ROWS]) for values in (X, SIGNAL)]
        return dxgb.DaskXGBRegressor(**SETTINGS).fit(*rows).predict(X)

    found = client.submit(fit, workers=[workers[0]]).result(timeout=60)

    assert_array_equal(found, xgb.XGBRegressor(**SETTINGS).fit(X, SIGNAL).predict(X))


def test_input_that_is_refused(client):
    rows, labels = da.from_array(X, 1000), da.from_array(SIGNAL, 1000)
    frame, series = dd.from_pandas(pd.DataFrame(X), 3), dd.from_pandas(pd.Series(SIGNAL), 3)
    data = dxgb.DaskDMatrix(client, rows, labels)
    fit = dxgb.DaskXGBRegressor().fit
    for call, kind, message in [
        (lambda: fit(X, labels), TypeError, "must be a Dask array"),
        (lambda: fit(rows, labels[1:]), ValueError, "label has 2,999 rows"),
        (lambda: fit(frame, series.repartition(npartitions=2)), ValueError, "label has 2, but"),
        (lambda: fit(frame, series[series > 0]), ValueError, "its data has 1,000"),
        (lambda: fit(rows[:0], labels[:0]), ValueError, "0 rows"),
        (lambda: fit(rows, labels, sample_weight=0 * abs(labels)), ValueError, "weight of zero"),
        (
            lambda: dxgb.DaskXGBRegressor(early_stopping_rounds=1).fit(rows, labels),
            ValueError,
            "eval_set",
        ),
        (lambda: dxgb.DaskDMatrix(client, rows, group=[1]), NotImplementedError, "qid"),
        (lambda: dxgb.train(client, {}, xgb.DMatrix(X)), TypeError, "DaskDMatrix"),
        (
            lambda: dxgb.train(client, {"objective": "survival:cox"}, data),
            ValueError,
            "several workers",
        ),
        (lambda: dxgb.train(client, {"tree_method": "exact"}, data), ValueError, "distributed"),
        (lambda: data.set_label(SIGNAL), ValueError, "only when it is made"),
        (lambda: xgb.cv({}, data), ValueError, "stay on the cluster"),
    ]:
        with pytest.raises(kind, match=message):
            call()
