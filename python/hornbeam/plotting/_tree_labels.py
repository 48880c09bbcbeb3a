"""What the nodes of a drawn tree say, in the user's own names and values."""

import math
import textwrap
from datetime import datetime, timedelta

import numpy as np

from hornbeam._forest import NO_CHILD
from hornbeam._model import Model
from hornbeam.formats import FilePath
from hornbeam.formats.dump import used_columns
from hornbeam.plotting._common import format_number, shorten

_MAX_LISTED = 6
_LINE_WIDTH = 26
_EPOCH = datetime(1970, 1, 1)


class TreeLabels:
    """The labels of a model's only tree."""

    def __init__(self, model: Model, fmap: FilePath, with_stats: bool) -> None:
        self.model, self.forest, self.with_stats = model, model.forest, with_stats
        self.columns = used_columns(model, fmap)

    def of_node(self, node: int) -> str:
        is_leaf = self.forest.left[node] == NO_CHILD
        text = self._leaf(node) if is_leaf else self._condition(node)
        if not self.with_stats:
            return text
        gain = "" if is_leaf else f"gain {format_number(self.forest.gain[node])}, "
        return f"{text}\n{gain}cover {format_number(self.forest.cover[node])}"

    def _leaf(self, node: int) -> str:
        values, classes = self.forest.value[node], self.model.classes
        if len(values) > 1 and classes is not None and len(classes) == len(values):
            best = int(values.argmax())
            return f"{shorten(classes[best], 20)}: {format_number(values[best], 3)}"
        return _listing([format_number(value, 3) for value in values[:_MAX_LISTED]], len(values))

    def _condition(self, node: int) -> str:
        column = int(self.forest.feature[node])
        name = shorten(self.columns[column][0], _LINE_WIDTH)
        if self.forest.is_categorical[node]:
            codes = self.forest.codes_going_right(node)
            shown = [self.model.schema.category(column, int(c)) for c in codes[:_MAX_LISTED]]
            listed = _listing([shorten(value, 20) for value in shown], len(codes))
            return textwrap.fill(f"{name} in {{{listed}}}", _LINE_WIDTH)
        threshold = float(self.forest.threshold[node])
        if math.isinf(threshold):  # only missing values take the other side
            return f"{name} is {'present' if threshold > 0 else 'missing'}"
        text = self._threshold(column, threshold)
        gap = " " if len(name) + len(text) <= _LINE_WIDTH else "\n"
        return f"{name}{gap}< {text}"

    def _threshold(self, column: int, threshold: float) -> str:
        encoding = self.model.schema.encoding(column)
        value = threshold + encoding.origin
        if encoding.kind.endswith("datetime") and -6e10 < value < 2.5e11:  # years 100 to 9999
            moment = str(_EPOCH + timedelta(seconds=value)).removesuffix(" 00:00:00")
            return moment + (" UTC" if encoding.kind == "zoned_datetime" else "")
        if encoding.kind == "duration" and abs(value) < 1e13:
            return str(timedelta(seconds=value))
        if encoding.origin:
            return str(encoding.origin + math.ceil(threshold))
        if 1e4 <= abs(value) < 1e16:
            return np.format_float_positional(value, 1, trim="-")
        return f"{value:.5g}"


def _listing(shown: list[str], total: int) -> str:
    rest = f" and {total - len(shown)} more" if total > len(shown) else ""
    return ", ".join(shown) + rest
