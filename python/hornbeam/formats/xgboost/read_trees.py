"""XGBoost's list of trees as a Forest's arrays, with every step over all the trees at once."""

from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import CATEGORICAL, MISSING_LEFT, NO_CHILD, gather_runs, offsets_of
from hornbeam.formats.checks import expect

Indices = NDArray[np.int64]


class _Trees:
    """Joins one field of every tree. Nodes are numbered through all the trees."""

    def __init__(self, trees: list[dict[str, Any]]) -> None:
        self.trees = trees
        self.sizes = self.lengths("left_children")
        self.offsets = offsets_of(self.sizes)
        claimed = [int(tree["tree_param"]["num_nodes"]) for tree in trees]
        expect(claimed == self.sizes.tolist() and all(claimed), "a tree has the wrong num_nodes")

    def has(self, key: str) -> bool:
        return key in self.trees[0]

    def lengths(self, key: str) -> Indices:
        return np.fromiter(map(len, map(itemgetter(key), self.trees)), np.int64)

    def join(self, key: str, dtype: type, lengths: Indices) -> NDArray[Any]:
        expect(np.array_equal(self.lengths(key), lengths), f"a tree's {key} has the wrong length")
        # An empty list would count as floats.
        parts = compress(map(itemgetter(key), self.trees), lengths.tolist())
        return np.concatenate([np.zeros(0, dtype), *parts], dtype=dtype, casting="same_kind")

    def per_node(self, key: str, dtype: type) -> NDArray[Any]:
        return self.join(key, dtype, self.sizes)

    def per_node_or_zero(self, key: str, dtype: type) -> NDArray[Any]:
        return self.per_node(key, dtype) if self.has(key) else np.zeros(self.offsets[-1], dtype)


def read_trees(tree_list: list[dict[str, Any]]) -> dict[str, Any]:
    """The arrays of nodes and category sets, and `tree_offsets`, for one tree or more."""
    trees = _Trees(tree_list)
    left = trees.per_node("left_children", np.int64)
    right = trees.per_node("right_children", np.int64)
    is_split = left != NO_CHILD
    conditions = trees.per_node("split_conditions", np.float32)
    is_categorical = is_split & (trees.per_node_or_zero("split_type", np.int64) != 0)
    goes_left = is_split & (trees.per_node("default_left", np.int64) != 0)

    nodes = {
        "left": _narrow(left),
        "feature": _narrow(trees.per_node("split_indices", np.int64)),
        "threshold": np.where(is_split, conditions, 0).astype(np.float64),
        "flags": is_categorical * np.uint8(CATEGORICAL) | goes_left * np.uint8(MISSING_LEFT),
        "gain": trees.per_node_or_zero("loss_changes", np.float32).astype(np.float64),
        "cover": trees.per_node_or_zero("sum_hessian", np.float32).astype(np.float64),
        "value": _read_values(trees, is_split, conditions, right).astype(np.float64),
    }
    sets = _read_sets(trees, is_categorical, nodes["threshold"])

    tree_offsets = trees.offsets
    was_pruned = any(int(tree["tree_param"].get("num_deleted", 0)) for tree in tree_list)
    if was_pruned or not np.array_equal(right * is_split, (left + 1) * is_split):
        order, tree_offsets, new_left = _renumber(trees, left, right)
        nodes = {name: array[order] for name, array in nodes.items()} | {"left": new_left}
    nodes["feature"][nodes["left"] == NO_CHILD] = 0
    return {"tree_offsets": tree_offsets, **nodes, **sets}


def _narrow(values: Indices) -> NDArray[np.int32]:
    """As int32, without letting an index that is out of range wrap into range."""
    limits = np.iinfo(np.int32)
    return values.clip(limits.min, limits.max).astype(np.int32)


