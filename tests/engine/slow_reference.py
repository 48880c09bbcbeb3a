"""Boosting in float64 NumPy, written to be obviously right."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Rule:
    reg_lambda: float = 1.0
    reg_alpha: float = 0.0
    max_delta_step: float = 0.0
    min_child_weight: float = 1.0
    gamma: float = 0.0

    def value(self, g, h):
        step = -np.sign(g) * np.maximum(np.abs(g) - self.reg_alpha, 0) / (h + self.reg_lambda)
        limit = self.max_delta_step or np.inf
        return np.clip(step, -limit, limit)

    def score(self, g, h):
        w = self.value(g, h)
        return -(2 * g * w + (h + self.reg_lambda) * w**2 + 2 * self.reg_alpha * np.abs(w))


def best_split(X, g, h, rule):
    """The greatest gain among all thresholds, and its (column, threshold, missing goes left)."""
    best = (0.0, None)
    for column, x in enumerate(X.T):
        absent = np.isnan(x)
        values, bins = np.unique(x[~absent], return_inverse=True)
        below = [np.cumsum(np.r_[0, np.bincount(bins, v[~absent])])[:-1] for v in (g, h)]
        for missing_left in (False, True) if absent.any() else (False,):
            gl, hl = (
                b + missing_left * v[absent].sum() for b, v in zip(below, (g, h), strict=True)
            )
            gr, hr = g.sum() - gl, h.sum() - hl
            allowed = (np.minimum(hl, hr) >= rule.min_child_weight) & (hl > 0) & (hr > 0)
            if not allowed.any():
                continue
            with np.errstate(divide="ignore", invalid="ignore"):
                gains = rule.score(gl, hl) + rule.score(gr, hr) - rule.score(g.sum(), h.sum())
            at = np.argmax(np.where(allowed, gains, -np.inf))
            if gains[at] > best[0]:
                best = (gains[at], (column, values[at], missing_left))
    return best


def goes_left(x, threshold, missing_left):
    return np.where(np.isnan(x), missing_left, x < threshold)


def tree_values(X, g, h, rule, depth):
    gain, split = best_split(X, g, h, rule) if depth else (0, None)
    if split is None or gain < rule.gamma:
        return np.full(len(g), rule.value(g.sum(), h.sum()))
    left = goes_left(X[:, split[0]], *split[1:])
    values = np.empty(len(g))
    for side in (left, ~left):
        values[side] = tree_values(X[side], g[side], h[side], rule, depth - 1)
    return values


def squared(margin, y):
    return margin - y, np.ones_like(y, float)


def logistic(margin, y):
    p = 1 / (1 + np.exp(-margin))
    return p - y, np.maximum(p * (1 - p), 1e-16)


def boost(X, y, weight, loss, start, rule, *, rounds, depth, rate):
    margin = np.full(len(y), float(start))
    for _ in range(rounds):
        g, h = loss(margin, y)
        margin += rate * tree_values(X, g * weight, h * weight, rule, depth)
    return margin


def replay(forest, X, y, weight, loss, rule, *, depth, rate):
    """Asserts that each of the forest's splits is the best one, and each leaf's value right."""
    margin = np.full(len(y), forest.intercept[0])
    for root in forest.tree_offsets[:-1]:
        g, h = (weight * derivative for derivative in loss(margin, y))
        # Pairs have about 17 bits, so a gain is off by 1e-5 of the largest that it could be.
        slack = 3e-5 * (g**2).sum() / h.mean()
        waiting = [(root, np.arange(len(y)), 0)]
        while waiting:
            node, rows, level = waiting.pop()
            best = best_split(X[rows], g[rows], h[rows], rule)[0] if level < depth else 0
            if forest.left[node] < 0:
                assert best <= rule.gamma + slack
                expected = rate * rule.value(g[rows].sum(), h[rows].sum())
                np.testing.assert_allclose(forest.value[node, 0], expected, rtol=1e-3, atol=1e-5)
                margin[rows] += forest.value[node, 0]
                continue
            x = X[rows, forest.feature[node]]
            left = goes_left(x, forest.threshold[node], forest.flags[node] & 1 == 1)
            scores = [
                rule.score(g[at].sum(), h[at].sum()) for at in (rows[left], rows[~left], rows)
            ]
            gain = scores[0] + scores[1] - scores[2]
            assert gain >= max(best, rule.gamma) - slack
            assert abs(forest.gain[node] - gain) <= slack
            child = root + forest.left[node]
            waiting += [(child, rows[left], level + 1), (child + 1, rows[~left], level + 1)]
