"""One call of a gradient boosting estimator's `fit`."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from hornbeam._config import get_config
from hornbeam._core import families
from hornbeam._errors import XGBoostError
from hornbeam._forest import Forest
from hornbeam._inputs import encode_array, read_margins
from hornbeam._model import Model
from hornbeam._predict import forest_margins
from hornbeam._progress import Progress

from .classic import Doubles, extended
from .classic_rows import TrainingRows, total_weight
from .classic_rules import tree_params, tree_rules
from .gbm_custom import CustomLoss
from .gbm_losses import LossPlan

if TYPE_CHECKING:
    from .gbm_base import GradientBoosting

Monitor = Callable[[int, Any, dict[str, Any]], Any]


def initial_margins(init: Any, plan: LossPlan, X: Any) -> Doubles:
    """The margins of a fitted `init` estimator, of shape (rows, outputs)."""
    found = plan.margins_of(init.predict_proba(X)) if plan.n_classes else init.predict(X)
    return read_margins(found, X.shape[0], plan.n_outputs, name="The output of init").T


class StageTraining:
    """Sets the engine up from an estimator's parameters, and turns its results into a `Model`."""

    def __init__(
        self,
        estimator: GradientBoosting,
        rows: TrainingRows,
        labels: Doubles,
        classes: NDArray[Any] | None,
        earlier: Model | None,
    ) -> None:
        self.estimator, self.rows, self.classes, self.earlier = estimator, rows, classes, earlier
        self.plan = estimator._plan(classes)
        self.n_threads = estimator._threads()
        self.seed = estimator._seed(earlier.extras["seed"] if earlier else None)
        self.first_stage = earlier.forest.n_rounds if earlier else 0
        self.foreign = estimator._foreign if earlier else ()
        self.n_training = self._hold_out(labels) if estimator.n_iter_no_change else len(rows)
        self.labels, self.weights = rows.pick(labels), rows.weights
        self.custom = None
        if self.plan.kind is None:
            self.custom = CustomLoss(estimator.loss, self.labels, classes is not None)
            if estimator.n_iter_no_change and not self.custom.has_value:
                raise XGBoostError("n_iter_no_change needs a loss with a `loss(y, raw)` method.")
        self.intercept = earlier.forest.intercept if earlier else self._fit_start()
        self.n_drawn = 0
        if estimator.subsample < 1:
            self.n_drawn = max(1, int(estimator.subsample * self.n_training))
        self.params = tree_params(estimator, "squared_error")
        self.engine = self._make_engine()

    def _hold_out(self, labels: Doubles) -> int:
        """Moves the validation rows to the end, and returns how many come before them."""
        from sklearn.model_selection import train_test_split

        rows = self.rows.pick(np.arange(self.rows.n_given))
        training, validation = train_test_split(
            rows,
            test_size=self.estimator.validation_fraction,
            random_state=self.seed,
            stratify=None if self.classes is None else labels[rows],
        )
        if self.classes is not None and not np.isin(labels[validation], labels[training]).all():
            raise XGBoostError(
                "The training data after the early stopping split lacks a class. "
                "Lower validation_fraction."
            )
        self.rows.order = np.concatenate([np.sort(training), np.sort(validation)])
        return len(training)

    def _fit_start(self) -> Doubles:
        """Fits `init`, and returns the intercept."""
        init = self.estimator.init
        labels, weights = self.labels[: self.n_training], self.weights[: self.n_training]
        if init is None:
            start = self.plan.best_constant(labels, weights)
            if self.custom is None:
                return start
            all_weights = np.zeros(len(self.labels))
            all_weights[: self.n_training] = weights if len(weights) else 1
            return self.custom.minimiser(start, all_weights)
        if not isinstance(init, str):
            self.foreign = (clone(init, safe=False),)
            X = self.rows.pick(encode_array(self.rows.table, self.rows.schema))[: self.n_training]
            self._fit_init(self.foreign[0], X, labels)
        return np.zeros(self.plan.n_outputs)

    def _fit_init(self, init: Any, X: Any, labels: Doubles) -> None:
        if self.rows.given_weights is None:
            init.fit(X, labels)
            return
        weights = self.rows.pick(self.rows.given_weights)[: self.n_training]
        try:
            init.fit(X, labels, sample_weight=weights)
        except (TypeError, ValueError) as error:
            if "sample_weight" not in str(error):
                raise
            raise XGBoostError(
                f"The initial estimator {type(init).__name__} does not support sample weights."
            ) from error

    def _margins(self) -> Doubles:
        """Of shape (outputs, rows)."""
        rows, start = self.rows, None
        if self.foreign:
            X = encode_array(rows.table, rows.schema)
            start = initial_margins(self.foreign[0], self.plan, X)
        if self.earlier:
            forest = self.earlier.forest
            start = forest_margins(forest, rows.matrix, base_margin=start, n_threads=self.n_threads)
        if start is None:
            return np.repeat(self.intercept[:, None], len(rows), axis=1)
        return rows.pick(start).T

    def _make_engine(self) -> families.GradientBoosting:
        estimator, n_training = self.estimator, self.n_training
        weight = total_weight(self.weights[:n_training], n_training)
        weight *= (self.n_drawn or n_training) / n_training
        options = families.StageOptions(
            learning_rate=estimator.learning_rate,
            seed=self.seed,
            first_stage=self.first_stage,
            n_training=n_training,
            n_drawn=self.n_drawn,
            patience=estimator.n_iter_no_change or 0,
            tolerance=estimator.tol,
        )
        return families.GradientBoosting(
            self.rows.bin(estimator.max_bin, self.n_threads),
            tree_rules(self.params, (n_training, self.rows.schema.n_features), weight),
            self.custom or int(self.plan.kind or 0),
            self.plan.level,
            self.labels,
            self.weights,
            self._margins(),
            options,
            self.n_threads,
        )

    def model(self) -> Model:
        """The model so far."""
        forest, node_rows, node_variance = self.engine.trees()
        in_bag, out_of_bag, at_start = self.engine.scores()
        improvements = np.zeros(len(in_bag))
        if self.n_drawn:
            if self.earlier and self.earlier.extras["oob_scores"][-1]:
                at_start = self.earlier.extras["oob_scores"][-1]
            improvements = -np.diff(out_of_bag, prepend=at_start)
        arrays = {
            "node_rows": node_rows,
            "node_variance": node_variance,
            "train_score": in_bag,
            "oob_scores": out_of_bag if self.n_drawn else np.zeros(len(in_bag)),
            "oob_improvement": improvements,
        }
        before = self.earlier.extras if self.earlier else {}
        extras = extended(self.earlier, arrays) | {
            "seed": self.seed,
            "subsampled": bool(self.n_drawn or before.get("subsampled")),
            "tree_params": [*before.get("tree_params", []), [len(in_bag), self.params]],
        }
        forest = forest.replace(intercept=self.intercept)
        if self.earlier:
            forest = Forest.concatenate([self.earlier.forest, forest])
        return Model(
            forest=forest,
            schema=self.rows.schema,
            classes=self.classes,
            extras=extras,
            **self.plan.link,
        )

    def run(self, monitor: Monitor | None) -> None:
        """Adds stages until there are enough, or validation or the monitor says to stop."""
        estimator = self.estimator
        log = _StageLog(self) if estimator.verbose else None
        quiet = log is not None or get_config()["verbosity"] == 0
        with Progress(estimator.n_estimators - self.first_stage, wanted=not quiet) as progress:
            stopped = False
            while progress.done < progress.total and not stopped:
                step = 1 if log or monitor else progress.next_step()
                stopped = self.engine.advance(step, self.n_threads)
                progress.advance(step)
                if log:
                    log.report(progress.done, progress.total)
                if monitor and self._ask(monitor, self.first_stage + progress.done - 1):
                    break

    def _ask(self, monitor: Monitor, stage: int) -> bool:
        self.estimator._finish(self.model(), self.foreign)
        state = {
            "self": self.estimator,
            "i": stage,
            "y": self.labels[: self.n_training].copy(),
            "raw_predictions": self.engine.margins().T[: self.n_training],
        }
        return bool(monitor(stage, self.estimator, state))


class _StageLog:
    """scikit-learn's table of losses. At `verbose=1`, lines thin out tenfold each decade."""

    def __init__(self, training: StageTraining) -> None:
        self.training = training
        self.start = time.monotonic()
        headings = ["Train Loss", *["OOB Improve"] * bool(training.n_drawn), "Remaining Time"]
        print(f"{'Iter':>10} " + "".join(f"{heading:>16} " for heading in headings))

    def report(self, done: int, total: int) -> None:
        training = self.training
        if training.estimator.verbose == 1 and done % 10 ** (len(str(done)) - 1):
            return
        in_bag, out_of_bag, at_start = training.engine.scores()
        figures = [in_bag[-1], *-np.diff(out_of_bag[-2:], prepend=at_start)[-1:]]
        left = (time.monotonic() - self.start) * (total - done) / done
        cells = [f"{figure:.4f}" for figure in figures]
        cells.append(f"{left / 60:.2f}m" if left > 60 else f"{left:.2f}s")
        print(f"{training.first_stage + done:>10} " + " ".join(f"{cell:>16}" for cell in cells))
