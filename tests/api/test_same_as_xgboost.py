"""Programs in the style of XGBoost's tutorials, run under both imports.

Columns have few values, so both libraries see the same bins, and trees are shallow, so that no
gains tie. What is left is XGBoost's float32 rounding.
"""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GridSearchCV

import hornbeam

peer = pytest.importorskip("xgboost", minversion="3.1")
pandas = pytest.importorskip("pandas")

rng = np.random.default_rng(0)
X = rng.integers(0, 8, size=(1500, 5)).astype(np.float32)
y = (np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 16 + rng.normal(size=1500)).astype(np.float32)
weights = rng.integers(1, 4, size=1500)
classes = np.digitize(y, [0, 1.5])
TRAIN, TEST = slice(1000), slice(1000, None)
SHALLOW = {"max_depth": 2}


def matrices(xgb, labels):
    return [xgb.DMatrix(X[rows], label=labels[rows]) for rows in (TRAIN, TEST)]


def basic_walkthrough(xgb):
    dtrain, dtest = matrices(xgb, y > 1)
    params = {"objective": "binary:logistic", "eval_metric": ["auc", "error", "logloss"], **SHALLOW}
    log = {}
    booster = xgb.train(params, dtrain, 8, evals=[(dtest, "eval")], evals_result=log)
    reloaded = xgb.Booster(model_file=booster.save_raw("json"))
    gains = booster.get_score(importance_type="total_gain")
    return [reloaded.predict(dtest), *log["eval"].values(), np.log(list(gains.values()))]


def first_trees_and_slices(xgb):
    dtrain, dtest = matrices(xgb, classes)
    booster = xgb.train({"objective": "multi:softprob", "num_class": 3, **SHALLOW}, dtrain, 6)
    return [booster.predict(dtest, iteration_range=(0, 2)), booster[2:6:2].predict(dtest)]


def boosting_from_a_prediction(xgb):
    dtrain, dtest = matrices(xgb, y)
    first = xgb.train({"alpha": 20, **SHALLOW}, dtrain, 2)
    continued = xgb.train(SHALLOW, dtrain, 2, xgb_model=first).predict(dtest)
    for data in (dtrain, dtest):
        data.set_base_margin(first.predict(data, output_margin=True))
    return [continued, xgb.train(SHALLOW, dtrain, 3).predict(dtest)]


def cross_validation(xgb):
    def balance(dtrain, dtest, params):
        params["scale_pos_weight"] = 1 / dtrain.get_label().mean() - 1
        return dtrain, dtest, params

    data, params = xgb.DMatrix(X, y > 1), {"objective": "binary:logistic", **SHALLOW}
    plain = xgb.cv(params, data, 5, nfold=4, metrics={"auc"}, seed=3, verbose_eval=2)
    balanced = xgb.cv(params, data, 5, stratified=True, fpreproc=balance)
    assert list(plain) == ["train-auc-mean", "train-auc-std", "test-auc-mean", "test-auc-std"]
    return [plain, balanced]


def custom_objective_and_metric(xgb):
    def logistic(margins, data):
        p = expit(margins)
        return p - data.get_label(), p * (1 - p)

    def brier(margins, data):
        return "brier", float(np.mean((expit(margins) - data.get_label()) ** 2))

    (dtrain, dtest), log = matrices(xgb, y > 1), {}
    params = {"disable_default_eval_metric": 1, **SHALLOW}
    booster = xgb.train(
        params, dtrain, 5, obj=logistic, custom_metric=brier, evals=[(dtest, "t")], evals_result=log
    )
    return [booster.predict(dtest), *log["t"].values()]


def custom_softmax(xgb):
    def objective(labels, margins):
        p = softmax(margins, axis=1)
        return p - np.eye(3)[labels.astype(int)], 2 * p * (1 - p)

    model = xgb.XGBClassifier(objective=objective, n_estimators=4, **SHALLOW).fit(X, classes)
    return [model.predict_proba(X)]


def callbacks_and_early_stopping(xgb):
    callbacks = [
        xgb.callback.LearningRateScheduler(lambda epoch: 0.9**epoch),
        xgb.callback.EarlyStopping(rounds=2, min_delta=0.005, save_best=True),
    ]
    model = xgb.XGBRegressor(callbacks=callbacks, eval_metric=mean_absolute_error, **SHALLOW)
    model.fit(X[TRAIN], y[TRAIN], eval_set=[(X[TEST], y[TEST])], verbose=3)
    log = model.evals_result()["validation_0"]
    return [model.best_iteration, model.best_score, model.predict(X), *log.values()]


