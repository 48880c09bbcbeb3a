"""Pictures of one tree."""

import operator
from dataclasses import dataclass, field
from typing import Any

from hornbeam._errors import XGBoostError
from hornbeam._extras import import_extra
from hornbeam._forest import MISSING_LEFT, NO_CHILD, Forest
from hornbeam._inputs import warn
from hornbeam._model import Model, model_of
from hornbeam.formats import FilePath
from hornbeam.formats.dump import dump_dot
from hornbeam.plotting._common import BLUE, PLAIN, RED, Axes, axes_or_new, check_count
from hornbeam.plotting._tree_labels import TreeLabels

_FONT_SIZE = 9
_MAX_BOXES = 127  # by default, as many as a full tree of depth 6 has
_MAX_LEVELS = 12
_MAX_LEAVES_ACROSS = 8


@dataclass
class _Box:
    """A drawn node. `place` counts leaves from the first; `children` are "yes" and "no"."""

    node: int
    level: int
    children: list[_Box] = field(default_factory=list)
    place: float = 0
    text: str = ""


def _one_tree(booster: Any, tree_idx: int, num_trees: int | None) -> Model:
    if num_trees is not None and tree_idx not in (0, num_trees):
        raise ValueError("num_trees is an old name for tree_idx. Give only one of them.")
    model = model_of(booster).as_trees_see_it()
    index, count = (
        operator.index(tree_idx if num_trees is None else num_trees),
        model.forest.n_trees,
    )
    if not -count <= index < count:
        raise XGBoostError(f"tree_idx is {index}, but the model has {count} trees.")
    return model.replace(forest=model.forest.take_trees(index % count))


def to_graphviz(
    booster: Any,
    *,
    fmap: FilePath = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: dict[str, Any] | None = None,
    leaf_node_params: dict[str, Any] | None = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    **kwargs: Any,
) -> Any:
    """One tree as a `graphviz.Source`, with the names of columns and categories.

    The two `_params` dicts hold Graphviz attributes of nodes, and other keywords are attributes
    of the graph. `num_trees` is an old name for `tree_idx`.
    """
    graphviz = import_extra("graphviz", "to_graphviz")
    style = {
        "graph_attrs": {"rankdir": rankdir or "TB", **kwargs},
        "condition_node_params": condition_node_params or {},
        "leaf_node_params": leaf_node_params or {},
        "edge": {"yes_color": yes_color or BLUE, "no_color": no_color or RED},
    }
    model = _one_tree(booster, tree_idx, num_trees)
    return graphviz.Source(dump_dot(model, fmap, with_stats, style, name_categories=True)[0])


def plot_tree(
    booster: Any,
    *,
    fmap: FilePath = "",
    num_trees: int | None = None,
    rankdir: str | None = None,
    ax: Axes | None = None,
    with_stats: bool = False,
    tree_idx: int = 0,
    max_depth: int | None = None,
    yes_color: str | None = None,
    no_color: str | None = None,
    condition_node_params: dict[str, Any] | None = None,
    leaf_node_params: dict[str, Any] | None = None,
    **kwargs: Any,
) -> Axes:
    """Draws one tree with matplotlib alone.

    `rankdir` is "TB", "LR", "BT" or "RL"; by default small trees grow down and others to the
    right. Splits below `max_depth` are folded, and by default those past about 64 leaves. Of
    Graphviz's attributes only the nodes' "fillcolor" applies; `to_graphviz` takes them all.
    """
    if rankdir not in (None, "TB", "LR", "BT", "RL"):
        raise ValueError(f"rankdir must be 'TB', 'LR', 'BT' or 'RL', but it is {rankdir!r}.")
    if max_depth is not None:
        check_count("max_depth", max_depth)
    split_style, leaf_style = condition_node_params or {}, leaf_node_params or {}
    if unused := sorted({*kwargs, *split_style, *leaf_style} - {"fillcolor"}):
        warn(f"plot_tree has no use for {', '.join(unused)}. For Graphviz, use to_graphviz.")

    model = _one_tree(booster, tree_idx, num_trees)
    forest, labels = model.forest, TreeLabels(model, fmap, with_stats)
    boxes = _lay_out(forest, max_depth)
    for box in boxes:
        is_folded = not box.children and forest.left[box.node] != NO_CHILD
        box.text = labels.of_node(box.node) + (" …" if is_folded else "")
    n_leaves, n_levels = (len(boxes) + 1) // 2, boxes[-1].level + 1
    rankdir = rankdir or (_best_direction(boxes, ax))
    sideways = rankdir in ("LR", "RL")
    size = _size_in_points(boxes, sideways)
    ax = axes_or_new(ax, *(min(points / 72 + 0.3, 100) for points in size))

    def position(box: _Box) -> tuple[float, float]:
        return (box.level, box.place) if sideways else (box.place, box.level)

    texts = []
    for box in boxes:
        is_leaf = forest.left[box.node] == NO_CHILD
        style, fill = (leaf_style, "#fefcbf") if is_leaf else (split_style, "#ebf4ff")
        frame = {"boxstyle": "round", "fc": style.get("fillcolor", fill), "ec": "#a0aec0"}
        texts.append(_text(ax, position(box), box.text, fontsize=_FONT_SIZE, bbox=frame))
        missing = forest.left[box.node] + ((forest.flags[box.node] & MISSING_LEFT) == 0)
        for child, colour in zip(box.children, (yes_color or BLUE, no_color or RED), strict=False):
            dashes = "--" if child.node == missing else "-"
            _edge(ax, position(box), position(child), sideways, color=colour, linestyle=dashes)
    texts += _key(ax, yes_color or BLUE, no_color or RED)

    across, along = (-0.5, n_leaves - 0.5), (-0.5, n_levels - 0.5)
    along = along[::-1] if rankdir in ("TB", "RL") else along
    ax.set(xlim=along if sideways else across, ylim=across[::-1] if sideways else along)
    ax.set_axis_off()
    from hornbeam.plotting._text_scaler import TextScaler  # imports matplotlib

    ax.add_artist(TextScaler(texts, size))
    return ax


