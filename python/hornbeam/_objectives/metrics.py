"""Every metric, declared once."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from hornbeam._core import objective as engine
from hornbeam._core.objective import Link
from hornbeam._errors import XGBoostError

from .loss import Loss, unknown_name
from .targets import (
    ABOVE_MINUS_ONE,
    NOT_NEGATIVE,
    POSITIVE,
    PROBABILITIES,
    ZERO_OR_ONE,
    Domain,
    Targets,
    class_numbers,
)


class Row(NamedTuple):
    """`argument` is the engine's option that the number after "@" sets."""

    labels: Domain | None = None
    argument: str | None = None
    maximize: bool = False
    several_labels: bool = True


METRICS = {
    "rmse": Row(),
    "rmsle": Row(ABOVE_MINUS_ONE),
    "mae": Row(),
    "mape": Row(),
    "mphe": Row(),
    "quantile": Row(),
    "expectile": Row(),
    "logloss": Row(PROBABILITIES),
    "error": Row(PROBABILITIES, "threshold"),
    "mlogloss": Row(several_labels=False),
    "merror": Row(several_labels=False),
    "auc": Row(PROBABILITIES, maximize=True),
    "aucpr": Row(PROBABILITIES, maximize=True),
    "ams": Row(PROBABILITIES, "threshold", maximize=True, several_labels=False),
    "poisson-nloglik": Row(NOT_NEGATIVE),
    "gamma-nloglik": Row(NOT_NEGATIVE),
    "gamma-deviance": Row(POSITIVE),
    "tweedie-nloglik": Row(NOT_NEGATIVE, "variance_power"),
    "cox-nloglik": Row(several_labels=False),
    "aft-nloglik": Row(),
    "interval-regression-accuracy": Row(maximize=True),
    "ndcg": Row(NOT_NEGATIVE, "top", maximize=True, several_labels=False),
    "map": Row(ZERO_OR_ONE, "top", maximize=True, several_labels=False),
    "pre": Row(ZERO_OR_ONE, "top", maximize=True, several_labels=False),
}

_FOR_CLASSES = ("mlogloss", "merror", "auc", "aucpr")
_NAME = re.compile(r"(?P<kind>.*?)(@(?P<argument>.*?))?(?P<minus>-?)", re.DOTALL)


def _read_argument(name: str, kind: str, text: str) -> float:
    expected, accepts = {
        "error": ("a threshold, as in error@0.7", lambda x: abs(x) < float("inf")),
        "ams": ("a share from 0 to 1, as in ams@0.15", lambda x: 0 <= x <= 1),
        "tweedie-nloglik": ("a power from 1 to below 2, as in @1.5", lambda x: 1 <= x < 2),
    }.get(kind, (f"a number of ranks, as in {kind}@10", lambda x: 1 <= x < 2**63 and x % 1 == 0))
    try:
        if accepts(value := float(text)):  # type: ignore[no-untyped-call]
            return value
    except ValueError:
        pass
    raise XGBoostError(f"The metric {name!r} needs {expected}.")


def make_metric(name: str) -> Metric:
    """The metric that `eval_metric` calls `name`, such as "auc", "error@0.7" or "ndcg@10-"."""
    parts = _NAME.fullmatch(name)
    if parts is None or parts["kind"] not in METRICS:
        raise unknown_name("metric", name, METRICS)
    kind, text = parts["kind"], parts["argument"]
    if (text is not None and not METRICS[kind].argument) or (
        parts["minus"] and METRICS[kind].argument != "top"
    ):
        raise unknown_name("metric", name, METRICS)
    if text is None:
        text = {"ams": "", "pre": "32"}.get(kind)  # an empty text is refused below
    argument = None if text is None else _read_argument(name, kind, text)
    return Metric(name, kind, argument, bool(parts["minus"]))


@dataclass(frozen=True)
class Metric:
    """`name` is the metric as it was asked for, which is how logs show it."""

    name: str
    kind: str
    argument: float | None
    scores_empty_queries_zero: bool

    @property
    def maximize(self) -> bool:
        """Whether larger values are better."""
        return METRICS[self.kind].maximize

    def bind(
        self, loss: Loss, targets: Targets, n_threads: int, n_outputs: int | None = None
    ) -> engine.Evaluator:
        """A function of (margins, n_threads), for margins of shape (outputs, rows) from `loss`."""
        row, user = METRICS[self.kind], f"The metric {self.name}"
        options = self._options(loss, n_outputs or loss.n_outputs(targets))
        if self.kind in ("aft-nloglik", "interval-regression-accuracy"):
            self._require_outputs(options.n_outputs, 1)
            log = self.kind == "aft-nloglik"
            if log:
                options.link = Link.exp  # whatever the objective, margins are read as log times
            kernel = f"{self.kind} {loss.distribution}" if log else self.kind
            native = targets.with_intervals(user, log=log)
            return engine.Evaluator(kernel, native, options, n_threads)

        kernel, domain = self.kind, row.labels
        has_classes = loss.row.kernel == "softmax" or loss.params.get("num_class", 0) > 1
        if self.kind in ("mlogloss", "merror"):
            has_classes |= options.n_outputs > targets.n_labels  # from a custom objective
        if self.kind in _FOR_CLASSES and has_classes:
            domain = class_numbers(options.n_outputs)
            targets.check_labels(user, None, several=False)
        elif self.kind in ("mlogloss", "merror"):
            raise XGBoostError(
                f"{user} needs a margin for each class, which {loss.name} doesn't give. "
                f"Use {self.kind[1:]}, or the objective multi:softprob."
            )
        elif self.kind in ("quantile", "expectile") and len(options.levels) > 1:
            self._require_outputs(options.n_outputs, len(options.levels))
            targets.check_labels(user, None, several=False)
        else:
            self._require_outputs(options.n_outputs, targets.n_labels)
            if self.kind in ("auc", "aucpr") and targets.queries is not None:
                kernel = f"{self.kind} by query"
                domain = None if self.kind == "auc" else domain
                targets.check_labels(user, None, several=False)
        native = targets.with_labels(user, domain, several=row.several_labels)
        return engine.Evaluator(kernel, native, options, n_threads)

    def _options(self, loss: Loss, n_outputs: int) -> engine.LossOptions:
        options = loss.options(n_outputs)
        if options.link == Link.argmax:
            options.link = Link.softmax
        if loss.name == "binary:logitraw" and self.name in ("logloss", "error"):
            options.link = Link.logistic
        if self.kind in ("quantile", "expectile"):
            options.levels = loss.levels(self.kind)
        option = METRICS[self.kind].argument
        if option is not None and self.argument is not None:
            setattr(options, option, int(self.argument) if option == "top" else self.argument)
        options.empty_query_score = 0 if self.scores_empty_queries_zero else 1
        return options

    def _require_outputs(self, n_outputs: int, expected: int) -> None:
        if n_outputs != expected:
            hint = " For several classes, use mlogloss, merror or auc." if expected == 1 else ""
            raise XGBoostError(
                f"The metric {self.name} needs {expected} prediction(s) a row, "
                f"but the model makes {n_outputs}.{hint}"
            )
