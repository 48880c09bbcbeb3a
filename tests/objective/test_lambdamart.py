import itertools

import numpy as np
import pytest
from loss_cases import derivatives, draw_case
from loss_formulas import query_score
from numpy.testing import assert_allclose
from scipy.special import expit

from hornbeam._inputs import read_queries
from hornbeam._objectives import Targets, make_loss


def swap_cost(name, y, scores, a, b, top):
    """The change in the metric of the whole list when rows a and b swap ranks."""
    if name == "rank:pairwise":
        return 1
    before = -np.argsort(np.argsort(-scores, kind="stable")) * 1.0
    after = before.copy()
    after[[a, b]] = before[[b, a]]
    change = abs(query_score(name[5:], {}, y, after) - query_score(name[5:], {}, y, before))
    best_gains = (2 ** np.sort(y)[::-1] - 1) / np.log2(np.arange(len(y)) + 2)
    return change * (best_gains.sum() / best_gains[:top].sum() if name == "rank:ndcg" else 1)


def all_pairs(name, y, scores, top, normalize):
    gradient, hessian = np.zeros((2, len(y)))
    total = 0
    order = np.argsort(-scores, kind="stable")
    for (rank, a), (_, b) in itertools.combinations(enumerate(order), 2):
        if rank >= top or y[a] == y[b]:
            continue
        a, b = (a, b) if y[a] > y[b] else (b, a)
        cost, chance = swap_cost(name, y, scores, a, b, top), expit(scores[a] - scores[b])
        if normalize and np.ptp(scores):
            cost /= abs(scores[a] - scores[b]) + 0.01
        gradient[[a, b]] += np.array([-1, 1]) * (1 - chance) * cost
        hessian[[a, b]] += 2 * chance * (1 - chance) * cost
        total += 2 * (1 - chance) * cost
    return np.array([gradient, hessian]) * (np.log2(1 + total) / total if normalize else 1)


@pytest.mark.parametrize("name", ["rank:pairwise", "rank:ndcg", "rank:map"])
@pytest.mark.parametrize(
    ("top", "normalize", "spread"), [(32, 1, 1), (5, 0, 1), (19, 1, 0), (7, 1, 30)]
)
def test_pairs_are_weighted_by_the_change_in_the_metric(name, top, normalize, spread, rng):
    params = {
        "lambdarank_num_pair_per_sample": top,
        "lambdarank_normalization": bool(normalize),
        "lambdarank_score_normalization": bool(normalize),
    }
    loss, targets, margins = draw_case(name, params, rng, n=41)
    y, scores = targets.labels, margins[0].round(1) * spread

    found = derivatives(loss, Targets(41, y), scores)

    assert_allclose(np.vstack(found), all_pairs(name, y, scores, top, normalize), 1e-4, 1e-6)


def test_a_long_query_sums_all_its_pairs(rng):
    y, scores = rng.integers(4, size=700) * 1.0, np.sort(rng.normal(size=700))[::-1]
    params = {"lambdarank_normalization": False, "lambdarank_score_normalization": False}
    loss = make_loss("rank:pairwise", {**params, "lambdarank_num_pair_per_sample": 300})
    sign, is_top = np.sign(y[:, None] - y), np.arange(700) < 300
    pulls = -sign * expit(sign * (scores - scores[:, None])) * (is_top | is_top[:, None])

    gradient, _ = derivatives(loss, Targets(700, y), scores)

    assert_allclose(gradient[0], pulls.sum(axis=1), rtol=1e-5, atol=1e-3)


def test_drawn_pairs_find_the_same_position_bias():
    targets, scores = Targets(4, np.array([1, 0, 0, 1.0])), np.array([[0.3, -1, 0.5, 0]])
    params = {"lambdarank_unbiased": True, "lambdarank_normalization": False}
    drawn = {"lambdarank_pair_method": "mean", "lambdarank_num_pair_per_sample": 40_000}
    rounds = []
    for method in ({}, drawn):
        objective = make_loss("rank:ndcg", params | method).bind(targets, 1)
        rounds.append(np.array([objective.derivatives(scores, round, 1) for round in range(3)]))

    assert not np.allclose(rounds[0][0], rounds[0][2], rtol=0.1)
    assert_allclose(rounds[1] / 40_000, rounds[0], rtol=0.03)


def test_drawn_pairs_average_to_all_the_pairs():
    y, scores = np.array([0, 0, 1, 1, 2, 2.0]), np.array([0.3, -1, 0.5, 0, 2, -0.4])
    params = {"lambdarank_score_normalization": False, "lambdarank_pair_method": "mean"}
    loss = make_loss("rank:ndcg", {**params, "lambdarank_num_pair_per_sample": 40_000})

    # Each row of a pair draws the other from four.
    expected = all_pairs("rank:ndcg", y, scores, 6, False) * 2 / 4
    assert_allclose(np.vstack(derivatives(loss, Targets(6, y), scores)), expected, atol=2e-3)


def test_draws_depend_on_the_seed_and_the_round_only(rng):
    loss, targets, margins = draw_case("rank:ndcg", {"lambdarank_pair_method": "mean"}, rng)
    draws = [
        loss.bind(targets, 1, seed).derivatives(margins, round, 1)[0].tobytes()
        for seed, round in [(0, 0), (0, 0), (0, 1), (1, 0)]
    ]

    assert draws[0] == draws[1]
    assert len(set(draws)) == 3


def test_interleaved_queries_give_the_pairs_of_grouped_ones(rng):
    qid, y, scores = np.arange(60) % 4, rng.integers(4, size=60) * 1.0, rng.normal(size=60)
    rows, weights, loss = np.argsort(qid, kind="stable"), np.arange(1.0, 5), make_loss("rank:ndcg")

    mixed = derivatives(loss, Targets(60, y, weights, read_queries(60, qid=qid)), scores)

    grouped = Targets(60, y[rows], queries=read_queries(60, group=[15] * 4))
    expected = np.array(derivatives(loss, grouped, scores[rows])) * weights.repeat(15) / 2.5
    assert_allclose(np.array(mixed)[..., rows], expected)