def _lay_out(forest: Forest, max_depth: int | None) -> list[_Box]:
    """The boxes level by level, with leaves evenly spaced and each split between its children."""
    boxes = level = [_Box(0, 0)]
    for depth in range(1, (max_depth or _MAX_LEVELS) + 1):
        splits = [box for box in level if forest.left[box.node] != NO_CHILD]
        if not splits or (max_depth is None and len(boxes) + 2 * len(splits) > _MAX_BOXES):
            break
        for box in splits:
            left = int(forest.left[box.node])
            box.children = [_Box(left, depth), _Box(left + 1, depth)]
            if forest.is_categorical[box.node]:  # its set goes right
                box.children.reverse()
        level = [child for box in splits for child in box.children]
        boxes = boxes + level

    pending, n_placed = [boxes[0]], 0
    while pending:
        box = pending.pop()
        pending += box.children[::-1]
        if not box.children:
            box.place, n_placed = n_placed, n_placed + 1
    for box in reversed(boxes):
        if box.children:
            box.place = (box.children[0].place + box.children[1].place) / 2
    return boxes


def _best_direction(boxes: list[_Box], ax: Axes | None) -> str:
    if ax is None:
        return "TB" if (len(boxes) + 1) // 2 <= _MAX_LEAVES_ACROSS else "LR"
    down, sideways = (min(ax.bbox.size / _size_in_points(boxes, each)) for each in (False, True))
    return "LR" if sideways > 1.15 * down else "TB"  # whichever allows clearly larger letters


def _size_in_points(boxes: list[_Box], sideways: bool) -> tuple[float, float]:
    """The area in which no two boxes touch at `_FONT_SIZE`."""

    def extent(box: _Box) -> tuple[float, float]:
        lines = box.text.split("\n")
        width, height = 0.62 * max(map(len, lines)) + 1.4, 1.25 * len(lines) + 0.9
        return (height, width) if sideways else (width, height)

    # A split spans two leaves at least.
    across = max(extent(box)[0] / (1.8 if box.children else 1) for box in boxes)
    along = max(extent(box)[1] for box in boxes) + (0.5 if sideways else 2.5)
    across *= _FONT_SIZE * (len(boxes) + 1) // 2
    along *= _FONT_SIZE * (boxes[-1].level + 1)
    width, height = (along, across) if sideways else (across, along)
    return max(width, 220), max(height, 60)


def _text(ax: Axes, position: tuple[float, float], text: str, **style: Any) -> Any:
    return ax.text(*position, text, ha="center", va="center", in_layout=False, **PLAIN, **style)


def _edge(
    ax: Axes, start: tuple[float, float], end: tuple[float, float], sideways: bool, **style: Any
) -> None:
    corner = (start[0], end[1]) if sideways else (end[0], start[1])
    points = (start, corner, end) if sideways else (start, end)
    ax.plot(*zip(*points, strict=True), linewidth=1.2, zorder=1, **style)


def _key(ax: Axes, yes_color: str, no_color: str) -> list[Any]:
    lines = [(yes_color, "-", "yes"), (no_color, "-", "no"), ("grey", "--", "or missing")]
    handles = [ax.plot([], [], color=c, linestyle=d, label=label)[0] for c, d, label in lines]
    legend = ax.legend(handles=handles, loc="best", frameon=False, fontsize=_FONT_SIZE - 1)
    legend.set_in_layout(False)
    return list(legend.get_texts())
