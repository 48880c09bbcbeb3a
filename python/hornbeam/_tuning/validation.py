"""What the tuner needs of a family: the scores of some folds after some number of rounds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from hornbeam._auto.folds import Fold, make_folds, read_groups

from .spaces import Space

# Trains the folds at these positions up to that many rounds, and gives each one's metric and score.
# The folds of one call have had the same rounds, and are asked for more.
Run = Callable[[Sequence[int], int], list[tuple[str, float]]]


@dataclass(frozen=True)
class Request:
    """The arguments of `tune` that say what to validate on."""

    X: Any
    y: Any
    fit_params: Mapping[str, Any]
    cv: Any
    groups: Any
    eval_metric: Any
    seed: int

    def folds(self, labels: NDArray[Any], weights: Any, stratified: bool) -> list[Fold]:
        """The folds of rows with these labels and weights."""
        groups = read_groups(self.groups, len(labels))
        return make_folds(
            self.cv,
            self.X,
            labels,
            stratified=stratified,
            groups=groups,
            weights=weights,
            seed=self.seed,
        )


class Validation(Protocol):
    """Cross-validation of one estimator on data that is read and binned once.

    `estimator` is the one whose parameters `space` names. `patience` is the user's number of
    rounds to wait for a better score, if any.
    """

    estimator: Any
    space: Space
    folds: list[Fold]
    most_rounds: int
    patience: int | None

    def next_stop(self, n_rounds: int) -> int:
        """The round to score after this one. The dearer scoring is, the further off."""

    def start(self, candidate: Any) -> Run:
        """Begins to train a copy of the estimator that has other parameters."""
