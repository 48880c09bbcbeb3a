"""Trees as plain arrays. `cpp/model/tree.h` and `forest.h` say what each array means."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbeam._errors import XGBoostError

NO_CHILD = -1
MISSING_LEFT = 1
CATEGORICAL = 2

IMPORTANCE_TYPES = ("weight", "gain", "cover", "total_gain", "total_cover")

NODE_ARRAYS: dict[str, type] = {
    "left": np.int32,
    "feature": np.int32,
    "threshold": np.float64,
    "flags": np.uint8,
    "gain": np.float64,
    "cover": np.float64,
    "value": np.float64,
}
ARRAYS: dict[str, type] = {
    "intercept": np.float64,
    "round_offsets": np.int64,
    "tree_offsets": np.int64,
    "tree_output": np.int32,
    "tree_weight": np.float64,
    **NODE_ARRAYS,
    "set_offsets": np.int64,
    "set_codes": np.int32,
}


def offsets_of(sizes: ArrayLike) -> NDArray[np.int64]:
    """Where each run starts when runs of these sizes are laid end to end, and the total."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def gather_runs(
    offsets: NDArray[np.int64], runs: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The positions of the chosen runs' items, and the offsets of those runs laid end to end."""
    sizes = offsets[runs + 1] - offsets[runs]
    packed = offsets_of(sizes)
    return np.repeat(offsets[runs] - packed[:-1], sizes) + np.arange(packed[-1]), packed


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

    @property
    def is_categorical(self) -> NDArray[np.bool_]:
        """For each node, whether it splits on a set of categories."""
        return (self.flags & CATEGORICAL).astype(np.bool_)

    @classmethod
    def empty(cls, n_features: int, intercept: ArrayLike, leaf_size: int = 1) -> Forest:
        """A forest with no trees, and an output for each entry of `intercept`."""
        arrays: dict[str, Any] = {
            name: np.zeros(int(name.endswith("_offsets")), dtype) for name, dtype in ARRAYS.items()
        }
        arrays["intercept"] = np.array(intercept, np.float64, ndmin=1)
        arrays["value"] = np.zeros((0, leaf_size))
        return cls(n_features=n_features, **arrays)

    def replace(self, **changes: Any) -> Forest:
        """A forest that differs in the given fields and shares the rest."""
        return dataclasses.replace(self, **changes)

    def codes_going_right(self, node: int) -> NDArray[np.int32]:
        """The set of a categorical node, which is counted from the forest's first node."""
        index = int(self.threshold[node])
        return self.set_codes[self.set_offsets[index] : self.set_offsets[index + 1]]

    def slice_rounds(self, start: int, stop: int, step: int = 1) -> Forest:
        """The rounds in `range(start, stop, step)`, with the same intercept."""
        if not 0 <= start <= stop <= self.n_rounds or step < 1:
            raise XGBoostError(
                f"Rounds {start}:{stop}:{step} are not a forward range of the model's "
                f"{self.n_rounds} rounds."
            )
        if (start, stop, step) == (0, self.n_rounds, 1):
            return self
        trees, round_offsets = gather_runs(self.round_offsets, np.arange(start, stop, step))
        return self.take_trees(trees).replace(round_offsets=round_offsets)

    def take_trees(self, trees: ArrayLike) -> Forest:
        """The given trees as a single round, with the same intercept."""
        chosen = np.array(trees, np.int64, ndmin=1)
        nodes, tree_offsets = gather_runs(self.tree_offsets, chosen)
        arrays = {name: getattr(self, name)[nodes] for name in NODE_ARRAYS}
        categorical = np.flatnonzero(arrays["flags"] & CATEGORICAL)
        sets = arrays["threshold"][categorical].astype(np.int64)
        codes, set_offsets = gather_runs(self.set_offsets, sets)
        arrays["threshold"][categorical] = np.arange(len(sets))
        return self.replace(
            round_offsets=offsets_of([len(chosen)]),
            tree_offsets=tree_offsets,
            tree_output=self.tree_output[chosen],
            tree_weight=self.tree_weight[chosen],
            set_offsets=set_offsets,
            set_codes=self.set_codes[codes],
            **arrays,
        )

    @staticmethod
    def concatenate(forests: Sequence[Forest]) -> Forest:
        """All the forests' rounds in order, with the first one's intercept and input rules."""
        if len({(f.n_features, f.n_outputs, f.leaf_size, f.combine) for f in forests}) != 1:
            raise XGBoostError(
                "Only forests with the same columns, outputs and kind of leaf can be joined."
            )
        arrays = {
            name: offsets_of(np.concatenate([np.diff(getattr(f, name)) for f in forests]))
            if name.endswith("_offsets")
            else np.concatenate([getattr(f, name) for f in forests])
            for name in ARRAYS
            if name != "intercept"
        }
        joined = forests[0].replace(**arrays)
        first_set = offsets_of([len(f.set_offsets) - 1 for f in forests])[:-1]
        shift = np.repeat(first_set, [len(f.left) for f in forests])
        np.add(joined.threshold, shift, out=joined.threshold, where=joined.is_categorical)
        return joined

    def importance(self, kind: str) -> NDArray[np.float64]:
        """A score for each column, 0 where unused. `kind` is one of `IMPORTANCE_TYPES`.

        "weight" counts splits; "gain" and "cover" are means over them, and "total_" their sums.
        """
        if kind not in IMPORTANCE_TYPES:
            raise XGBoostError(
                f"importance_type must be one of {', '.join(IMPORTANCE_TYPES)}, not {kind!r}."
            )
        splits = np.flatnonzero(self.left != NO_CHILD)
        columns = self.feature[splits]
        counts = np.bincount(columns, minlength=self.n_features).astype(np.float64)
        if kind == "weight":
            return counts
        statistic = self.gain if kind.endswith("gain") else self.cover
        totals = np.bincount(columns, statistic[splits], self.n_features).astype(np.float64)
        return totals if kind.startswith("total_") else totals / np.maximum(counts, 1)
