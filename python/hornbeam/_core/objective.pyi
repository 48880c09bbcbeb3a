from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .data import Collective

class Link(Enum):
    """See `cpp/objective/link.h`."""

    identity = 0
    logistic = 1
    exp = 2
    step = 3
    softmax = 4
    argmax = 5
    sorted = 6
    chained = 7

def apply_link(link: Link, margins: NDArray[np.float64], /) -> NDArray[np.float64]:
    """From shape (rows, outputs) to the same, or to (rows, 1) for `argmax`."""

def invert_link(link: Link, predictions: NDArray[np.float64], /) -> NDArray[np.float64]:
    """The margins of one row."""

class LossOptions:
    """See `cpp/objective/options.h`."""

    link: Link
    n_outputs: int
    scale_pos_weight: float
    huber_slope: float
    max_delta_step: float
    variance_power: float
    aft_scale: float
    levels: Sequence[float]
    sample_pairs: bool
    pairs_per_row: int
    normalize_queries: bool
    normalize_scores: bool
    exponential_gain: bool
    unbiased: bool
    bias_norm: float
    seed: int
    threshold: float
    top: int
    empty_query_score: float

class Targets:
    """See `cpp/objective/objective.h`. Labels have shape (labels, rows)."""

    def __init__(
        self,
        labels: NDArray[np.float64],
        weights: NDArray[np.float64] | None,
        query_offsets: NDArray[np.int64] | None,
        query_rows: NDArray[np.int64] | None,
        collective: Collective | None,
        row_runs: NDArray[np.uint64] | None,
        /,
    ) -> None: ...
    def ranges(self) -> list[list[float]]:
        """Each label's least and greatest value."""
    def spread(self, n_threads: int, /) -> float:
        """The first label's mean distance from its mean."""

class Objective:
    def __init__(
        self, name: str, targets: Targets, options: LossOptions, n_threads: int, /
    ) -> None: ...
    @property
    def n_outputs(self) -> int: ...
    def intercept(self, n_threads: int, /) -> NDArray[np.float64]:
        """The margin to start from, for each output."""
    def derivatives(
        self, margins: NDArray[np.float64], round: int, n_threads: int, /
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Weighted gradients and hessians. All three arrays have shape (outputs, rows)."""

class Evaluator:
    """A metric bound to its targets."""

    def __init__(
        self, name: str, targets: Targets, options: LossOptions, n_threads: int, /
    ) -> None: ...
    def __call__(self, margins: NDArray[np.float64], n_threads: int, /) -> float:
        """From margins of shape (outputs, rows)."""

class Elementary(Enum):
    exp = 0
    expm1 = 1
    log = 2
    log1p = 3

def elementary(function: Elementary, values: ArrayLike, /) -> NDArray[np.float64]:
    """A flat array, with the same bits on every platform."""

def exact_sum(values: ArrayLike, weights: ArrayLike | None, n_threads: int, /) -> float: ...
def weighted_quantile(
    values: ArrayLike, weights: ArrayLike | None, level: float, n_threads: int, /
) -> float: ...
