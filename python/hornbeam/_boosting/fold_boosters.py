"""The folds of a cross-validation, as the one model that the loop and the callbacks see."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hornbeam._params import ParamsLike
from hornbeam.dmatrix import DMatrix

from .custom import NativeMetric, NativeObjective
from .state import advance_boosters

if TYPE_CHECKING:
    from hornbeam.booster import Booster


class CVPack:
    """One fold: its rows and its Booster, whose methods it shares."""

    def __init__(self, dtrain: DMatrix, dtest: DMatrix, bst: Booster) -> None:
        self.dtrain, self.dtest, self.bst = dtrain, dtest, bst
        self.watchlist = [(dtrain, "train"), (dtest, "test")]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "bst"), name)


class FoldBoosters:
    """Sets attributes and parameters on every fold, and reads them from the first."""

    def __init__(self, cvfolds: list[CVPack]) -> None:
        self.cvfolds = cvfolds

    def set_attr(self, **kwargs: Any) -> None:
        """As `Booster.set_attr`."""
        for fold in self.cvfolds:
            fold.bst.set_attr(**kwargs)

    def set_param(self, params: ParamsLike | str, value: Any = None) -> None:
        """As `Booster.set_param`."""
        for fold in self.cvfolds:
            fold.bst.set_param(params, value)

    def attr(self, key: str) -> str | None:
        """As `Booster.attr`."""
        return self.cvfolds[0].bst.attr(key)

    def num_boosted_rounds(self) -> int:
        """As `Booster.num_boosted_rounds`."""
        return self.cvfolds[0].bst.num_boosted_rounds()

    @property
    def best_iteration(self) -> int:
        """The round with the best mean score."""
        return self.cvfolds[0].bst.best_iteration

    @property
    def best_score(self) -> float:
        """The best mean score."""
        return self.cvfolds[0].bst.best_score

    def _advance(self, data: DMatrix, n_rounds: int, objective: NativeObjective | None) -> None:
        folds = self.cvfolds
        if objective is None:
            advance_boosters([f.bst for f in folds], [f.dtrain for f in folds], n_rounds)
            return
        for fold in folds:
            fold.bst._advance(fold.dtrain, n_rounds, objective)

    def _scores(
        self, evals: Any, custom: NativeMetric | None, output_margin: bool
    ) -> list[tuple[str, str, tuple[float, float]]]:
        by_fold = [f.bst._scores(f.watchlist, custom, output_margin) for f in self.cvfolds]
        return [
            (scores[0][0], scores[0][1], _mean_and_deviation([score[2] for score in scores]))
            for scores in zip(*by_fold, strict=True)
        ]

    def _training_score(self) -> list[tuple[str, float]]:
        return self.cvfolds[0].bst._training_score()


def _mean_and_deviation(values: Sequence[float]) -> tuple[float, float]:
    mean = sum(values) / len(values)
    return mean, math.hypot(*[value - mean for value in values]) / math.sqrt(len(values))
