from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from .data import Matrix

class Kind(Enum):
    """See `cpp/data/derived.h`."""

    lookup = 0
    sum = 1
    ratio = 2
    time_of_day = 3
    weekday = 4
    day_of_month = 5
    day_of_year = 6

class Deriver:
    def __init__(self, n_inputs: int, /) -> None: ...
    def add(
        self,
        kind: Kind,
        sources: Sequence[int],
        constant: float,
        levels: NDArray[np.uint64],
        table: NDArray[np.float32],
        /,
    ) -> None: ...
    def derive(self, matrix: Matrix, n_threads: int, /) -> NDArray[np.float32]:
        """Of shape (derived columns, rows), from a dense matrix in which only NaN is missing."""
    def extend(self, matrix: Matrix, n_threads: int, /) -> Matrix:
        """Any matrix's own columns, and then the derived ones."""

def number_levels(
    matrix: Matrix, columns: Sequence[int], /
) -> tuple[NDArray[np.int32], NDArray[np.uint64]]:
    """Each row's position among the columns' levels, and those levels."""
