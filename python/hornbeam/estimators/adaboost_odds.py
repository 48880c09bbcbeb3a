"""From AdaBoost's votes to log odds, by one factor that leaves the order of the classes alone.

A model with many splits for its rows is too sure of those rows, so its factor comes from rows that
copies of it did not see.
"""

import dataclasses
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hornbeam._core import families
from hornbeam._forest import Forest
from hornbeam._inputs import encode_array
from hornbeam._predict import forest_margins

from .adaboost_training import Boosting, Learners, predicted_codes
from .classic import Doubles
from .classic_odds import class_indices
from .classic_rows import NO_VALUES, TrainingRows, counts_copies, total_weight

_N_FOLDS = 3
_HONEST_ROWS_PER_SPLIT = 40
_LEAST_HONEST_ERROR = 0.02
_ENOUGH_HELD_OUT = 1000
_SORT_COLUMNS = 8
# With no skill to show, the best factor is 0, which would lose the order of the classes.
_LEAST_SCALE = 1e-3


def vote_table(n_classes: int) -> Doubles:
    """Row k is what a vote for class k adds to the margins."""
    if n_classes <= 2:
        return np.array([[-1.0], [1.0]] if n_classes == 2 else [[0.0]])
    return np.where(np.eye(n_classes), 1, -1 / (n_classes - 1))


def voting_forest(learners: Learners) -> Forest:
    """The trees, each voting for its leaf's heaviest class with its share of the total weight."""
    forest = learners.forest
    votes = vote_table(forest.leaf_size)[forest.value.argmax(axis=1)]
    return forest.replace(
        value=votes, intercept=np.zeros(votes.shape[1]), tree_weight=learners.shares
    )


def staged_votes(
    learners: Iterable[Any], weights: Doubles, classes: NDArray[Any], X: Any
) -> Iterator[Doubles]:
    """Foreign learners' weighted votes after each round, of shape (rows, outputs)."""
    table, total = vote_table(len(classes)), np.zeros((1, 1))
    for learner, weight in zip(learners, weights, strict=True):
        total = total + weight * table[predicted_codes(learner, X, classes)]
        yield total


def last(stages: Iterator[Doubles]) -> Doubles:
    """The last stage, without keeping the others."""
    return deque(stages, maxlen=1)[0]


def scale_of_trees(
    forest: Forest, task: Boosting, rows: TrainingRows, refit: Callable[[Doubles], Learners]
) -> float:
    """The factor for a voting forest. `refit` boosts the same rows with other weights."""

    def votes_of(voters: Forest) -> Doubles:
        return rows.pick(forest_margins(voters, rows.matrix, n_threads=task.n_threads))

    votes, weights = votes_of(forest), rows.weights
    n_copies, n_splits = _n_copies(weights, len(rows)), np.count_nonzero(forest.left >= 0)
    if n_copies >= _HONEST_ROWS_PER_SPLIT * n_splits or n_copies < 2 * _N_FOLDS:
        return _fit_scale(votes, task.labels, weights, task.n_threads)
    # Sorted by what is in them, the rows fall in the same folds however they were given.
    columns = encode_array(rows.table, rows.schema)[:, :_SORT_COLUMNS]
    columns = rows.pick(columns.toarray() if sparse.issparse(columns) else columns)
    order = np.lexsort([*columns.T, *votes.T[:_SORT_COLUMNS], task.labels])
    return _held_out_scale(task, weights, order, lambda kept: votes_of(voting_forest(refit(kept))))


def scale_of_foreign(
    learners: Learners, task: Boosting, template: Any, X: Any, weights: Doubles, random_state: Any
) -> float:
    """The factor for foreign learners. Their size is unknown, so their errors speak for it."""
    classes = np.asarray(task.classes)

    def votes_of(voters: Learners) -> Doubles:
        return last(staged_votes(voters.foreign, voters.shares, classes, X))

    def votes_after(kept: Doubles) -> Doubles:
        seen = np.flatnonzero(kept)
        part = dataclasses.replace(task, labels=task.labels[seen])
        return votes_of(part.with_learner(template, X[seen], kept[seen], random_state))

    votes = votes_of(learners)
    counted = weights > 0 if len(weights) else slice(None)
    guesses = class_indices(votes[:, 0] if votes.shape[1] == 1 else votes)
    memorised = np.mean((guesses != task.labels)[counted]) < _LEAST_HONEST_ERROR
    if not memorised or np.bincount(task.labels[counted]).min() < _N_FOLDS:
        return _fit_scale(votes, task.labels, weights, task.n_threads)
    order = np.lexsort([task.labels, weights > 0] if len(weights) else [task.labels])
    return _held_out_scale(task, weights, order, votes_after)


def _fit_scale(votes: Doubles, codes: NDArray[np.int32], weights: Doubles, n_threads: int) -> float:
    """The factor on `votes`, of shape (rows, outputs), that best predicts smoothed labels."""
    by_class = np.concatenate([votes.T / -2, votes.T / 2]) if votes.shape[1] == 1 else votes.T
    smoothing = len(by_class) / (len(by_class) + _n_copies(weights, len(codes)))
    scale = families.fit_vote_scale(by_class, codes, weights, smoothing, n_threads)
    return max(_LEAST_SCALE, scale)


def _held_out_scale(
    task: Boosting,
    weights: Doubles,
    order: NDArray[np.intp],
    votes_after: Callable[[Doubles], Doubles],
) -> float:
    """`votes_after` boosts with the given weights, and returns the votes on all the rows."""
    parts, n_copies = [], _n_copies(weights, len(order))
    for fold, held_out in enumerate(_folds(order, weights)):
        if fold * n_copies >= _ENOUGH_HELD_OUT * _N_FOLDS:
            break
        votes = votes_after((weights if len(weights) else 1) - held_out)
        unseen = np.flatnonzero(held_out)
        parts.append((votes[unseen], task.labels[unseen], held_out[unseen]))
    all_votes, all_codes, all_weights = map(np.concatenate, zip(*parts, strict=True))
    return _fit_scale(all_votes, all_codes, all_weights, task.n_threads)


def _n_copies(weights: Doubles, n_rows: int) -> float:
    return total_weight(weights if counts_copies(weights) else NO_VALUES, n_rows)


def _folds(order: NDArray[np.intp], weights: Doubles) -> Iterator[Doubles]:
    """Each fold's weights. Rows are dealt out in turn, and a whole weight as so many copies."""
    counts = counts_copies(weights) and len(weights)
    copies = weights[order].astype(np.int64) if counts else np.ones(len(order), np.int64)
    ends = np.cumsum(copies)
    for fold in range(_N_FOLDS):
        dealt = np.empty(len(order))
        dealt[order] = (ends + fold) // _N_FOLDS - (ends - copies + fold) // _N_FOLDS
        yield dealt * weights if len(weights) and not counts else dealt
