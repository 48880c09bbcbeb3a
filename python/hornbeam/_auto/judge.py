"""Scores the members' predictions for their held-out rows, all taken together."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam._boosting import custom

from .member import Member
from .scoring import make_scorer
from .task import Floats, Task


class Judge:
    """Remembers the best round by `eval_metric`, and by the objective's own loss.

    The loss breaks ties, and keeps training going while a coarse metric such as the error rate
    has yet to move.
    """

    def __init__(self, task: Task, members: Sequence[Member], eval_metric: Any) -> None:
        self._task = task
        self._members = [member for member in members if len(member.fold.held)]
        self._rows = rows = np.concatenate([member.fold.held for member in self._members])
        weights = None if task.weights is None else task.weights[rows]
        how = members[0].loss, task.labels[rows], weights, task.n_threads
        self._own = make_scorer(None, *how)
        self._asked = None if eval_metric is None else make_scorer(eval_metric, *how)

        self.name, self.score, self.best_round = "", math.nan, 0
        self._best, self._least_loss, self._last_gain = (math.inf, math.inf), math.inf, 0
        self._margins = np.empty((task.n_outputs, len(rows)))

    def note(self, n_rounds: int) -> None:
        """Scores the members as they are after `n_rounds`."""
        margins = np.concatenate([member.held_margins for member in self._members], axis=1)
        name, loss = self._own(margins)
        name, score = (name, loss) if self._asked is None else self._asked(margins)
        rank = (-score if custom.is_maximised(name) else score, loss)
        if rank < self._best or not self.name:
            self._best, self._margins = rank, margins
            self.name, self.score = str(name), score
            self.best_round = self._last_gain = n_rounds
        if loss < self._least_loss:
            self._least_loss, self._last_gain = loss, n_rounds

    def has_stalled(self, n_rounds: int) -> bool:
        """Whether more rounds are unlikely to help."""
        return n_rounds >= 1.1 * self._last_gain + 20

    def out_of_fold_margins(self) -> Floats:
        """Of shape (outputs, rows), at the best round: a row's mean, or NaN if never held out."""
        n_rows = self._task.n_rows
        counts = np.bincount(self._rows, minlength=n_rows)
        sums = np.array([np.bincount(self._rows, margins, n_rows) for margins in self._margins])
        return np.asarray(sums / np.where(counts, counts, np.nan))
