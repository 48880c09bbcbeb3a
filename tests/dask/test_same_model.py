"""The model and the scores of one process, from any workers and partitions."""

import numpy as np
import pandas as pd
import pytest
from cluster_tools import EDGES, N_ROWS, SAMPLING, assert_same_model, draw_table, spread
from scipy import sparse
from sklearn.metrics import f1_score, roc_auc_score

import hornbeam as xgb
import hornbeam.dask as dxgb

X, SIGNAL = draw_table()
BINARY = (SIGNAL > 0) * 1.0
CLASSES = np.digitize(SIGNAL, [-1, 1])
ROW = np.arange(N_ROWS)


def check(client, places, params, training, validation=None, **options):
    """`places` has the workers for the training rows and those for the validation rows."""
    sets = [(training, places[0], "train"), (validation, places[1], "valid")]
    sets = sets[: 1 if validation is None else 2]
    options |= {"num_boost_round": options.get("num_boost_round", 4), "verbose_eval": False}
    here = [(xgb.DMatrix(**fields), name) for fields, _, name in sets]
    there = [
        (dxgb.DaskDMatrix(client, **{k: spread(client, v, on) for k, v in fields.items()}), name)
        for fields, on, name in sets
    ]
    history = {}
    expected = xgb.train(params, here[0][0], evals=here, evals_result=history, **options)

    found = dxgb.train(client, params, there[0][0], evals=there, **options)

    assert " yes=" in expected.get_dump()[-1]
    assert_same_model(found["booster"], expected)
    assert found["history"] == history
    return found


@pytest.mark.parametrize("n_workers", [1, 2, 3, 4])
def test_any_number_of_workers(client, workers, n_workers):
    metrics = ["logloss", "aucpr", "ams@0.2", "auc"]
    params = SAMPLING | {"objective": "binary:logistic", "eval_metric": metrics}

    found = check(client, [workers[:n_workers]] * 2, params, {"data": X, "label": BINARY})

    area = roc_auc_score(BINARY, found["booster"].inplace_predict(X))
    assert found["history"]["train"]["auc"][-1] == pytest.approx(area, rel=1e-12)


