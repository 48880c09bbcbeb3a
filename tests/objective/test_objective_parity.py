"""XGBoost, given hornbeam's start and derivatives, must grow the model that it grows by itself."""

import numpy as np
import pytest
from loss_cases import (
    CASES,
    METRIC_CASES,
    case_id,
    draw_case,
    draw_targets,
    measure,
    to_dmatrix,
)
from numpy.testing import assert_allclose
from pytest import approx

from hornbeam._objectives import make_loss

xgboost = pytest.importorskip("xgboost", minversion="3.4")

DEPARTURES = ("reg:pseudohubererror", "reg:squaredlogerror")
VARIANTS = [
    ("binary:logistic", {"scale_pos_weight": 3.0}),
    ("count:poisson", {"max_delta_step": 0.2}),
    ("rank:ndcg", {"ndcg_exp_gain": False, "lambdarank_num_pair_per_sample": 4}),
    ("rank:ndcg", {"lambdarank_unbiased": True, "lambdarank_bias_norm": 0.5}),
    ("rank:pairwise", {"lambdarank_normalization": False, "lambdarank_unbiased": True}),
]


@pytest.mark.parametrize(
    ("name", "params"),
    [case for case in CASES + VARIANTS if case[0] not in DEPARTURES],
    ids=case_id,
)
@pytest.mark.parametrize("weighted", [False, True])
def test_objectives_equal_xgboosts(name, params, weighted, rng):
    if weighted and name == "survival:cox":
        pytest.skip("XGBoost leaves the weights out of the risk sets")
    X = rng.normal(size=(300, 2))
    targets = draw_targets(name, params, rng, 300, weighted, signal=X[:, 0] / 2)
    loss = make_loss(name, params)
    objective = loss.bind(targets, 1)
    settings = {"objective": name, "max_depth": 2, "nthread": 1, **params}
    start = np.tile(objective.intercept(1), (300, 1))
    data, started = (
        to_dmatrix(xgboost, X, targets),
        to_dmatrix(xgboost, X, targets, base_margin=start),
    )

    def ours(margins, _):
        gradient, hessian = objective.derivatives(margins.reshape(300, -1).T, 0, 1)
        return gradient.T, hessian.T

    own = xgboost.train(settings, data, 4).predict(data, output_margin=True)
    guided = xgboost.train(settings, started, 4, obj=ours).predict(started, output_margin=True)

    assert_allclose(guided, own, atol=1e-4)


@pytest.mark.parametrize(("metric", "name", "params"), METRIC_CASES, ids=case_id)
def test_metrics_equal_xgboosts(metric, name, params, rng):
    if (metric, name) == ("auc", "rank:ndcg"):
        pytest.skip("XGBoost also counts the pairs of equal labels")
    weighted = metric not in ("cox-nloglik", "aucpr")
    loss, targets, margins = draw_case(name, params, rng, n=500, weighted=weighted)
    data = to_dmatrix(xgboost, np.zeros((500, 1)), targets, base_margin=margins.T)
    history = {}
    settings = {"objective": name, "eval_metric": metric, "eta": 0, "nthread": 1, **params}
    xgboost.train(settings, data, 1, evals=[(data, "a")], evals_result=history, verbose_eval=False)

    assert measure(metric, loss, targets, margins) == approx(history["a"][metric][0], rel=1e-5)
