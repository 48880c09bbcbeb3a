"""A forest's margins, from ONNX's TreeEnsemble operator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbeam._forest import MISSING_LEFT, NO_CHILD, Forest, gather_runs
from hornbeam.formats.onnx.graph import ML_DOMAIN, Graph

_BRANCH_LT = 1
_BRANCH_MEMBER = 6


def margins(graph: Graph, forest: Forest, features: str) -> str:
    """The margins, of shape (rows, outputs)."""
    if forest.n_trees == 0:
        rows = graph("Shape", features, end=1)
        return graph("Expand", forest.intercept, graph("Concat", rows, [forest.n_outputs], axis=0))
    tree = np.repeat(np.arange(forest.n_trees), np.diff(forest.tree_offsets))
    if forest.combine == "weighted_median":
        votes = _ensemble(graph, forest, features, forest.value[:, 0], tree, forest.n_trees)
        return graph("Add", _weighted_median(graph, votes, forest.tree_weight), forest.intercept)
    values = forest.value * forest.tree_weight[tree, None]
    if forest.leaf_size == 1:
        output = forest.tree_output[tree]
        sums = _ensemble(graph, forest, features, values[:, 0], output, forest.n_outputs)
    else:
        sums = _sum_vector_leaves(graph, forest, features, values, tree)
    return graph("Add", sums, forest.intercept)


def _ensemble(
    graph: Graph,
    forest: Forest,
    features: str,
    values: NDArray[Any],
    targets: NDArray[Any],
    n_targets: int,
) -> str:
    """For each target, the sum of `values` over the leaves that a row reaches."""
    is_leaf = forest.left == NO_CHILD
    roots = forest.tree_offsets[:-1]
    # A tree that is one leaf needs a branch all the same, with that leaf on both sides.
    is_branch = ~is_leaf
    is_branch[roots] = True
    branches = np.flatnonzero(is_branch)
    branch_id, leaf_id = np.cumsum(is_branch) - 1, np.cumsum(is_leaf) - 1

    is_split = ~is_leaf[branches]
    root = np.repeat(roots, np.diff(forest.tree_offsets))[branches]
    left = root + forest.left[branches] * is_split
    is_set = forest.is_categorical[branches]
    sides = {"true": left + is_set, "false": left + (is_split & ~is_set)}
    attributes: dict[str, Any] = {}
    for side, child in sides.items():
        child_id = np.where(is_leaf[child], leaf_id[child], branch_id[child])
        attributes[f"nodes_{side}nodeids"] = child_id.tolist()
        attributes[f"nodes_{side}leafs"] = is_leaf[child].astype(int).tolist()
    if is_set.any():
        attributes["membership_values"] = graph.tensor(_members(forest, branches[is_set]))
    missing_is_true = ((forest.flags[branches] & MISSING_LEFT) != 0) != is_set
    return graph(
        "TreeEnsemble",
        features,
        domain=ML_DOMAIN,
        n_targets=n_targets,
        tree_roots=branch_id[roots].tolist(),
        nodes_featureids=(forest.feature[branches] * is_split).tolist(),
        nodes_modes=graph.tensor(np.where(is_set, _BRANCH_MEMBER, _BRANCH_LT).astype(np.uint8)),
        nodes_splits=graph.tensor(np.where(is_split & ~is_set, forest.threshold[branches], 0)),
        nodes_missing_value_tracks_true=missing_is_true.astype(int).tolist(),
        leaf_targetids=targets[is_leaf].tolist(),
        leaf_weights=graph.tensor(values[is_leaf].astype(np.float64)),
        **attributes,
    )


def _members(forest: Forest, nodes: NDArray[np.intp]) -> NDArray[np.float64]:
    """The nodes' sets, each ended by NaN. An empty one holds -1, which is no code."""
    positions, offsets = gather_runs(forest.set_offsets, forest.threshold[nodes].astype(np.int64))
    is_empty = offsets[1:] == offsets[:-1]
    codes = np.insert(forest.set_codes[positions].astype(np.float64), offsets[1:][is_empty], -1)
    return np.insert(codes, offsets[1:] + np.cumsum(is_empty), np.nan)


def _sum_vector_leaves(
    graph: Graph, forest: Forest, features: str, values: NDArray[np.float64], tree: NDArray[Any]
) -> str:
    """An ONNX leaf holds one number, so it is a row of a table, and a loop adds up those rows."""
    is_leaf = forest.left == NO_CHILD
    table = np.zeros((is_leaf.sum(), forest.n_outputs))
    columns = forest.tree_output[tree[is_leaf], None] + np.arange(forest.leaf_size)
    np.put_along_axis(table, columns, values[is_leaf], axis=1)
    leaves = _ensemble(graph, forest, features, np.cumsum(is_leaf) - 1, tree, forest.n_trees)

    before, leaf, row, after = (graph.new_name() for _ in range(4))
    body = graph.helper.make_graph(
        [
            graph.helper.make_node("Gather", [graph.constant(table), leaf], [row]),
            graph.helper.make_node("Add", [before, row], [after]),
        ],
        "add_tree",
        [
            graph.declare(before, np.float64, ["rows", forest.n_outputs]),
            graph.declare(leaf, np.int64, ["rows"]),
        ],
        [graph.declare(after, np.float64, ["rows", forest.n_outputs])],
    )
    shape = graph("Concat", graph("Shape", features, end=1), [forest.n_outputs], axis=0)
    zeros = graph("ConstantOfShape", shape, value=graph.tensor([0.0]))
    by_tree = graph("Transpose", graph.cast(leaves, np.int64))
    return graph("Scan", zeros, by_tree, body=body, num_scan_inputs=1)


def _weighted_median(graph: Graph, votes: str, weights: NDArray[np.float64]) -> str:
    """The first of each row's sorted votes at which the cumulative weight reaches half."""
    ascending, order = graph.results(2, "TopK", votes, [len(weights)], largest=0)
    cumulative = graph("CumSum", graph("Gather", weights, order), np.int64(1))
    half = graph("Mul", graph("Gather", cumulative, [-1], axis=1), 0.5)
    reached = graph.cast(graph("GreaterOrEqual", cumulative, half), np.int32)
    return graph("GatherElements", ascending, graph("ArgMax", reached, axis=1), axis=1)
