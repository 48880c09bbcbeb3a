"""An objective together with its parameters."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hornbeam._core import objective as engine
from hornbeam._core.objective import Link
from hornbeam._errors import XGBoostError

from .table import OBJECTIVES, OLD_NAMES, OPTIONS, VARIANTS, Row, Variant
from .targets import Floats, Targets, class_numbers

_PARAMETERS = {name for row in OBJECTIVES.values() for name in row.parameters}
_PARAMETERS |= {variant.parameter for variant in VARIANTS.values()}

# Where a label is far below its prediction, Newton's step for gamma grows exponentially.
_LARGEST_STEPS = {"count:poisson": 0.7, "reg:gamma": 30.0}


def unknown_name(kind: str, name: str, known: Iterable[str]) -> XGBoostError:
    """The error for a misspelt objective or metric."""
    names = list(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"The choices are {', '.join(names)}."
    return XGBoostError(f"Unknown {kind} {name!r}. {hint}")


def make_loss(name: str, params: Mapping[str, Any] | None = None) -> Loss:
    """The objective `name`. Of `params`, it keeps those that some objective reads, unless None."""
    name = OLD_NAMES.get(name, name)
    if name not in OBJECTIVES:
        raise unknown_name("objective", name, OBJECTIVES)
    given = (params or {}).items()
    kept = {key: value for key, value in given if key in _PARAMETERS and value is not None}
    if name != "count:poisson":
        kept.pop("max_delta_step", None)
    return Loss(name, kept)


@dataclass(frozen=True)
class Loss:
    """`name` and `params` are a Model's `objective` and `objective_params`."""

    name: str
    params: Mapping[str, Any]

    @property
    def row(self) -> Row:
        """The objective's row of the table."""
        return OBJECTIVES[self.name]

    @property
    def _form(self) -> Row | Variant:
        variant = VARIANTS.get(self.name)
        return variant if variant and self.params.get(variant.parameter) else self.row

    @property
    def link(self) -> Link:
        """What turns margins into predictions."""
        return self._form.link

    @property
    def is_ranking(self) -> bool:
        """Whether it learns an order within queries."""
        return self.name.startswith("rank:")

    @property
    def max_delta_step(self) -> float | None:
        """The objective's own bound on leaf values, if it has one."""
        step: float | None = self.params.get("max_delta_step", _LARGEST_STEPS.get(self.name))
        return step

    @property
    def default_metric(self) -> str:
        """The name of the metric that evaluation sets get unless another is asked for."""
        options = self.options(1)
        if self.name == "reg:tweedie":
            return f"{self.row.metric}@{options.variance_power:g}"
        if self.is_ranking and not options.sample_pairs:
            return f"{self.row.metric}@{options.pairs_per_row}"
        return self.row.metric

    def levels(self, kind: str) -> list[float]:
        """The ascending levels of `kind`, which is "quantile" or "expectile"."""
        name = f"{kind}_alpha"
        levels = np.asarray(self.params.get(name, []), dtype=np.float64).reshape(-1)
        if not levels.size:
            raise XGBoostError(f"The {kind} loss needs {name}, such as 0.5 or [0.1, 0.5, 0.9].")
        if not (levels[0] >= 0 and levels[-1] <= 1 and np.all(levels[1:] >= levels[:-1])):
            raise XGBoostError(
                f"{name} must be in ascending order and from 0 to 1, but it is {levels.tolist()}."
            )
        return [float(level) for level in levels]

    def n_outputs(self, targets: Targets) -> int:
        """The number of margins a row has."""
        n_classes = int(self.params.get("num_class", 0))
        if self.row.kernel == "softmax" and n_classes < 1:
            raise XGBoostError(f"{self.name} needs num_class, the number of classes.")
        if self.row.kernel == "softmax" or n_classes > 1:
            return n_classes
        if self.row.kernel in ("quantile", "expectile"):
            return len(self.levels(self.row.kernel))
        return targets.n_labels

    def adapted_to(
        self, targets: Targets, n_threads: int, base_margin: Floats | None = None
    ) -> Loss:
        """The loss for a new model: this one, unless its link can't learn labels of this scale.

        Margins mean something else under the other link, so a `base_margin`, of shape (outputs,
        rows), picks the link under which it fits better.
        """
        if self.name not in VARIANTS:
            return self
        native = targets.with_labels(self.name, self.row.labels, several=self.row.several_labels)
        other = Loss(self.name, {**self.params, VARIANTS[self.name].parameter: True})
        if self.link == Link.chained:
            suits = self.n_outputs(targets) == 1 or 1 / 4 <= native.spread(n_threads) <= 4
        else:
            lows, highs = zip(*native.ranges(), strict=True)
            suits = min(lows) < 0 or max(highs) <= max(100, 10 * min(lows))
        if suits or base_margin is None:
            return self if suits else other

        def misfit(loss: Loss) -> float:
            options = loss.options(len(base_margin))
            options.levels = self.levels("expectile") if self.link == Link.chained else []
            evaluate = engine.Evaluator(self.row.metric, native, options, n_threads)
            return float(np.nan_to_num(evaluate(base_margin, n_threads), nan=np.inf))

        return min(other, self, key=misfit)

    @property
    def stand_in(self) -> Loss:
        """A loss with the same link that XGBoost knows: this one, unless it was adapted."""
        if self.link == self.row.link:
            return self
        if self.link == Link.sorted:
            return Loss("reg:quantileerror", {"quantile_alpha": self.levels("expectile")})
        return Loss("reg:tweedie", {})

    def bind(self, targets: Targets, n_threads: int, seed: int = 0) -> engine.Objective:
        """The engine's objective, once the labels are checked."""
        options = self.options(self.n_outputs(targets))
        options.seed = seed
        kernel, domain = self._form.kernel, self.row.labels
        if kernel == "softmax":
            domain = class_numbers(options.n_outputs)
        elif self.params.get("num_class", 0) > 1:
            raise XGBoostError(
                f"num_class is {self.params['num_class']}, but {self.name} has no classes to "
                "count. Leave num_class out, or use multi:softprob."
            )
        if "scale_pos_weight" not in self.row.parameters:
            options.scale_pos_weight = 1
        if kernel in ("quantile", "expectile"):
            options.levels = self.levels(kernel)
        if self.link == Link.chained and options.n_outputs > 1:
            kernel = "chained_expectiles"
        if kernel == "aft":
            kernel, native = f"aft {self.distribution}", targets.with_intervals(self.name, log=True)
        else:
            native = targets.with_labels(self.name, domain, several=self.row.several_labels)
        return engine.Objective(kernel, native, options, n_threads)

    @property
    def distribution(self) -> str:
        """The noise of the accelerated failure time model."""
        return str(self.params.get("aft_loss_distribution", "normal"))

    def options(self, n_outputs: int) -> engine.LossOptions:
        """The parameters as the engine takes them."""
        options = engine.LossOptions()
        options.link = self.link
        options.n_outputs = n_outputs
        for name, option in OPTIONS.items():
            if name in self.params:
                setattr(options, option, self.params[name])
        options.max_delta_step = self.max_delta_step or 0
        options.sample_pairs = self.params.get("lambdarank_pair_method") == "mean"
        default_pairs = 1 if options.sample_pairs else 32
        options.pairs_per_row = self.params.get("lambdarank_num_pair_per_sample", default_pairs)
        return options

    def to_margin(self, base_score: ArrayLike, n_outputs: int) -> Floats:
        """The margin of each output, from one `base_score` or from one for each."""
        scores = np.array(base_score, dtype=np.float64).reshape(-1)
        if scores.size not in (1, n_outputs):
            raise XGBoostError(f"base_score has {scores.size} values for {n_outputs} outputs.")
        margins = engine.invert_link(self.link, np.resize(scores, n_outputs))
        need = {Link.logistic: "from 0 to 1", Link.exp: "positive"}.get(self.link, "finite")
        if not np.isfinite(margins).all():
            raise XGBoostError(
                f"base_score must be {need} for {self.name}, but it is {scores.tolist()}."
            )
        return margins

    def to_base_score(self, margins: ArrayLike) -> Floats:
        """The reverse of `to_margin`."""
        margins = np.array(margins, dtype=np.float64).reshape(-1)
        if self.link not in (Link.logistic, Link.exp, Link.chained):
            return margins
        scores: Floats = engine.apply_link(self.link, margins[np.newaxis])[0]
        if self.link == Link.logistic:
            # Labels that are all 0 or all 1 have that as their base score.
            scores = np.where(np.abs(margins) == self.to_margin(1, 1), np.round(scores), scores)
        return scores
