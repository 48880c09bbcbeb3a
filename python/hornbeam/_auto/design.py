"""Which columns the boosters see, and the matrices that hold them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hornbeam._data.features import Binned, InMemory, Weights
from hornbeam._derived import Derivation, Derived
from hornbeam._forest import NO_CHILD, Forest
from hornbeam._inputs import Encoding, Schema, Table
from hornbeam.dmatrix import BorrowedDMatrix, DMatrix

from .folds import Fold
from .levels import Blocks, Key, Levels
from .task import Task

# Columns with more categories than this reach the trees only through their statistics.
_MOST_SPLIT_CATEGORIES = 32
_CALENDAR_PARTS = ("time_of_day", "weekday", "day_of_month", "day_of_year")


@dataclass(frozen=True)
class Design:
    """In the boosters' order: some of the user's columns, formulas of them, and statistics."""

    own: tuple[int, ...]
    formulas: tuple[Derivation, ...] = ()
    keys: tuple[Key, ...] = ()

    def adding(self, formulas: Iterable[Derivation] = (), keys: Iterable[Key] = ()) -> Design:
        """This design with whichever of those it lacks."""
        all_formulas = dict.fromkeys([*self.formulas, *formulas])
        return Design(self.own, tuple(all_formulas), tuple(dict.fromkeys([*self.keys, *keys])))


def first_design(task: Task, derive: bool) -> Design:
    """What any table gets, before a search for more."""
    schema = task.schema
    if not derive:
        return Design(tuple(range(schema.n_features)))
    large = [c for c, e in schema.encodings.items() if e.n_categories > _MOST_SPLIT_CATEGORIES]
    # With a level for nearly every row, even a few categories name rows and not kinds of row.
    categorical = [c for c, e in schema.encodings.items() if e.n_categories]
    ids = {c for c in categorical if schema.encoding(c).n_categories > 0.9 * task.n_rows}
    left_out = ids.union(large)
    own = tuple(column for column in range(schema.n_features) if column not in left_out)
    keys = tuple((column,) for column in sorted(large) if column not in ids)
    if not own and not keys:
        return Design(tuple(range(schema.n_features)))
    parts = [
        Derivation(part, (column,), float(encoding.origin))
        for column, encoding in sorted(schema.encodings.items())
        for part in _CALENDAR_PARTS
        if encoding.kind in ("datetime", "zoned_datetime")
    ]
    varies = [np.fmax.reduce(values) > np.fmin.reduce(values) for values in compute(task, parts)]
    return Design(own, tuple(p for p, keep in zip(parts, varies, strict=True) if keep), keys)


def compute(task: Task, formulas: Sequence[Derivation]) -> list[NDArray[np.float32]]:
    """The column of each formula."""
    if not formulas:
        return []
    return list(
        Derived(task.schema.n_features, formulas).engine.derive(task.matrix, task.n_threads)
    )


class _Encoded(InMemory):
    """Columns that need no more encoding. With `like`, they take that one's bin edges."""

    def __init__(self, table: Table, schema: Schema, like: _Encoded | None) -> None:
        super().__init__(table)
        self._schema, self._like = schema, like

    def learn_schema(self, weights: Weights) -> Schema:
        return self._schema

    def bin_for_training(
        self, schema: Schema, max_bin: int, weights: Weights, n_threads: int
    ) -> Binned:
        if self._like is None:
            return super().bin_for_training(schema, max_bin, weights, n_threads)
        like = self._like.bin_for_training(schema, max_bin, weights, n_threads)
        return self.bin_for_scoring(like, n_threads)


class Matrices:
    """A design's columns for a task.

    Bin edges are found once. The rows are binned once too, unless there are target statistics,
    which each fold must work out from its own rows.
    """

    def __init__(self, task: Task, design: Design, max_bin: int = 256) -> None:
        self.task, self.design, self.max_bin = task, design, max_bin
        self._levels = [Levels(task, key) for key in design.keys]
        self._counts = [levels.others() for levels in self._levels]
        self._formulas = compute(task, design.formulas)
        self._first: DMatrix | None = None
        self._first_features: _Encoded | None = None

        codes = {
            place: Encoding("code", tuple(range(count)))
            for place, column in enumerate(design.own)
            if (count := task.schema.encoding(column).n_categories)
        }
        width = len(design.own) + len(design.formulas) + len(design.keys) * (1 + len(task.targets))
        self._schema = Schema(width, encodings=codes, arrays_hold_codes=True)

    def whole(self, fold: Fold, seed: int) -> DMatrix:
        """All the rows, as this fold may see them."""
        if self._first is not None and not self._levels:
            return self._first
        table = self._table(fold, seed)
        features = _Encoded(table, self._schema, self._first_features)
        if self._first is not None:
            return self._first._with(features, self._first._info)
        data = BorrowedDMatrix(table, self.task.labels, weight=self.task.weights)
        self._first, self._first_features = data._with(features, data._info), features
        return self._first

    def _table(self, fold: Fold, seed: int) -> Table:
        task, design = self.task, self.design
        if design == Design(tuple(range(task.schema.n_features))):
            return replace(task.table, names=None, types=None, is_frame=False)
        columns = [*(task.columns[column] for column in design.own), *self._formulas]
        if self._levels:
            blocks = Blocks(task, fold, seed)
            for levels, counts in zip(self._levels, self._counts, strict=True):
                columns += [counts, *levels.means(blocks)]
        return Table(columns, task.n_rows, len(columns))

    def for_users(self, forest: Forest) -> tuple[Forest, Derived | None]:
        """Trees grown on these matrices, renumbered to read the user's columns and derived ones."""
        n_inputs, own = self.task.schema.n_features, self.design.own
        steps = [*self.design.formulas, *(levels.lookup() for levels in self._levels)]
        n_derived = forest.n_features - len(own)
        places = np.concatenate([own, n_inputs + np.arange(n_derived)]).astype(np.int32)
        feature = forest.feature.copy()
        splits = forest.left != NO_CHILD
        feature[splits] = places[feature[splits]]
        forest = forest.replace(feature=feature, n_features=n_inputs + n_derived)
        return forest, Derived(n_inputs, steps) if steps else None