WEIGHTS = np.random.default_rng(1).uniform(0, 0.5, N_ROWS)
TIMES = np.exp(SIGNAL / 2)
CASES = {
    "fractional weights": ({}, {"label": SIGNAL, "weight": WEIGHTS}),
    "whole weights": ({}, {"label": SIGNAL, "weight": ROW % 4.0}),
    "base margin": ({}, {"label": SIGNAL, "base_margin": X[:, 0]}),
    "classes": ({"num_class": 3, "objective": "multi:softprob"}, {"label": CLASSES}),
    "vector leaves": ({"multi_strategy": "multi_output_tree"}, {"label": X[:, [0, 3]] ** 2}),
    "absolute error": ({"objective": "reg:absoluteerror"}, {"label": SIGNAL}),
    "quantiles": (
        {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]},
        {"label": SIGNAL, "weight": WEIGHTS},
    ),
    "survival": (
        {"objective": "survival:aft"},
        {"label_lower_bound": TIMES, "label_upper_bound": np.where(ROW % 3, TIMES, np.inf)},
    ),
    "by gradient": ({"sampling_method": "gradient_based"}, {"label": SIGNAL}),
    "approx": ({"tree_method": "approx", "objective": "count:poisson"}, {"label": CLASSES}),
    "best first": (
        {"grow_policy": "lossguide", "max_leaves": 9, "monotone_constraints": {"2": 1}},
        {"label": SIGNAL, "data": pd.DataFrame(X)},
    ),
    "dart": ({"rate_drop": 0.5, "num_parallel_tree": 2}, {"label": SIGNAL}),
    "sparse": ({}, {"label": SIGNAL, "data": sparse.csr_matrix(np.where(abs(X) > 1.5, X, 0))}),
    "ranking": ({"objective": "rank:ndcg"}, {"label": CLASSES, "qid": ROW // 17}),
    "ranking, ids in no order": (
        {"objective": "rank:pairwise", "lambdarank_pair_method": "mean"},
        {"label": CLASSES, "qid": ROW * 7 % 101, "weight": 1.0 + ROW * 7 % 101 % 3},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_worker_with_only_training_rows_and_one_with_none(client, workers, case):
    params, fields = CASES[case]
    fields = {"data": X} | fields

    check(client, [workers[:2], workers[1:3]], SAMPLING | params, fields, fields)


def test_a_worker_whose_rows_all_weigh_nothing(client, workers):
    """Its rows alone have missing values in the first column, and they still count as seen."""
    weights = np.repeat(np.arange(len(EDGES) - 1) % 2, np.diff(EDGES)) * 1.0
    data = X.copy()
    data[weights == 0, 0] = np.nan
    params = SAMPLING | {"objective": "binary:logistic"}

    check(client, [workers[:2]] * 2, params, {"data": data, "label": BINARY, "weight": weights})


@pytest.mark.parametrize("share", [1, 0.5])
def test_workers_that_store_their_columns_differently(client, workers, share):
    """Each of the last columns is sparse on one worker, and dense or bundled on the other."""
    on_first = np.repeat(np.arange(len(EDGES) - 1) % 2, np.diff(EDGES))[:, None] == [0, 1] * 4
    flags = np.random.default_rng(2).random((N_ROWS, 8)) < np.where(on_first, 0.5, 0.02)
    fields = {"data": sparse.csr_matrix(np.c_[X, flags]), "label": SIGNAL + flags @ np.arange(8)}

    check(client, [workers[:2]] * 2, {"colsample_bytree": share}, fields)


def test_categories_and_times_that_one_worker_alone_has(client, workers):
    city = np.where(ROW < 100, "Oslo", np.array(["Rome", "Lima", None], object)[ROW % 3])
    frame = pd.DataFrame({"x": X[:, 0], "city": city, "kind": pd.Categorical(ROW // 400)})
    frame["late"] = np.where(ROW > 2800, X[:, 1], np.nan)
    frame["time"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(ROW**2, unit="s")
    label = pd.Series(SIGNAL + 5 * (city == "Oslo") + ROW // 400 % 2)

    found = check(client, [workers] * 2, SAMPLING, {"data": frame, "label": label})

    assert "city" in found["booster"].get_score()


def test_custom_functions_early_stopping_and_callbacks(client, workers):
    def logistic(margins, data):
        chances = 1 / (1 + np.exp(-margins))
        return chances - data.get_label(), chances * (1 - chances)

    def misses(margins, data):
        return "misses", 1 - f1_score(data.get_label(), margins > 0)  # no mean of parts gives this

    other, signal = draw_table(seed=1)
    found = check(
        client,
        [workers[:2], workers[1:3]],
        SAMPLING | {"base_score": 0},
        {"data": X, "label": BINARY},
        {"data": other, "label": (signal > 0) * 1.0},
        num_boost_round=50,
        obj=logistic,
        custom_metric=misses,
        early_stopping_rounds=2,
        callbacks=[xgb.callback.LearningRateScheduler(lambda epoch: 1 + epoch / 10)],
    )

    assert found["booster"].best_iteration + 3 == found["booster"].num_boosted_rounds() < 50


def test_training_goes_on_from_a_model(client, workers):
    fields = {"data": X, "label": SIGNAL}
    earlier = xgb.train(SAMPLING, xgb.DMatrix(**fields), 3)

    check(client, [workers[:2], workers[1:3]], SAMPLING, fields, fields, xgb_model=earlier)


def test_a_quantile_matrix_takes_the_bins_of_its_reference(client, workers):
    def on_cluster(data, on, **options):
        label = spread(client, SIGNAL, on)
        return dxgb.DaskQuantileDMatrix(client, spread(client, data, on), label, **options)

    reference = xgb.QuantileDMatrix(X / 2, SIGNAL, max_bin=7)
    expected = xgb.train({}, xgb.QuantileDMatrix(X, SIGNAL, ref=reference), 3)
    data = on_cluster(X, workers[:2], ref=on_cluster(X / 2, workers[1:3], max_bin=7))

    assert_same_model(dxgb.train(client, {}, data, 3)["booster"], expected)
    with pytest.raises(ValueError, match="Inconsistent `max_bin`"):
        dxgb.train(client, {"max_bin": 9}, data)