def _read_values(
    trees: _Trees, is_split: NDArray[np.bool_], conditions: NDArray[np.float32], right: Indices
) -> NDArray[np.float32]:
    sizes = {max(1, int(tree["tree_param"]["size_leaf_vector"])) for tree in trees.trees}
    expect(len(sizes) == 1, "its trees have leaves of different sizes")
    leaf_size = sizes.pop()
    expect(leaf_size < 2**31, "its leaves are too large")
    values = trees.join("base_weights", np.float32, trees.sizes * leaf_size).reshape(-1, leaf_size)
    if leaf_size == 1:
        return np.where(is_split[:, None], np.nan_to_num(values), conditions[:, None])
    if trees.has("leaf_weights"):  # older files keep vector leaves in base_weights
        n_leaves = trees.lengths("leaf_weights") // leaf_size
        leaves = trees.join("leaf_weights", np.float32, n_leaves * leaf_size)
        tree = np.repeat(np.arange(len(n_leaves)), trees.sizes)[~is_split]
        index = right[~is_split]
        expect(np.all((index >= 0) & (index < n_leaves[tree])), "a leaf's index is out of range")
        values[~is_split] = leaves.reshape(-1, leaf_size)[offsets_of(n_leaves)[tree] + index]
    return values


def _read_sets(
    trees: _Trees, is_categorical: NDArray[np.bool_], threshold: NDArray[np.float64]
) -> dict[str, NDArray[Any]]:
    """The category sets. Writes each categorical node's set index into `threshold`."""
    if not is_categorical.any():
        return {"set_offsets": np.zeros(1, np.int64), "set_codes": np.zeros(0, np.int32)}
    n_sets, n_codes = trees.lengths("categories_nodes"), trees.lengths("categories")
    owners, starts, sizes = (
        trees.join(f"categories_{field}", np.int64, n_sets)
        for field in ("nodes", "segments", "sizes")
    )
    codes = trees.join("categories", np.int64, n_codes)
    tree = np.repeat(np.arange(len(n_sets)), n_sets)
    offsets = offsets_of(sizes)
    expect(
        np.all((sizes >= 0) & (sizes <= len(codes)) & (owners >= 0) & (owners < trees.sizes[tree]))
        and np.array_equal(offsets[:-1], offsets_of(n_codes)[tree] + starts)
        and offsets[-1] == len(codes),
        "a tree's category segments are out of range",
    )
    set_of_node = np.full(len(threshold), -1)
    set_of_node[trees.offsets[tree] + owners] = np.arange(len(owners))
    used = set_of_node[is_categorical]
    expect(used.min() >= 0, "a categorical split has no categories")
    positions, set_offsets = gather_runs(offsets, used)
    threshold[is_categorical] = np.arange(len(used))
    return {"set_offsets": set_offsets, "set_codes": _narrow(codes[positions])}


def _renumber(
    trees: _Trees, left: Indices, right: Indices
) -> tuple[Indices, Indices, NDArray[np.int32]]:
    """Drops the nodes that pruning cut off, and puts siblings side by side, level by level.

    Returns the old position of each node that stays, and the new offsets and left children.
    """
    tree_of = np.repeat(np.arange(len(trees.sizes)), trees.sizes)
    is_split = left != NO_CHILD
    children = np.column_stack([left, right])
    in_range = (children > 0) & (children < trees.sizes[tree_of, None])
    expect(in_range[is_split].all(), "a node has a child out of range")
    children += trees.offsets[tree_of, None]
    # With one parent each, and none for a root, no walk from a root can meet a cycle.
    expect(np.bincount(children[is_split].ravel(), minlength=1).max() <= 1, "nodes share a child")

    levels = [trees.offsets[:-1]]
    while len(level := levels[-1]):
        levels.append(children[level[is_split[level]]].ravel())
    order = np.concatenate(levels)
    order = order[np.argsort(tree_of[order], kind="stable")]
    offsets = offsets_of(np.bincount(tree_of[order]))
    new_id = np.zeros(len(left), np.int32)
    new_id[order] = np.arange(len(order)) - offsets[tree_of[order]]
    splits = is_split[order]
    new_left = np.full(len(order), NO_CHILD, np.int32)
    new_left[splits] = new_id[children[order[splits], 0]]
    return order, offsets, new_left
