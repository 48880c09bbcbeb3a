from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

class Matrix:
    """A view of aligned, native floats, integers or booleans. NaN and `missing` are missing."""

    @staticmethod
    def from_array(array: NDArray[Any], missing: float, /) -> Matrix: ...
    @staticmethod
    def from_columns(columns: Sequence[NDArray[Any]], missing: float, /) -> Matrix: ...
    @staticmethod
    def from_csr(
        indptr: NDArray[Any],
        indices: NDArray[Any],
        data: NDArray[Any],
        n_columns: int,
        missing: float,
        /,
    ) -> Matrix: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_columns(self) -> int: ...

class Collective:
    """Subclassed to join workers. See cpp/base/collective.h. All but `regroup` work in place."""

    def __init__(self) -> None: ...
    def sum(self, values: NDArray[np.int64], /) -> None: ...
    def max(self, values: NDArray[np.float64], /) -> None: ...
    def sum_before(self, values: NDArray[np.int64], /) -> None: ...
    def regroup(self, pairs: NDArray[np.uint64], /) -> NDArray[np.uint64]: ...

class Cuts:
    """Each column's bins.

    `batches` gives (matrix, sample weights) and is iterated several times. `max_bin=0` makes a bin
    of each distinct value. `n_categories` is empty, or has 0 for each numeric column; a
    categorical column holds codes below its count, and any other value is missing.
    """

    def __init__(
        self,
        batches: Iterable[tuple[Matrix, NDArray[np.float64] | None]],
        max_bin: int,
        n_categories: Sequence[int],
        n_threads: int,
        collective: Collective | None = None,
    ) -> None: ...
    def thresholds(self, column: int, /) -> NDArray[np.float64]: ...

class Dataset:
    """The binned rows of `batches`, which is iterated several times. It keeps no raw values."""

    def __init__(
        self,
        batches: Iterable[Matrix],
        cuts: Cuts,
        n_threads: int,
        collective: Collective | None = None,
    ) -> None: ...
    def take(self, rows: NDArray[np.int64], n_threads: int) -> Dataset:
        """Some of the rows, without binning them again."""
    @property
    def cuts(self) -> Cuts: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_columns(self) -> int: ...
