"""A model's trees as text, JSON, Graphviz source or a data frame, laid out as in XGBoost."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._errors import XGBoostError
from hornbeam._extras import import_extra
from hornbeam._forest import MISSING_LEFT, NO_CHILD, Forest
from hornbeam._model import Model
from hornbeam.formats import FilePath

_COLUMN_TYPES = ("q", "float", "int", "i", "c")
# Graphviz reads backslashes and HTML entities in a label.
_DOT_ESCAPES = dict.fromkeys(range(32), " ") | str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"}
)


def used_columns(model: Model, fmap: FilePath | None = "") -> dict[int, tuple[str, str]]:
    """The name and XGBoost type of each column that a split uses, in column order.

    `fmap` is a feature map: a file with a line "index name type" for each column.
    """
    schema = model.schema
    used = np.flatnonzero(model.importance("weight")).tolist()
    if not fmap:
        types = schema.feature_types
        return {column: (schema.name(column), types[column] if types else "q") for column in used}
    mapped = _read_feature_map(fmap)
    # As in XGBoost, a map may stop short of the last column.
    return {column: mapped.get(column, (schema.name(column), "q")) for column in used}


def _read_feature_map(path: FilePath) -> dict[int, tuple[str, str]]:
    if not os.path.exists(os.path.expanduser(path)):
        raise XGBoostError(f"No such file: the feature map {os.fspath(path)!r}.")
    columns = {}
    with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
        for line in filter(None, map(str.strip, file)):
            index, *rest = line.split(maxsplit=1)
            fields = rest[0].rsplit(maxsplit=1) if rest else []
            if not index.isdecimal() or len(fields) != 2 or fields[1] not in _COLUMN_TYPES:
                raise XGBoostError(
                    f"A feature map's line must be an index, a name and one of the types "
                    f"{', '.join(_COLUMN_TYPES)}, but one is {line!r}."
                )
            columns[int(index)] = (fields[0], fields[1])
    return columns


def with_true_thresholds(model: Model) -> Forest:
    """The forest with thresholds in the user's numbers, for columns that the trees see shifted."""
    forest = model.forest
    origins = {column: e.origin for column, e in model.schema.encodings.items() if e.origin}
    if not origins:
        return forest
    is_shifted = np.isin(forest.feature, list(origins)) & ~forest.is_categorical
    threshold = forest.threshold.copy()
    threshold[is_shifted] += [float(origins[c]) for c in forest.feature[is_shifted].tolist()]
    return forest.replace(threshold=threshold)


def dump_trees(
    model: Model, fmap: FilePath | None = "", with_stats: bool = False, dump_format: str = "text"
) -> list[str]:
    """Each tree as "text", "json" or "dot". Categories appear as their codes.

    As in XGBoost, "dot" may be followed by a colon and `dump_dot`'s style in JSON.
    """
    name, _, style = dump_format.partition(":")
    if name == "dot":
        return dump_dot(model, fmap, with_stats, json.loads(style or "{}"))
    if dump_format not in ("text", "json"):
        raise XGBoostError(f"dump_format must be 'text', 'json' or 'dot', not {dump_format!r}.")
    columns = _escaped_columns(model, fmap, _escape_json, name_categories=False)
    forest = with_true_thresholds(model)
    return _core.model.dump_trees(forest, name, bool(with_stats), columns, ("",) * 5)


def dump_dot(
    model: Model,
    fmap: FilePath | None,
    with_stats: bool,
    style: Mapping[str, Mapping[str, Any]],
    name_categories: bool = False,
) -> list[str]:
    """Each tree as Graphviz source.

    `style` may have Graphviz attributes under "graph_attrs", "condition_node_params" and
    "leaf_node_params", and under "edge" a "yes_color" and a "no_color".
    """
    edge = style.get("edge", {})
    styles = (
        {"rankdir": "TB", **style.get("graph_attrs", {})},
        style.get("condition_node_params", {}),
        style.get("leaf_node_params", {}),
        {"color": edge.get("yes_color", "#FF0000")},
        {"color": edge.get("no_color", "#0000FF")},
    )
    return _core.model.dump_trees(
        with_true_thresholds(model),
        "dot",
        bool(with_stats),
        _escaped_columns(model, fmap, _escape_dot, name_categories),
        tuple(" ".join(_dot_attribute(*item) for item in each.items()) for each in styles),
    )


