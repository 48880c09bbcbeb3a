"""One booster on one fold."""

from collections.abc import Mapping, Sequence
from typing import Any

from hornbeam._boosting.state import advance_boosters
from hornbeam._forest import Forest
from hornbeam.booster import Booster

from .design import Matrices
from .folds import Fold
from .task import Floats


class Member:
    """A booster, with its margins on the fold's training rows and on any held-out rows."""

    def __init__(
        self, matrices: Matrices, fold: Fold, settings: Mapping[str, Any], number: int = 0
    ) -> None:
        task, self.fold = matrices.task, fold
        params = {"seed": task.seed + (number << 32), "max_bin": matrices.max_bin}
        self.booster = Booster({**task.params(fold), **params, **settings})
        whole = matrices.whole(fold, number)
        self._kept = whole if len(fold.kept) == task.n_rows else whole._subset(fold.kept)
        self._session = self.booster._begin(self._kept, custom=False, quiet=True)
        self.loss = self._session.loss
        if len(fold.held):
            self._held = whole._subset(fold.held)
            margins = self._session.margins(self._held, will_return=True)
            assert margins is not None
            self._held_margins = margins

    @property
    def kept_margins(self) -> Floats:
        return self._session.training.values

    @property
    def held_margins(self) -> Floats:
        return self._held_margins.values

    def held_loss(self) -> float:
        """The objective's own metric on the held-out rows."""
        session = self._session
        return self._held_margins.score(session.default_metric, self.loss, session.n_threads)

    def forest(self) -> Forest:
        return self._session.model().forest


def advance(members: Sequence[Member], n_rounds: int) -> None:
    """Adds rounds to each member, side by side."""
    advance_boosters([m.booster for m in members], [m._kept for m in members], n_rounds)
