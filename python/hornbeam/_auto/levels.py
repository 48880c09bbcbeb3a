"""Statistics of the target within each level of a column, or of a combination of columns.

A training row's statistics never include its own target. The rows are cut into blocks, and each
gets the means of the other blocks or, in time order, of the earlier ones. A held-out row gets the
means of its fold's training rows, as a new row later gets those of all the rows.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hornbeam import _core
from hornbeam._derived import Derivation

from .folds import Fold, Rows
from .task import Floats, Task

Key = tuple[int, ...]

# A level's mean is drawn towards the overall mean as if by this many more rows.
_PRIOR_ROWS = 4
_BLOCKS = 8
_BLOCKS_IN_TIME = 16


class Blocks:
    """A fold's training rows, cut up for cross-fitting. Every level of the fold shares this."""

    def __init__(self, task: Task, fold: Fold, seed: int) -> None:
        self.fold, n_kept = fold, len(fold.kept)
        self.size = _BLOCKS_IN_TIME if task.in_time_order else _BLOCKS
        if task.in_time_order:
            self.of_row = np.arange(n_kept) * self.size // n_kept
        else:
            units = np.arange(n_kept) if task.units is None else task.units[fold.kept]
            present = np.bincount(units) > 0
            turns = np.zeros(len(present), np.int64)
            turns[present] = np.random.default_rng([task.seed, seed]).permutation(present.sum())
            self.of_row = turns[units] % self.size
        self.weights = task.weights_of(fold.kept)
        self.excess = weighted_excess(task.targets[:, fold.kept], self.weights)


def weighted_excess(targets: Floats, weights: Floats) -> Floats:
    """Each target less its mean, times the row's weight."""
    means = (targets * weights).sum(axis=1, keepdims=True) / weights.sum()
    return np.asarray((targets - means) * weights)


class Levels:
    """The distinct values that a task's rows have in the columns of `key`."""

    def __init__(self, task: Task, key: Key) -> None:
        self.task, self.key = task, key
        self.of_row, self.hashes = _core.derived.number_levels(task.matrix, key)
        self.counts = np.bincount(self.of_row)

    def __len__(self) -> int:
        return len(self.hashes)

    @property
    def repeats(self) -> bool:
        """Whether enough rows share a level for there to be anything to learn. An id's don't."""
        return 1 < len(self) <= 0.9 * self.task.n_rows

    def others(self) -> NDArray[np.float32]:
        """For each row, the rows that share its level but not its unit: what a new row finds."""
        counts, units = self.counts[self.of_row], self.task.units
        if units is None:
            return (counts - 1).astype(np.float32)
        cells = units * len(self) + self.of_row
        _, cell_of_row, own = np.unique(cells, return_inverse=True, return_counts=True)
        return np.asarray(counts - own[cell_of_row], np.float32)

    def means(self, blocks: Blocks) -> NDArray[np.float32]:
        """Of shape (statistics, rows), for the rows of the blocks' fold."""
        fold = blocks.fold
        cells = blocks.of_row * len(self) + self.of_row[fold.kept]
        held = self.of_row[fold.held]

        def sums(values: Floats) -> tuple[Floats, Floats]:
            table = np.bincount(cells, values, blocks.size * len(self)).reshape(blocks.size, -1)
            totals = table.sum(axis=0)
            if not self.task.in_time_order:
                return totals[self.of_row[fold.kept]] - table.ravel()[cells], totals[held]
            earlier = np.concatenate([np.zeros((1, len(self))), table[:-1].cumsum(axis=0)])
            return earlier.ravel()[cells], totals[held]

        means = np.zeros((len(blocks.excess), self.task.n_rows), np.float32)
        kept_weights, held_weights = (part + _PRIOR_ROWS for part in sums(blocks.weights))
        for column, excess in zip(means, blocks.excess, strict=True):
            kept_sums, held_sums = sums(excess)
            column[fold.kept], column[fold.held] = (
                kept_sums / kept_weights,
                held_sums / held_weights,
            )
        return means

    def lookup(self) -> Derivation:
        """The step that gives new rows their count and means, from all the task's rows."""
        task = self.task
        weights = task.weights_of(np.arange(task.n_rows))
        totals = np.bincount(self.of_row, weights) + _PRIOR_ROWS
        means = [
            np.bincount(self.of_row, e) / totals for e in weighted_excess(task.targets, weights)
        ]
        labels = ["mean"]
        if task.classes is not None:
            labels = [f"rate of {task.classes[code]}" for code in task.described_classes]
        table = np.column_stack([self.counts, *means]).astype(np.float32)
        return Derivation("lookup", self.key, 0.0, self.hashes, table, ("count", *labels))

    def evidence(self, rows: Rows, residuals: Floats) -> float:
        """How far the residuals of `rows` agree within levels, in standard errors.

        The sum is of products of two different rows' residuals, so noise alone leaves it near 0.
        """
        of_row = self.of_row[rows]
        shrinkage = 1 / (np.bincount(of_row) + _PRIOR_ROWS)
        agreement = variance = 0.0
        for residual in residuals:
            squares = residual * residual
            sums, own, fourth = (np.bincount(of_row, v) for v in (residual, squares, squares**2))
            agreement += ((sums * sums - own) * shrinkage).sum()
            variance += 2 * ((own * own - fourth) * shrinkage**2).sum()
        return agreement / math.sqrt(variance) if variance > 0 else 0.0
