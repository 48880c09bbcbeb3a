from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import Forest

from .data import Matrix
from .objective import Link

class Form(Enum):
    values = 0
    table = 1
    complemented = 2
    indices = 3

class Method(Enum):
    exact = 0
    approximate = 1
    interactions = 2

class Finish:
    """See `cpp/infer/margins.h`."""

    def __init__(self, link: Link, scale: float, form: Form, /) -> None: ...

class Predictor:
    """`rounds` is a half-open range. `start` has shape (rows, outputs); None is the intercept."""

    def __init__(self, forest: Forest, /) -> None: ...
    def predict(
        self,
        matrix: Matrix,
        rounds: tuple[int, int],
        start: NDArray[np.float64] | None,
        finish: Finish,
        n_threads: int,
        /,
    ) -> NDArray[Any]: ...
    def predict_array(
        self,
        values: NDArray[Any],
        missing: float,
        first_round: int,
        end_round: int,
        finish: Finish,
        n_threads: int,
        /,
    ) -> NDArray[Any] | None:
        """None unless `values` is a table that the engine can read as it is."""
    def stages(
        self,
        matrix: Matrix,
        rounds: tuple[int, int],
        start: NDArray[np.float64] | None,
        n_threads: int,
        /,
    ) -> NDArray[np.float64]:
        """Margins of shape (rounds, rows, outputs)."""
    def leaves(
        self, matrix: Matrix, rounds: tuple[int, int], n_threads: int, /
    ) -> NDArray[np.int32]: ...
    def float_leaves(
        self, matrix: Matrix, rounds: tuple[int, int], n_threads: int, /
    ) -> NDArray[np.float32]: ...
    def explain(
        self,
        matrix: Matrix,
        rounds: tuple[int, int],
        start: NDArray[np.float64] | None,
        method: Method,
        n_threads: int,
        /,
    ) -> NDArray[np.float64]:
        """Of shape (rows, outputs, features + 1), with that last axis twice for interactions."""
