"""A Forest's arrays as XGBoost's list of trees, with every step over all the trees at once."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbeam._forest import MISSING_LEFT, NO_CHILD, Forest, gather_runs, offsets_of
from hornbeam.formats.xgboost.syntax import Syntax

FLOAT32_MAX = float(np.finfo(np.float32).max)


def to_float32(values: ArrayLike) -> NDArray[np.float32]:
    """The nearest finite float32 values."""
    return np.clip(values, -FLOAT32_MAX, FLOAT32_MAX).astype(np.float32)


def _float32_thresholds(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """Rounds up, which leaves `x < threshold` as it was for every float32 x."""
    nearest = to_float32(thresholds)
    return np.nextafter(nearest, np.float32(FLOAT32_MAX), out=nearest, where=nearest < thresholds)


def write_trees(forest: Forest, syntax: Syntax) -> list[bytes]:
    """Each tree, encoded. Tree weights are left to the caller."""
    fields = {**_node_fields(forest), **_set_fields(forest)}
    columns = {name: syntax.arrays(*field) for name, field in fields.items()}
    columns["id"] = [syntax.integer(tree) for tree in range(forest.n_trees)]
    sizes = [syntax.string(b"%d" % size) for size in np.diff(forest.tree_offsets).tolist()]
    names = sorted(columns)
    tree_param = {
        "num_deleted": "0",
        "num_feature": str(forest.n_features),
        "num_nodes": b"%b",
        "size_leaf_vector": str(forest.leaf_size),
    }
    template = syntax.encode({**dict.fromkeys(names, b"%b"), "tree_param": tree_param})
    return [template % row for row in zip(*(columns[name] for name in names), sizes, strict=True)]


# A field's values in all the trees, and where each tree's start.
_Fields = dict[str, tuple[NDArray[Any], NDArray[np.int64]]]


def _node_fields(forest: Forest) -> _Fields:
    offsets, leaf_size = forest.tree_offsets, forest.leaf_size
    is_split = forest.left != NO_CHILD
    splits = np.flatnonzero(is_split)
    roots = np.repeat(offsets[:-1], np.diff(offsets))[splits]
    parents = np.full(len(is_split), np.iinfo(np.int32).max if leaf_size == 1 else -1, np.int32)
    children = roots + forest.left[splits]
    parents[children] = parents[children + 1] = splits - roots

    values = to_float32(forest.value)
    conditions = values[:, 0].copy()
    conditions[splits] = _float32_thresholds(forest.threshold[splits])
    conditions[forest.is_categorical] = 0
    right = forest.left + is_split

    fields: _Fields = {"base_weights": (values.ravel(), offsets * leaf_size)}
    if leaf_size > 1:
        # A vector leaf's "right child" is its position among the tree's leaves.
        n_leaves = (np.diff(offsets) + 1) // 2
        leaf_offsets = offsets_of(n_leaves)
        right[~is_split] = np.arange(leaf_offsets[-1]) - np.repeat(leaf_offsets[:-1], n_leaves)
        fields["leaf_weights"] = (values[~is_split].ravel(), leaf_offsets * leaf_size)
    per_node: dict[str, NDArray[Any]] = {
        "default_left": forest.flags & np.uint8(MISSING_LEFT) * is_split,
        "left_children": forest.left,
        "loss_changes": to_float32(np.nan_to_num(forest.gain)),
        "parents": parents,
        "right_children": right,
        "split_conditions": conditions,
        "split_indices": forest.feature * is_split,
        "split_type": forest.is_categorical.astype(np.uint8),
        "sum_hessian": to_float32(forest.cover),
    }
    return fields | {name: (array, offsets) for name, array in per_node.items()}


def _set_fields(forest: Forest) -> _Fields:
    nodes = np.flatnonzero(forest.is_categorical)
    positions, offsets = gather_runs(forest.set_offsets, forest.threshold[nodes].astype(np.int64))
    first_set = np.searchsorted(nodes, forest.tree_offsets)
    tree = np.repeat(np.arange(forest.n_trees), np.diff(first_set))
    return {
        "categories": (forest.set_codes[positions], offsets[first_set]),
        "categories_nodes": ((nodes - forest.tree_offsets[tree]).astype(np.int32), first_set),
        "categories_segments": (offsets[:-1] - offsets[first_set[tree]], first_set),
        "categories_sizes": (np.diff(offsets), first_set),
    }
