"""XGBoost's old binary format, its default before 2.1, as the document that JSON would hold."""

import json
import struct
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hornbeam.formats.checks import expect

MAGIC = b"binf"

_NODE = np.dtype(
    [("parent", "<i4"), ("left", "<i4"), ("right", "<i4"), ("split", "<u4"), ("value", "<f4")]
)
_STATISTICS = np.dtype([("gain", "<f4"), ("cover", "<f4"), ("weight", "<f4"), ("unused", "<i4")])
_DEFAULT_LEFT = 2**31  # the top bit of a node's "split"; the rest is its column


class _Stream:
    def __init__(self, data: bytes) -> None:
        self.data, self.position = data, len(MAGIC)

    def unpack(self, layout: str) -> tuple[Any, ...]:
        fields = struct.unpack_from(layout, self.data, self.position)
        self.position += struct.calcsize(layout)
        return fields

    def array(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        expect(count >= 0, "an array has a negative length")
        array = np.frombuffer(self.data, dtype, count, self.position)
        self.position += array.nbytes
        return array

    def count(self) -> int:
        return int(self.unpack("<Q")[0])

    def text(self) -> str:
        return self.array(np.uint8, self.count()).tobytes().decode()


def decode(data: bytes) -> dict[str, Any]:
    """The document of a file from XGBoost 1.0 to 3.0."""
    stream = _Stream(data)
    base_score, n_features, n_classes, has_attributes, major, minor, n_targets = stream.unpack(
        "<fIii4xIII104x"
    )
    expect(major >= 1, "it claims a release of XGBoost before 1.0")
    objective, name = stream.text(), stream.text()
    booster: dict[str, Any] = {"name": name}
    attributes = {}
    if name in ("gbtree", "dart"):
        booster["model"] = _read_trees(stream)
        if name == "dart" and booster["model"]["trees"]:
            booster["weight_drop"] = stream.array("<f4", stream.count())
        n_attributes = stream.count() if has_attributes else 0
        attributes = {stream.text(): stream.text() for _ in range(n_attributes)}
    attributes.pop("metrics", None)
    attributes.pop("count_poisson_max_delta_step", None)
    learner = {
        "objective": json.loads(attributes.pop("objective", "{}")) | {"name": objective},
        "attributes": attributes,
        "gradient_booster": booster,
        "learner_model_param": {
            "base_score": repr(base_score),
            "num_class": n_classes,
            "num_feature": n_features,
            "num_target": n_targets,
        },
    }
    return {"learner": learner, "version": [major, minor]}


def _read_trees(stream: _Stream) -> dict[str, Any]:
    n_trees, parallel = stream.unpack("<II152x")
    trees = []
    for index in range(n_trees):
        n_nodes, n_deleted = stream.unpack("<4xii136x")
        nodes, statistics = stream.array(_NODE, n_nodes), stream.array(_STATISTICS, n_nodes)
        sizes = {"num_nodes": n_nodes, "num_deleted": n_deleted, "size_leaf_vector": 1}
        trees.append(
            {
                "id": index,
                "tree_param": sizes,
                "left_children": nodes["left"],
                "right_children": nodes["right"],
                "split_indices": nodes["split"] % _DEFAULT_LEFT,
                "default_left": nodes["split"] >= _DEFAULT_LEFT,
                "split_conditions": nodes["value"],
                "loss_changes": statistics["gain"],
                "sum_hessian": statistics["cover"],
                "base_weights": statistics["weight"],
            }
        )
    return {
        "gbtree_model_param": {"num_trees": n_trees, "num_parallel_tree": max(parallel, 1)},
        "trees": trees,
        "tree_info": stream.array("<i4", n_trees),
    }
