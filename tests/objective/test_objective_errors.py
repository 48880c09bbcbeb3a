import numpy as np
import pytest
from loss_cases import CASES, case_id, draw_case
from numpy.testing import assert_allclose

from hornbeam._errors import XGBoostError
from hornbeam._inputs import read_queries
from hornbeam._objectives import Targets, make_loss, make_metric

ONES = np.ones(4)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("binary:logistic", 2),
        ("reg:logistic", -0.1),
        ("binary:hinge", -1),
        ("reg:squaredlogerror", -1),
        ("count:poisson", -1),
        ("reg:gamma", 0),
        ("reg:tweedie", -2),
        ("rank:ndcg", -1),
        ("rank:map", 2),
        ("survival:aft", 0),
        ("multi:softprob", 3),
        ("multi:softprob", 0.5),
    ],
)
def test_a_label_outside_the_domain_is_named(name, label):
    loss = make_loss(name, {"num_class": 3} if name.startswith("multi") else {})

    with pytest.raises(XGBoostError, match=rf"{name} needs labels .* label\[2\] is {label} "):
        loss.bind(Targets(4, np.array([1, 1, label, 1.0])), 1)


@pytest.mark.parametrize(
    ("name", "params", "fields", "message"),
    [
        ("reg:squarederorr", {}, {}, "Did you mean 'reg:squarederror'"),
        ("reg:squarederror", {}, {"labels": None}, "needs labels"),
        ("reg:squarederror", {}, {"weights": np.ones(3)}, "3 weights for 4 rows"),
        ("binary:logistic", {"scale_pos_weight": 0}, {}, "any weight"),
        ("binary:logistic", {"num_class": 2}, {}, "num_class is 2"),
        ("multi:softprob", {}, {}, "needs num_class"),
        ("reg:quantileerror", {}, {}, "needs quantile_alpha"),
        ("reg:expectileerror", {"expectile_alpha": [0.9, 0.1]}, {}, "ascending"),
        ("survival:cox", {}, {"labels": np.ones((4, 2))}, "one label a row"),
        ("survival:aft", {}, {"lower": ONES}, "needs both"),
        ("survival:aft", {}, {"lower": 2 * ONES, "upper": ONES}, r"label_upper_bound\[0\]"),
        ("survival:aft", {}, {"lower": -ONES, "upper": ONES}, r"label_lower_bound\[0\]"),
        (
            "rank:ndcg",
            {},
            {"weights": np.arange(4.0), "queries": read_queries(4, group=[2, 2])},
            "one weight for each query",
        ),
    ],
)
def test_an_objective_that_cannot_work_says_why(name, params, fields, message):
    with pytest.raises(XGBoostError, match=message):
        make_loss(name, params).bind(Targets(4, **{"labels": ONES, **fields}), 1)


@pytest.mark.parametrize(
    "name", ["aucc", "rmse@3", "auc-", "ndcg@0", "ndcg@1.5", "ndcg@", "error@x", "ams", ""]
)
def test_a_malformed_metric_is_refused(name):
    with pytest.raises(XGBoostError, match=f"metric '{name}'"):
        make_metric(name)


@pytest.mark.parametrize(
    ("metric", "name", "params", "message"),
    [
        ("logloss", "multi:softprob", {"num_class": 3}, "use mlogloss"),
        ("merror", "binary:logistic", {}, "Use error"),
        ("mlogloss", "multi:softprob", {"num_class": 1}, r"label\[0\] is 1"),
        ("rmse", "reg:quantileerror", {"quantile_alpha": [0.1, 0.9]}, "makes 2"),
        ("auc", "reg:quantileerror", {"quantile_alpha": [0.1, 0.9]}, "makes 2"),
        ("quantile", "reg:squarederror", {}, "needs quantile_alpha"),
    ],
)
def test_a_metric_that_does_not_suit_the_model_says_why(metric, name, params, message):
    with pytest.raises(XGBoostError, match=message):
        make_metric(metric).bind(make_loss(name, params), Targets(4, ONES), 1)


@pytest.mark.parametrize(("name", "score"), [("binary:logistic", 1.5), ("reg:gamma", -1)])
def test_a_base_score_outside_the_links_range_is_refused(name, score):
    with pytest.raises(XGBoostError, match="base_score must be"):
        make_loss(name).to_margin(score, 1)


@pytest.mark.parametrize(("name", "params"), CASES, ids=case_id)
def test_base_score_and_margin_convert_both_ways(name, params, rng):
    loss, targets, _ = draw_case(name, params, rng)
    margins = loss.bind(targets, 1).intercept(1)

    assert_allclose(loss.to_margin(loss.to_base_score(margins), len(margins)), margins, atol=1e-12)


@pytest.mark.parametrize("label", [0, 1])
def test_a_single_class_starts_from_a_finite_margin(label):
    loss = make_loss("binary:logistic")
    margins = loss.bind(Targets(4, label * ONES), 1).intercept(1)

    assert np.isfinite(margins).all()
    assert loss.to_base_score(margins) == label
