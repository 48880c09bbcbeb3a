"""See `cpp/boost/families`. An empty array stands for an absent one; empty weights are all 1."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import Forest

from .boost import GrowOptions
from .data import Dataset

_Doubles = NDArray[np.float64]
_Codes = NDArray[np.int32]
# The trees, each node's number of rows and, for regression trees, its variance.
_Trees = tuple[Forest, _Codes, _Doubles]

def exact_sum(values: _Doubles, weights: _Doubles, /) -> float: ...
def weighted_quantile(values: _Doubles, weights: _Doubles, level: float, /) -> float: ...
def value_at_position(values: _Doubles, whole_weights: _Doubles, position: float, /) -> float: ...
def log(value: float, /) -> float: ...

class TreeRules:
    def __init__(self, options: GrowOptions, leaf_cost: float, /) -> None: ...

class Reweighter:
    """`shape` is an ErrorShape. `n_classes` is 0 for regression."""

    def __init__(
        self, n_rows: int, weights: _Doubles, n_classes: int, shape: int, learning_rate: float, /
    ) -> None: ...
    def judge(self, errors: _Doubles, /) -> int:
        """Returns a Verdict."""
    def row_weights(self) -> _Doubles: ...
    def learners(self) -> tuple[_Doubles, _Doubles]:
        """The weights and the errors of the learners that were kept."""

class AdaBoost:
    def __init__(
        self,
        dataset: Dataset,
        rules: TreeRules,
        reweighter: Reweighter,
        classes: _Codes,
        targets: _Doubles,
        seed: int,
        n_threads: int,
        /,
    ) -> None: ...
    def advance(self, n_rounds: int, n_threads: int, /) -> int:
        """Returns the last Verdict."""
    def trees(self) -> _Trees: ...

def fit_vote_scale(
    votes: _Doubles, classes: _Codes, weights: _Doubles, smoothing: float, n_threads: int, /
) -> float: ...

class StageLoss(Protocol):
    """Margins and residuals have shape (outputs, rows)."""

    def evaluate(self, margins: _Doubles, /) -> tuple[_Doubles, _Doubles, float]:
        """The residuals, each row's loss, and the largest absolute residual."""
    def search_leaves(
        self, output: int, leaves: NDArray[np.int64], weights: _Doubles, n_nodes: int, /
    ) -> _Doubles:
        """Each node's step from the margins last evaluated. Rows out of the bag have weight 0."""

class StageOptions:
    def __init__(
        self,
        learning_rate: float,
        seed: int,
        first_stage: int,
        n_training: int,
        n_drawn: int,
        patience: int,
        tolerance: float,
    ) -> None: ...

class GradientBoosting:
    """An integer `loss` is a LossKind."""

    def __init__(
        self,
        dataset: Dataset,
        rules: TreeRules,
        loss: int | StageLoss,
        level: float,
        labels: _Doubles,
        weights: _Doubles,
        margins: _Doubles,
        options: StageOptions,
        n_threads: int,
        /,
    ) -> None: ...
    def advance(self, n_stages: int, n_threads: int, /) -> bool:
        """Returns whether validation has stopped the training."""
    def trees(self) -> _Trees: ...
    def margins(self) -> _Doubles: ...
    def scores(self) -> tuple[_Doubles, _Doubles, float]:
        """The loss in the bag and out of it after each stage, and out of it before the first."""

def bootstrap_counts(
    n_rows: int, weights: _Doubles, n_draws: int, seed: int, tree: int, /
) -> _Doubles: ...
def grow_random_forest(
    dataset: Dataset,
    rules: TreeRules,
    classes: _Codes,
    n_classes: int,
    targets: _Doubles,
    balanced_classes: _Codes,
    weights: _Doubles,
    n_draws: int,
    seed: int,
    first_tree: int,
    n_trees: int,
    n_threads: int,
    /,
) -> _Trees: ...
