"""Columns that might be worth adding or dropping. `search` tries them on held-out rows."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._derived import Derivation

from .clock import Clock
from .design import Design, Matrices
from .folds import Fold
from .levels import Key, Levels, weighted_excess
from .member import Member, advance
from .task import Floats, Task

_MOST_COMBINED = 10  # columns, of which every pair is tried
_MOST_SINGLES = 30
_MOST_KEYS = 20
_LEAST_EVIDENCE = 3.0
_LEAST_PAIR_LEVELS = 100  # trees find smaller combinations by themselves
_MOST_FORMULAS = 12
_SCREENED_ROWS = 10_000
_SCREENING_TREES = 48


def ranked_columns(task: Task, design: Design, member: Member) -> list[int]:
    """The user's columns that a member's trees gained by, from the most useful down."""
    sources = [(column,) for column in design.own] + [step.sources for step in design.formulas]
    sources += [key for key in design.keys for _ in range(1 + len(task.targets))]
    gains = np.zeros(task.schema.n_features)
    for columns, gain in zip(sources, member.forest().importance("total_gain"), strict=True):
        gains[list(columns)] += gain / len(columns)
    return [column for column in np.argsort(-gains, kind="stable").tolist() if gains[column] > 0]


def row_numbers(task: Task, design: Design) -> list[int]:
    """Numeric columns with a whole number for each row that no other row has."""

    def is_id(column: int) -> bool:
        values = task.columns[column]
        return task.schema.encoding(column).kind == "number" and all(
            (part == np.floor(part)).all() and len(np.unique(part)) == len(part)
            for part in (values[:1000], values)
        )

    return [c for c in design.own if task.columns[c].dtype != np.bool_ and is_id(c)]


def telling_keys(
    task: Task, design: Design, member: Member, ranked: Sequence[int], clock: Clock
) -> tuple[Key, ...]:
    """Columns, pairs and triples within whose levels the member's residuals agree."""
    rows, residuals = member.fold.kept, _residuals(task, member)
    evidence: dict[Key, float] = {}

    def weigh(keys: Sequence[Key]) -> None:
        for key in keys:
            if key not in evidence and clock.left > 0 and (levels := Levels(task, key)).repeats:
                evidence[key] = levels.evidence(rows, residuals)

    def best(keys: Sequence[Key]) -> list[Key]:
        found = [key for key in keys if evidence.get(key, 0) > _LEAST_EVIDENCE]
        return sorted(found, key=lambda key: -evidence[key])

    weigh([(column,) for column in ranked[:_MOST_SINGLES]])
    discrete = [c for (c,) in evidence if _is_discrete(task, c)][:_MOST_COMBINED]
    pairs = list(itertools.combinations(sorted(discrete), 2))
    weigh(pairs)
    weigh([tuple(sorted({*pair, column})) for pair in best(pairs)[:3] for column in discrete])

    # A combination must say more than its parts.
    def adds(key: Key) -> bool:
        parts = itertools.combinations(key, len(key) - 1)
        return all(evidence[key] > evidence.get(part, 0) for part in parts)

    new = [key for key in best(list(evidence)) if key not in design.keys and adds(key)]
    return tuple(new[: _most_keys(task)])


def category_pairs(task: Task, fold: Fold, ranked: Sequence[int], clock: Clock) -> tuple[Key, ...]:
    """The pairs of categorical columns within whose levels the targets agree most.

    Residuals hide these: a row's residual leans away from those whose mean it was given.
    """
    columns = [c for c in ranked if task.schema.encoding(c).n_categories][:_MOST_COMBINED]
    sizes = {column: task.schema.encoding(column).n_categories for column in columns}
    excess = weighted_excess(task.targets[:, fold.kept], task.weights_of(fold.kept))
    evidence: dict[Key, float] = {}
    for pair in itertools.combinations(sorted(columns), 2):
        if clock.left > 0 and (levels := Levels(task, pair)).repeats:
            is_new = len(levels) > max(_LEAST_PAIR_LEVELS, 1.1 * max(map(sizes.__getitem__, pair)))
            evidence[pair] = levels.evidence(fold.kept, excess) if is_new else 0
    found = [pair for pair in evidence if evidence[pair] > _LEAST_EVIDENCE]
    return tuple(sorted(found, key=lambda pair: -evidence[pair])[: _most_keys(task) * 3 // 2])


def _most_keys(task: Task) -> int:
    return max(4, _MOST_KEYS // len(task.targets))


def _is_discrete(task: Task, column: int) -> bool:
    return bool(task.schema.encoding(column).n_categories) or len(Levels(task, (column,))) <= 64


def _residuals(task: Task, member: Member) -> Floats:
    """Those of the member's training rows, for each of the task's statistics."""
    rows = member.fold.kept
    predicted = _core.objective.apply_link(member.loss.link, member.kept_margins.T.copy()).T
    if task.classes is None:
        residuals = task.labels[rows] - predicted
        residuals = np.ldexp(residuals, -np.frexp(np.abs(residuals).max())[1])
    else:
        described = predicted[task.described_classes] if task.n_outputs > 1 else predicted
        residuals = task.targets[:, rows] - described
    return np.asarray(residuals * task.weights_of(rows))


def telling_formulas(
    task: Task, design: Design, fold: Fold, ranked: Sequence[int]
) -> tuple[Derivation, ...]:
    """The sums, differences and ratios of two columns that a short trial gains most by."""
    rows = fold.kept[:: -(-len(fold.kept) // _SCREENED_ROWS)]
    sample = task.take(rows)
    numeric = (c for c in ranked if not task.schema.encoding(c).n_categories)
    varied = (c for c in numeric if len(Levels(sample, (c,))) > 8)
    formulas = tuple(_formulas(sample, list(itertools.islice(varied, _MOST_COMBINED))))
    if not formulas:
        return ()
    own = tuple(column for column in ranked[: 4 * _MOST_COMBINED] if column in design.own)
    matrices = Matrices(sample, replace(design, own=own, formulas=formulas), max_bin=64)
    settings = {"eta": 0.3, "max_depth": 6, "colsample_bytree": 0.5, "reg_lambda": 5}
    member = Member(matrices, Fold(np.arange(len(rows)), rows[:0]), settings)
    advance([member], max(2, _SCREENING_TREES // task.n_outputs))
    gains = member.forest().importance("total_gain")[len(own) : len(own) + len(formulas)]
    order = np.argsort(-gains, kind="stable")[: min(_MOST_FORMULAS, len(formulas) // 4 + 1)]
    return tuple(formulas[place] for place in order if gains[place] > 0)


def _formulas(task: Task, columns: Sequence[int]) -> Iterator[Derivation]:
    spread, least = {}, {}
    for column in columns:
        values = task.columns[column].astype(np.float64)
        values = values[np.abs(values) < 1e30]
        if len(values) and values.min() < values.max():
            spread[column], least[column] = float(values.std()), values.min()
    for first, second in itertools.combinations([c for c in spread if spread[c] > 0], 2):
        # Columns of like spread probably share a unit.
        factor = spread[first] / spread[second]
        factor = 1.0 if 1 / 6 < factor < 6 else factor
        yield Derivation("sum", (first, second), factor)
        yield Derivation("sum", (first, second), -factor)
        lower, higher = sorted((first, second), key=least.__getitem__)
        if least[lower] >= 0 and least[higher] > 0:
            yield Derivation("ratio", (lower, higher))
