"""A forest has one kind of leaf. These convert it when `multi_strategy` changes."""

import numpy as np

from hornbeam._forest import Forest, offsets_of


def with_vector_leaves(forest: Forest) -> Forest:
    """The same predictions: each tree adds 0 to every output but its own."""
    outputs = np.repeat(forest.tree_output, np.diff(forest.tree_offsets))
    value = np.zeros((len(outputs), forest.n_outputs))
    value[np.arange(len(outputs)), outputs] = forest.value[:, 0]
    return forest.replace(value=value, tree_output=np.zeros_like(forest.tree_output))


def with_scalar_leaves(forest: Forest) -> Forest:
    """The same predictions, from a copy of each tree for each output that it adds to."""
    adds = np.logical_or.reduceat(forest.value != 0, forest.tree_offsets[:-1])
    adds[:, 0] |= ~adds.any(axis=1)
    trees, outputs = np.nonzero(adds)
    copies, n_copies = forest.take_trees(trees), adds.sum(axis=1)
    sizes = np.diff(copies.tree_offsets)
    return copies.replace(
        value=np.take_along_axis(copies.value, np.repeat(outputs, sizes)[:, None], axis=1),
        gain=copies.gain / np.repeat(n_copies[trees], sizes),
        tree_output=outputs.astype(np.int32),
        round_offsets=offsets_of(n_copies)[forest.round_offsets],
    )
