"""Chooses columns, depths, regularisation and learning rates, by short trials on one fold."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import candidates
from .clock import Clock
from .design import Design, Matrices, first_design
from .folds import Fold
from .member import Member, advance
from .task import Task

# With fewer rows, one fold's loss is too noisy to choose by.
LEAST_ROWS = 1000
_MOST_ROWS = 100_000
_FEW_ROWS = 10_000
_MOST_SHARED_COLUMNS = 2000  # times the classes
_STRIDE = 4
_CLEARLY = 0.997  # more columns must bring the loss below this share

_SHALLOW, _MIDDLE, _DEEP = 4, 6, 9
_LIGHT, _HEAVY = 2.0, 30.0
_GENTLE_RATE = 0.09
_COMMON = {"subsample": 0.8, "min_child_weight": 0.1, "max_cat_to_onehot": 33}


@dataclass(frozen=True)
class Recipe:
    """`lengths` has, for each depth to use, the learning rate times the rounds that it needs."""

    design: Design
    lengths: Sequence[tuple[int, float]]
    reg_lambda: float

    @property
    def _width(self) -> int:
        return len(self.design.own) + len(self.design.formulas) + len(self.design.keys)

    def _shares_trees(self, task: Task) -> bool:
        """One tree for all the classes overfits less, but its histograms hold every class."""
        return task.n_outputs > 1 and task.n_outputs * self._width <= _MOST_SHARED_COLUMNS

    def planned_rounds(self, task: Task) -> int:
        """The rounds that a member should take. They bound the time to fit and to predict."""
        depth, length = self.lengths[0]
        usual = _usual_rounds(task)
        if self._shares_trees(task) and task.n_rows <= _FEW_ROWS:
            return 2 * usual
        if depth > _MIDDLE or task.n_outputs > 1 or task.n_rows > _MOST_ROWS:
            return usual
        # Where rounds are cheap, more of them let a long way be gone in small steps.
        return min(max(usual, int(length / _GENTLE_RATE)), 2 * usual)

    def settings(self, task: Task, number: int, n_rounds: float) -> dict[str, Any]:
        """Those of a member that should be at its best after about `n_rounds`."""
        depth, length = self.lengths[number % len(self.lengths)]
        shared = self._shares_trees(task)
        share = 0.4 if number % 2 else 0.15 if depth < 8 else 0.25
        return _COMMON | {
            "max_depth": depth,
            "learning_rate": round(min(max(length / n_rounds, 0.02), _fast_rate(task)), 3),
            "reg_lambda": self.reg_lambda / (1, 4, 4)[number % 3] / (2 if shared else 1),
            "multi_strategy": "multi_output_tree" if shared else "one_output_per_tree",
            "colsample_bynode": min(1, max(share, 3 / self._width)),
            "max_cat_to_onehot": (4, 4, 33)[number % 3],
        }


def _usual_rounds(task: Task) -> int:
    return max(100, int(360 / math.sqrt(task.n_outputs)))


def _fast_rate(task: Task) -> float:
    return 0.3 if task.n_outputs == 1 else 0.4


class _Trial:
    """A member that stops soon after its best round."""

    def __init__(self, matrices: Matrices, fold: Fold, depth: int, reg_lambda: float) -> None:
        self.matrices, self._rate = matrices, _fast_rate(matrices.task)
        settings = {"max_depth": depth, "reg_lambda": reg_lambda, "learning_rate": self._rate}
        self.member = Member(matrices, fold, _COMMON | settings | {"colsample_bynode": 0.5})
        self._losses: list[float] = []

    def note(self) -> bool:
        """Scores the member after one more stride, and says whether to go on."""
        self._losses.append(self.member.held_loss())
        return len(self._losses) < 1.2 * self._best_stride + 2

    @property
    def loss(self) -> float:
        return min(self._losses)

    @property
    def _best_stride(self) -> int:
        return 1 + self._losses.index(self.loss)

    @property
    def length(self) -> float:
        """Smaller steps reach their best further on, and a loss still falling has far to go."""
        earlier = self._losses[len(self._losses) * 3 // 4 - 1]
        fall = max(0, 1 - self._losses[-1] / earlier) if earlier > 0 else 0
        return self._rate * _STRIDE * self._best_stride * min(1.8 + 100 * fall, 5)


class _OutOfTimeError(Exception):
    pass


class _Search:
    """`recipe` is the best so far at every point, so that the search can be cut short."""

    def __init__(self, task: Task, fold: Fold, recipe: Recipe, clock: Clock) -> None:
        self.task, self.fold, self.recipe, self.clock = task, fold, recipe, clock

    def _check_time(self) -> None:
        if self.clock.left <= 0:
            raise _OutOfTimeError

    def _try(self, *plans: tuple[Matrices, int, float]) -> list[_Trial]:
        trials = []
        for matrices, depth, reg_lambda in plans:
            self._check_time()
            trials.append(_Trial(matrices, self.fold, depth, reg_lambda))
        running = trials
        for _ in range(_usual_rounds(self.task) // 5 // _STRIDE):
            if running:
                self._check_time()
                advance([trial.member for trial in running], _STRIDE)
                running = [trial for trial in running if trial.note()]
        return trials

    def _try_designs(self, *designs: Design) -> list[_Trial]:
        return self._try(*((Matrices(self.task, design), _MIDDLE, _LIGHT) for design in designs))

    def _adopt(self, trial: _Trial) -> _Trial:
        lengths = [(depth, trial.length * 1.3 ** (_MIDDLE - depth)) for depth in (6, 5, 7)]
        self.recipe = Recipe(trial.matrices.design, lengths, self.recipe.reg_lambda)
        return trial

    def run(self, derive: bool) -> None:
        best = self._without_ids(self.recipe.design) if derive else None
        best = self._adopt(best or self._try_designs(self.recipe.design)[0])
        self._choose_trees(self._adopt(self._with_more_columns(best)) if derive else best)

    def _without_ids(self, design: Design) -> _Trial | None:
        """A row number stays only if the order of the rows clearly tells something."""
        ids = candidates.row_numbers(self.task, design)
        own = tuple(column for column in design.own if column not in ids)
        if not ids or not own:
            return None
        kept, dropped = self._try_designs(design, replace(design, own=own))
        return kept if kept.loss < 0.97 * dropped.loss else dropped

    def _with_more_columns(self, plain: _Trial) -> _Trial:
        task, design = self.task, plain.matrices.design
        ranked = candidates.ranked_columns(task, design, plain.member)
        keys = candidates.telling_keys(task, design, plain.member, ranked, self.clock)
        self._check_time()
        formulas = candidates.telling_formulas(task, design, self.fold, ranked)
        pairs = candidates.category_pairs(task, self.fold, ranked, self.clock)
        designs = design.adding(keys=keys), design.adding(keys=pairs), design.adding(formulas)
        trials = self._try_designs(*(other for other in designs if other != design))
        better = [trial for trial in trials if trial.loss < _CLEARLY * plain.loss]
        if len(better) > 1:
            for trial in better:
                design = design.adding(trial.matrices.design.formulas, trial.matrices.design.keys)
            better += self._try_designs(design)
        return min([plain, *better], key=lambda trial: trial.loss)

    def _choose_trees(self, middle: _Trial) -> None:
        matrices = middle.matrices
        plans = [(_SHALLOW, _LIGHT), (_DEEP, _LIGHT), (_MIDDLE, _HEAVY), (_DEEP, _HEAVY)]
        shallow, deep, heavy, deep_heavy = self._try(*((matrices, *plan) for plan in plans))
        is_noisy = heavy.loss + deep_heavy.loss < middle.loss + deep.loss
        if is_noisy:
            middle, deep = heavy, deep_heavy
        depths = (6, 4, 8, 5, 7, 6)
        if deep.loss < 0.98 * middle.loss:
            depths = (9, 8, 10, 9, 8, 10)
        elif shallow.loss < min(middle.loss, deep.loss):
            depths = (5, 4, 6, 4, 6, 5)
        known = [trial.length for trial in (shallow, middle, deep)]
        lengths = np.interp(depths, (_SHALLOW, _MIDDLE, _DEEP), known).tolist()
        pairs = list(zip(depths, lengths, strict=True))
        self.recipe = Recipe(matrices.design, pairs, _HEAVY if is_noisy else _LIGHT)


def find_recipe(task: Task, folds: Sequence[Fold], derive: bool, clock: Clock) -> Recipe:
    """The recipe for a task. With `derive` it may compute more columns from the user's."""
    design = first_design(task, derive)
    if task.n_rows < LEAST_ROWS:
        return Recipe(design, [(depth, 45 / depth) for depth in (3, 4, 2, 5, 6)], _LIGHT)
    fold = max(folds, key=lambda fold: len(fold.kept))
    if task.n_rows > _MOST_ROWS:
        task, fold = _sample(task, fold)
    search = _Search(task, fold, Recipe(design, [(6, 60), (7, 50), (8, 40)], _LIGHT), clock)
    with contextlib.suppress(_OutOfTimeError):
        search.run(derive)
    return search.recipe


def _sample(task: Task, fold: Fold) -> tuple[Task, Fold]:
    random = np.random.default_rng(task.seed)
    kept, held = (
        np.sort(random.choice(rows, min(len(rows), most), replace=False))
        for rows, most in ((fold.kept, _MOST_ROWS * 3 // 4), (fold.held, _MOST_ROWS // 4))
    )
    places = np.arange(len(kept) + len(held))
    return task.take(np.concatenate([kept, held])), Fold(*np.split(places, [len(kept)]))
