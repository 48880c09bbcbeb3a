"""What the random forest classifier and regressor share."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import MultiOutputMixin, is_classifier
from sklearn.utils._param_validation import Interval, RealNotInt, StrOptions

from hornbeam._core import families
from hornbeam._errors import XGBoostError
from hornbeam._forest import Forest
from hornbeam._inputs import warn
from hornbeam._model import Model
from hornbeam._predict import forest_leaves, predict_leaves

from .classic import (
    MOST_INT,
    ClassicEstimator,
    Constraints,
    Doubles,
    count_from,
    extended,
    mean_tree_importances,
)
from .classic_rows import NO_CODES, NO_VALUES, TrainingRows, total_weight
from .classic_rules import TREE_CONSTRAINTS, tree_params, tree_rules
from .forest_columns import monotone_directions, with_categories

_LEAVES_AT_ONCE = 2**22


@dataclass(kw_only=True)
class ForestTargets:
    """What the trees learn: `codes` of `n_classes`, or else `values` as [output][row]."""

    codes: NDArray[np.int32] = field(default_factory=lambda: NO_CODES)
    n_classes: int = 0
    values: Doubles = field(default_factory=lambda: NO_VALUES)
    balanced: NDArray[np.int32] = field(default_factory=lambda: NO_CODES)
    # The given y, as an out-of-bag score takes it.
    truth: NDArray[Any]
    classes: NDArray[Any] | None = None
    extras: dict[str, Any] = field(default_factory=dict)


class RandomForest(MultiOutputMixin, ClassicEstimator):
    """The mean of trees that each see a resample of the rows and a few columns at every node."""

    _parameter_constraints: ClassVar[Constraints] = {
        **ClassicEstimator._parameter_constraints,
        **TREE_CONSTRAINTS,
        "bootstrap": ["boolean"],
        "oob_score": ["boolean", callable],
        "verbose": ["verbose"],
        "warm_start": ["boolean"],
        "max_samples": [count_from(1), Interval(RealNotInt, 0, None, closed="neither"), None],
        "monotonic_cst": ["array-like", None],
        "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
    }

    def _read_targets(self, rows: TrainingRows, y: Any, earlier: Model | None) -> ForestTargets:
        raise NotImplementedError

    def _score_out_of_bag(
        self, targets: ForestTargets, means: Doubles, metric: Callable[..., float] | None
    ) -> tuple[Doubles, float]:
        """The predictions to keep, and their score."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grows the trees, or with `warm_start` adds to them.

        In a bootstrap, a row's weight is its chance of being drawn.
        """
        self._validate_params()
        for name in ("max_samples", "oob_score"):
            if getattr(self, name) and not self.bootstrap:
                raise XGBoostError(f"{name} is only available if bootstrap=True.")
        earlier = self._model_to_continue()
        rows = TrainingRows(with_categories(X, self.categorical_features), sample_weight, earlier)
        targets = self._read_targets(rows, y, earlier)
        if earlier and earlier.forest.n_trees == self.n_estimators:
            warn("Warm-start fitting without increasing n_estimators adds no trees.")
            model = earlier
        else:
            model = self._grow(rows, targets, earlier)
        if self.oob_score:
            metric = self.oob_score if callable(self.oob_score) else None
            kept, score = self._score_out_of_bag(targets, self._out_of_bag(model, rows), metric)
            model = model.replace(extras={**model.extras, "oob": kept, "oob_score": score})
        return self._finish(model)

    def _n_draws(self, rows: TrainingRows) -> int:
        if not self.bootstrap:
            return 0
        if self.max_samples is None or isinstance(self.max_samples, Integral):
            return int(self.max_samples or len(rows))
        n_draws = max(1, int(self.max_samples * total_weight(rows.weights, len(rows))))
        if n_draws > MOST_INT:
            raise XGBoostError(f"max_samples asks for {n_draws:,} rows; the limit is {MOST_INT:,}.")
        if n_draws < max(10, len(rows) ** (1 / 3)):
            warn(
                f"max_samples={self.max_samples} is a share of the total weight, and gives each "
                f"tree only {n_draws} rows. An integer gives the number of rows itself."
            )
        return n_draws

    def _grow(self, rows: TrainingRows, targets: ForestTargets, earlier: Model | None) -> Model:
        began, n_threads = time.monotonic(), self._threads()
        before = earlier.extras if earlier else {}
        first = earlier.forest.n_trees if earlier else 0
        seed = self._seed(int(before["seeds"][-1]) if earlier else None)
        n_new, n_draws, weights = self.n_estimators - first, self._n_draws(rows), rows.weights
        n_targets = targets.truth.size // rows.n_given
        shape = len(rows), rows.schema.n_features
        params = tree_params(self, self.criterion)
        one_output = n_targets == 1 and targets.n_classes <= 2
        params["monotonic_cst"] = monotone_directions(self.monotonic_cst, rows.schema, one_output)
        rules = tree_rules(
            params | ({} if targets.n_classes else {"criterion": "squared_error"}),
            shape,
            n_draws or total_weight(weights, len(rows)),
            n_summed=n_targets,
        )
        forest, node_rows, node_variance = families.grow_random_forest(
            rows.bin(self.max_bin, n_threads),
            rules,
            targets.codes,
            targets.n_classes,
            targets.values,
            targets.balanced,
            weights,
            n_draws,
            seed,
            first,
            n_new,
            n_threads,
        )
        if self.verbose:
            print(f"Grew {n_new} trees in {time.monotonic() - began:.2f}s.")
        arrays = {
            "node_rows": node_rows,
            "node_variance": node_variance,
            "seeds": np.full(n_new, seed),
        }
        extras = extended(earlier, arrays) | targets.extras
        extras |= {
            "tree_params": [*before.get("tree_params", []), [n_new, params]],
            "n_rows": rows.n_given,
            "n_targets": n_targets,
            "n_draws": n_draws,
            "row_weights": NO_VALUES if rows.given_weights is None else rows.given_weights.copy(),
        }
        forest = Forest.concatenate([earlier.forest, forest]) if earlier else forest
        forest = forest.replace(tree_weight=np.full(forest.n_trees, 1 / forest.n_trees))
        return Model(forest=forest, schema=rows.schema, classes=targets.classes, extras=extras)

    def _out_of_bag(self, model: Model, rows: TrainingRows) -> Doubles:
        """For each row, the mean leaf of the trees that didn't draw it."""
        forest = model.forest
        sums, counts = np.zeros((rows.n_given, forest.n_outputs)), np.zeros((rows.n_given, 1))
        step = max(1, _LEAVES_AT_ONCE // rows.n_given)
        for first in range(0, forest.n_trees, step):
            trees = first, min(first + step, forest.n_trees)
            leaves = forest_leaves(forest, rows.matrix, rounds=trees, n_threads=self._threads())
            unseen = np.stack([_draw_counts(model, tree) == 0 for tree in range(*trees)], axis=1)
            nodes = (leaves + forest.tree_offsets[slice(*trees)])[unseen]
            n_unseen = unseen.sum(axis=1)
            picks = np.ones(len(nodes)), nodes, np.concatenate([[0], np.cumsum(n_unseen)])
            sums += sparse.csr_array(picks, (rows.n_given, len(forest.left))) @ forest.value
            counts[:, 0] += n_unseen
        if not counts.all():
            warn("Some inputs do not have OOB scores, since every tree drew them. Add trees.")
        return sums / np.maximum(counts, 1)

    def _out_of_bag_result(self, name: str) -> Any:
        extras = self._fitted().extras
        if name not in extras:
            raise AttributeError("Out-of-bag results need oob_score=True.")
        return extras[name]

    def _importances(self, model: Model) -> Doubles:
        return mean_tree_importances(model.forest)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Each row's leaves, of shape (rows, trees)."""
        return predict_leaves(self._fitted(), X, n_threads=self._threads()).astype(np.intp)

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.int64]]:
        """A sparse matrix of the nodes that each row visits, and where each tree's nodes start."""
        paths = sparse.hstack([tree.decision_path(X) for tree in self.estimators_], format="csr")
        return paths, self._model.forest.tree_offsets.copy()

    @property
    def estimator(self) -> Any:
        """An unfitted scikit-learn tree with the forest's tree parameters."""
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        kind = DecisionTreeClassifier if is_classifier(self) else DecisionTreeRegressor
        return kind(**tree_params(self, self.criterion), monotonic_cst=self.monotonic_cst)

    @property
    def estimator_(self) -> Any:
        """The same as `estimator`, once the forest is fitted."""
        self._fitted()
        return self.estimator

    @property
    def is_categorical_(self) -> NDArray[np.bool_] | None:
        """Which columns split as categories, or None if none does."""
        schema = self._fitted().schema
        mask = np.array([schema.encoding(at).n_categories > 0 for at in range(schema.n_features)])
        return mask if mask.any() else None

    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return int(self._fitted().extras["n_targets"])

    @property
    def oob_score_(self) -> float:
        """The score of the training rows, each predicted by the trees that didn't draw it."""
        return float(self._out_of_bag_result("oob_score"))

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows that each tree drew, in ascending order."""
        model = self._fitted()
        rows = np.arange(model.extras["n_rows"], dtype=np.int32)
        return [np.repeat(rows, _draw_counts(model, t)) for t in range(model.forest.n_trees)]


def _draw_counts(model: Model, tree: int) -> NDArray[np.intp]:
    """How often a tree drew each of the given rows."""
    extras = model.extras
    if not extras["n_draws"]:
        return np.ones(extras["n_rows"], np.intp)
    counts = np.zeros(extras["n_rows"], np.intp)
    weights = extras["row_weights"]
    eligible = weights > 0 if len(weights) else slice(None)
    chances = NO_VALUES if (weights[eligible] == 1).all() else weights[eligible]
    counts[eligible] = families.bootstrap_counts(
        len(counts[eligible]), chances, extras["n_draws"], extras["seeds"][tree], tree
    )
    return counts
