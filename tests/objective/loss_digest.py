"""A digest of every objective's and metric's bits."""

import hashlib

import numpy as np
from loss_cases import CASES, METRIC_CASES, draw_case, measure

RANKING = [
    ("rank:ndcg", {"lambdarank_num_pair_per_sample": 11}),
    ("rank:ndcg", {"lambdarank_pair_method": "mean"}),
    ("rank:map", {"lambdarank_unbiased": True, "lambdarank_num_pair_per_sample": 3}),
]


def digest(n_rows, n_threads):
    rng = np.random.default_rng(0)
    found = hashlib.sha256()
    for name, params in CASES + RANKING:
        loss, targets, margins = draw_case(name, params, rng, n_rows, weighted=True)
        objective = loss.bind(targets, n_threads)
        found.update(objective.intercept(n_threads))
        for round in range(2):
            found.update(np.array(objective.derivatives(margins * 9**round, round, n_threads)))
    for metric, name, params in METRIC_CASES:
        case = draw_case(name, params, rng, n_rows, weighted=True)
        found.update(measure(metric, *case, n_threads).hex().encode())
    return found.hexdigest()
