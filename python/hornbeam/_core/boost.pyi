from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import Forest

from .data import Collective, Dataset
from .objective import Objective

class Criterion(Enum):
    newton = 0
    gini = 1
    entropy = 2

class ThresholdRule(Enum):
    nearest_cut = 0
    midpoint = 1
    midpoint_to_left = 2

class GrowOptions:
    """See `cpp/grow/options.h`."""

    criterion: Criterion
    threshold_rule: ThresholdRule
    max_depth: int
    max_leaves: int
    best_first: bool
    reg_lambda: float
    reg_alpha: float
    max_delta_step: float
    min_split_gain: float
    prune_after_growth: bool
    min_child_weight: float
    min_leaf_rows: int
    min_split_rows: int
    split_until_pure: bool
    colsample_bytree: float
    colsample_bylevel: float
    colsample_bynode: float
    columns_per_node: int
    feature_weights: Sequence[float]
    monotone_constraints: Sequence[int]
    interaction_constraints: Sequence[Sequence[int]]
    max_cat_to_onehot: int
    max_cat_threshold: int
    cat_smoothing: float

class BoostOptions(GrowOptions):
    """See `cpp/boost/options.h`."""

    learning_rate: float
    seed: int
    subsample: float
    gradient_based_sampling: bool
    num_parallel_tree: int
    vector_leaves: bool
    resketch_bins: int
    rate_drop: float
    skip_drop: float
    one_drop: bool
    weighted_drop: bool
    normalize_forest: bool

class Booster:
    """XGBoost-style training in progress. After an exception, only `forest` is of use.

    `forest` is the model so far, perhaps with no trees. Margins have shape (outputs, rows), hold
    that model's output, and are kept up to date in place. Without an objective, only
    `advance_with` works. `row_runs` is as in `hornbeam._objectives.Targets`.
    """

    def __init__(
        self,
        dataset: Dataset,
        margins: NDArray[np.float64],
        forest: Forest,
        options: BoostOptions,
        objective: Objective | None,
        collective: Collective | None = None,
        row_runs: NDArray[np.uint64] | None = None,
    ) -> None: ...
    def watch(self, dataset: Dataset, margins: NDArray[np.float64]) -> None:
        """Also updates these rows. They need the training cuts, or a bin per value of their own."""
    def set_options(self, options: BoostOptions) -> None: ...
    def advance(self, n_rounds: int, n_threads: int) -> None: ...
    def advance_with(
        self, gradients: NDArray[np.float64], hessians: NDArray[np.float64], n_threads: int
    ) -> None:
        """One round from finite, already weighted derivatives of shape (outputs, rows)."""
    def margins_for_round(self, n_threads: int) -> NDArray[np.float64]:
        """The training margins without the trees that the next round drops."""
    def forest(self) -> Forest:
        """A copy of the model, with its earlier trees."""

def advance_together(boosters: Sequence[Booster], n_rounds: int, n_threads: int) -> None:
    """Advances independent boosters side by side, as for the folds of a cross-validation."""

def phase_seconds() -> dict[str, float]:
    """The time spent in each phase of training since the last call, which turns the timers on."""

def shared_loops() -> tuple[int, float]:
    """The number and seconds of parallel loops since the last call, which turns the timer on."""
