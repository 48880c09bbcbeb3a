"""Trees as plain arrays. `cpp/model/tree.h` and `forest.h` say what each array means."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

NO_CHILD = -1
MISSING_LEFT = 1
CATEGORICAL = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Forest:
    """The trees of a model of any family."""

    n_features: int
    combine: Literal["sum", "weighted_median"] = "sum"
    float32_inputs: bool = False
    absent_is_missing: bool = False

    intercept: NDArray[np.float64]
    round_offsets: NDArray[np.int64]
    tree_offsets: NDArray[np.int64]
    tree_output: NDArray[np.int32]
    tree_weight: NDArray[np.float64]

    left: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    flags: NDArray[np.uint8]
    gain: NDArray[np.float64]
    cover: NDArray[np.float64]
    value: NDArray[np.float64]
    set_offsets: NDArray[np.int64]
    set_codes: NDArray[np.int32]

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    @property
    def n_rounds(self) -> int:
        return len(self.round_offsets) - 1

    @property
    def n_trees(self) -> int:
        return len(self.tree_output)

    @property
    def leaf_size(self) -> int:
        return int(self.value.shape[1])
