from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loss_cases import METRIC_CASES, case_id, draw_case, measure
from loss_formulas import metric_value, query_score
from pytest import approx
from scipy.stats import rankdata

from hornbeam._inputs import read_queries
from hornbeam._objectives import METRICS, Targets, make_loss, make_metric

RAW = make_loss("binary:logitraw")


def test_every_metric_has_a_case():
    assert {make_metric(case[0]).kind for case in METRIC_CASES} == set(METRICS)


@pytest.mark.parametrize(("metric", "name", "params"), METRIC_CASES, ids=case_id)
@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_equal_their_formulas(metric, name, params, weighted, rng):
    loss, targets, margins = draw_case(name, params, rng, n=523, weighted=weighted)
    if weighted and len(margins) == 1 and not metric.startswith("ams"):
        margins = margins.round(1) + 0.01  # ties

    expected = metric_value(metric, name, params, targets, margins)
    assert measure(metric, loss, targets, margins) == approx(expected, rel=1e-9)


@pytest.mark.parametrize("metric", ["logloss", "poisson-nloglik", "gamma-deviance", "rmsle"])
def test_metrics_read_predictions_from_any_link(metric, rng):
    targets, values = Targets(99, rng.uniform(0.1, 1, 99)), rng.uniform(0.1, 0.9, (1, 99))

    expected = metric_value(metric, "reg:squarederror", {}, targets, values)
    assert measure(metric, make_loss("reg:squarederror"), targets, values) == approx(expected)


SCORES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 9,
    "few values": lambda rng, n: rng.integers(-3, 3, n) * 1.0,
    "last bits": lambda rng, n: 1 + rng.integers(5000, size=n) * 2.0**-52,
    "one outlier": lambda rng, n: np.append(rng.normal(size=n - 2), [np.inf, -1e308]),
    "tiny": lambda rng, n: rng.integers(-99, 99, n) * 5e-324,
    "zeros": lambda rng, n: rng.choice([-0.0, 0.0], n),
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("n", [30, 3000, 90_000])
def test_auc_is_exact_for_any_distribution_of_scores(kind, n, rng):
    scores, y = SCORES[kind](rng, n), rng.random(n) < 0.4
    pairs = rankdata(scores)[y].sum() - y.sum() * (y.sum() + 1) / 2

    found = measure("auc", RAW, Targets(n, y * 1.0), scores, n_threads=2)

    assert found == approx(pairs / y.sum() / (~y).sum(), rel=1e-14)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-4, 4)), min_size=1, max_size=50))
def test_ranking_keeps_tied_rows_in_order(rows):
    for copies in (1, 5, 40):  # short and long queries are sorted differently
        y, steps = np.array(rows * copies, dtype=float).T
        scores = steps // 2 + steps % 2 * 1e-13  # some differ only beyond float32
        found = measure("ndcg", make_loss("rank:ndcg"), Targets(len(y), y), scores)
        assert found == approx(query_score("ndcg", {}, y, scores))


@pytest.mark.parametrize("metric", ["auc", "aucpr"])
def test_a_soft_label_is_part_positive_and_part_negative(metric, rng):
    y, scores = rng.random(50), rng.normal(size=50)
    split = Targets(100, np.repeat([1.0, 0.0], 50), weights=np.concatenate([y, 1 - y]))

    expected = measure(metric, RAW, split, np.tile(scores, 2))
    assert measure(metric, RAW, Targets(50, y), scores) == approx(expected)


@pytest.mark.parametrize("metric", ["auc", "aucpr", "logloss", "error"])
def test_several_labels_give_the_mean_of_their_metrics(metric, rng):
    y, margins = rng.integers(2, size=(60, 3)) * 1.0, rng.normal(size=(3, 60))

    apart = [measure(metric, RAW, Targets(60, y[:, k]), margins[k]) for k in range(3)]
    assert measure(metric, RAW, Targets(60, y), margins) == approx(np.mean(apart))


@pytest.mark.parametrize("metric", ["auc", "aucpr"])
def test_an_area_needs_both_labels_but_not_every_class(metric):
    targets = Targets(4, np.array([0, 0, 2, 2.0]))
    classes = make_loss("multi:softprob", {"num_class": 3})

    assert measure(metric, classes, targets, np.eye(3)[:, [0, 0, 2, 2]]) == 1
    assert np.isnan(measure(metric, RAW, Targets(4, np.ones(4)), np.arange(4.0)))


def test_tweedie_at_power_one_is_the_poisson_limit(rng):
    loss, targets, margins = draw_case("reg:tweedie", {"tweedie_variance_power": 1}, rng)

    expected = np.mean(np.exp(margins) - targets.labels * margins)
    assert measure(loss.default_metric, loss, targets, margins) == approx(expected)


def test_raw_logits_are_measured_as_probabilities(rng):
    loss, targets, margins = draw_case("binary:logistic", {}, rng)

    for metric in ("logloss", "error"):
        assert measure(metric, RAW, targets, margins) == measure(metric, loss, targets, margins)


@pytest.mark.parametrize("labels", [[40, 39, 0], [5000, 4999, 0], [0.5, 0.25, 0], [1e-30, 0, 0]])
def test_ndcg_takes_any_relevance(labels):
    loss, targets = make_loss("rank:ndcg"), Targets(3, np.array(labels, dtype=float))

    assert measure("ndcg", loss, targets, [3.0, 2, 1]) == approx(1)
    assert 0.4 < measure("ndcg", loss, targets, [1.0, 2, 3]) < 0.7


def test_queries_are_defined_by_id_and_not_by_position(rng):
    loss, targets, margins = draw_case("rank:ndcg", {}, rng, n=200, weighted=True)
    qid = np.arange(len(targets.weights)).repeat(np.diff(targets.queries.offsets))
    rows = rng.permutation(200)
    mixed = replace(targets, labels=targets.labels[rows], queries=read_queries(200, qid=qid[rows]))

    assert measure("ndcg", loss, mixed, margins[:, rows]) == measure("ndcg", loss, targets, margins)