def _dot_attribute(key: str, value: Any) -> str:
    if not (key.isascii() and key.isidentifier()):
        raise XGBoostError(f"{key!r} is not the name of a Graphviz attribute.")
    if key == "rankdir" and value in ("TB", "BT", "LR", "RL"):
        return f"{key}={value}"
    return f'{key}="{_escape_dot(str(value))}"'


def _escape_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="backslashreplace").decode()


def _escape_dot(text: str) -> str:
    return text.translate(_DOT_ESCAPES).encode(errors="replace").decode()


def _escaped_columns(
    model: Model, fmap: FilePath | None, escape: Callable[[str], str], name_categories: bool
) -> dict[int, tuple[str, str, list[str]]]:
    columns, model = {}, model.as_trees_see_it()
    for column, (name, column_type) in used_columns(model, fmap).items():
        encoding = model.schema.encoding(column)
        named = encoding.categories if name_categories and encoding.kind == "category" else None
        columns[column] = (escape(name), column_type, [escape(str(c)) for c in named or ()])
    return columns


def trees_to_dataframe(model: Model, fmap: FilePath | None = "") -> Any:
    """A pandas frame with a row for each node, and for each value of a vector leaf."""
    pandas = import_extra("pandas", "trees_to_dataframe")
    model = model.as_trees_see_it()
    forest = with_true_thresholds(model)
    node_tree = np.repeat(np.arange(forest.n_trees), np.diff(forest.tree_offsets))
    node_id = np.arange(len(node_tree)) - forest.tree_offsets[node_tree]
    labels = [f"{t}-{i}" for t, i in zip(node_tree.tolist(), node_id.tolist(), strict=True)]
    ids = pandas.array(labels, "string")

    n_rows = np.where(forest.left == NO_CHILD, forest.leaf_size, 1)
    node = np.repeat(np.arange(len(n_rows)), n_rows)
    place_in_leaf = np.arange(len(node)) - np.searchsorted(node, node)
    tree, is_leaf = node_tree[node], forest.left[node] == NO_CHILD
    is_categorical = forest.is_categorical[node]
    left = forest.tree_offsets[tree] + forest.left[node]

    def child(is_right: Any) -> Any:
        return ids.take(np.where(is_leaf, -1, left + is_right), allow_fill=True)

    columns = used_columns(model, fmap)
    names = pandas.array([*(name for name, _ in columns.values()), "Leaf"], "string")
    name_index = np.where(is_leaf, -1, np.searchsorted(list(columns), forest.feature[node]))
    categories = np.full(len(node), None, object)
    for row in np.flatnonzero(is_categorical):
        categories[row] = forest.codes_going_right(int(node[row])).tolist()
    integers, floats = pandas.arrays.IntegerArray, pandas.arrays.FloatingArray
    gains = np.where(is_leaf, forest.value[node, place_in_leaf], forest.gain[node])
    return pandas.DataFrame(
        {
            "Tree": pandas.array(tree, "Int64"),
            "Target": integers(
                forest.tree_output[tree] + place_in_leaf, ~is_leaf & (forest.leaf_size > 1)
            ),
            "Node": pandas.array(node_id[node], "Int64"),
            "ID": ids.take(node),
            "Feature": names.take(name_index),
            "Split": floats(forest.threshold[node], is_leaf | is_categorical),
            "Yes": child(is_categorical),
            "No": child(~is_categorical),
            "Missing": child((forest.flags[node] & MISSING_LEFT) == 0),
            "Gain": pandas.array(gains, "Float64"),
            "Cover": pandas.array(forest.cover[node], "Float64"),
            "Category": categories,
        }
    )