def weights_and_regularisation(xgb):
    frame = pandas.DataFrame(X, columns=list("abcde")).mask(X == 3)
    model = xgb.XGBRegressor(
        n_estimators=6, gamma=8, reg_lambda=9, max_delta_step=0.7, max_depth=3
    ).set_params(min_child_weight=60, monotone_constraints={"b": 1})
    model.fit(frame, y, sample_weight=weights)
    contributions = model.get_booster().predict(xgb.DMatrix(frame), pred_contribs=True)
    return [model.predict(frame), model.feature_importances_, model.intercept_, contributions]


def grid_search(xgb):
    grid = {"max_depth": [1, 2], "n_estimators": [2, 6]}
    search = GridSearchCV(xgb.XGBClassifier(), grid, cv=2, scoring="neg_log_loss").fit(X, classes)
    return [search.cv_results_["mean_test_score"]]


def counts_with_exposure(xgb):
    counts, exposure = np.floor(np.abs(y) * weights), np.log(weights)
    model = xgb.XGBRegressor(objective="count:poisson", n_estimators=5, **SHALLOW)
    return [model.fit(X, counts, base_margin=exposure).predict(X, base_margin=exposure)]


def several_targets(xgb):
    targets = np.column_stack([y, X[:, 3] - y])
    models = [
        xgb.XGBRegressor(n_estimators=4, multi_strategy=strategy, **SHALLOW).fit(X, targets)
        for strategy in ("one_output_per_tree", "multi_output_tree")
    ]
    return [model.predict(X) for model in models]


def survival_times(xgb):
    data, log = xgb.DMatrix(X), {}
    data.set_float_info("label_lower_bound", np.exp(y / 3))
    data.set_float_info("label_upper_bound", np.where(weights == 1, np.inf, np.exp(y / 3)))
    params = {"objective": "survival:aft", "eval_metric": "aft-nloglik", **SHALLOW}
    booster = xgb.train(params, data, 5, evals=[(data, "train")], evals_result=log)
    return [booster.predict(data), log["train"]["aft-nloglik"]]


def learning_to_rank(xgb):
    qid = np.arange(1500) // 15
    model = xgb.XGBRanker(n_estimators=3, eval_metric="ndcg@5", **SHALLOW)
    model.fit(X, classes, qid=qid, eval_set=[(X, classes)], eval_qid=[qid], verbose=True)
    return [model.predict(X), model.evals_result()["validation_0"]["ndcg@5"]]


def a_loop_by_hand(xgb):
    dtrain, dtest = matrices(xgb, y)
    booster = xgb.Booster({"tree_method": "exact", **SHALLOW}, [dtrain, dtest])
    scores = []
    for epoch in range(4):
        booster.update(dtrain, epoch)
        scores.append(float(booster.eval(dtest, "test", epoch).split(":")[1]))
    roots = [json.loads(tree)["split_condition"] for tree in booster.get_dump(dump_format="json")]
    return [scores, roots]


@pytest.mark.parametrize(
    "program",
    [
        basic_walkthrough,
        first_trees_and_slices,
        boosting_from_a_prediction,
        cross_validation,
        custom_objective_and_metric,
        custom_softmax,
        callbacks_and_early_stopping,
        weights_and_regularisation,
        grid_search,
        counts_with_exposure,
        several_targets,
        survival_times,
        learning_to_rank,
        a_loop_by_hand,
    ],
)
def test_a_program_gives_the_same_results_and_log(program, capsys):
    def run(library):
        with library.config_context(nthread=1):
            results = program(library)
        lines = capsys.readouterr().out.splitlines()
        return results, [line.translate(dict.fromkeys(b"0123456789", "0")) for line in lines]

    (ours, our_log), (theirs, their_log) = run(hornbeam), run(peer)
    assert our_log == their_log
    for mine, other in zip(ours, theirs, strict=True):
        assert np.shape(mine) == np.shape(other)
        assert_allclose(mine, other, atol=1e-4, rtol=1e-4)
