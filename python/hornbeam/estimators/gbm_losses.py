"""Gradient boosting's losses: their names, their links, and the margins that they start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from hornbeam._core import families
from hornbeam._errors import XGBoostError

from .classic import Doubles
from .classic_odds import class_link
from .classic_rows import counts_copies, total_weight

_LEAST_CHANCE = float(np.finfo(np.float64).eps)


class LossKind(IntEnum):
    """As in `cpp/boost/families/stage_kernels.h`."""

    squared_error = 0
    absolute_error = 1
    quantile = 2
    huber = 3
    binomial = 4
    multinomial = 5
    exponential = 6


@dataclass(frozen=True)
class LossPlan:
    """A loss, and the `Model` fields that give its link. A user's own loss has no `kind`."""

    kind: LossKind | None
    level: float = 0.5
    n_classes: int = 0
    link: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def for_values(cls, loss: Any, alpha: float) -> LossPlan:
        """The plan for a regressor's `loss`."""
        return cls(LossKind[loss] if isinstance(loss, str) else None, float(alpha))

    @classmethod
    def for_classes(cls, loss: Any, n_classes: int) -> LossPlan:
        """The plan for a classifier's `loss`."""
        if loss == "exponential" and n_classes > 2:
            raise XGBoostError(
                "loss='exponential' is only suitable for a binary classification, but y has "
                f"{n_classes} classes. Use loss='log_loss'."
            )
        kind = LossKind.binomial if n_classes == 2 else LossKind.multinomial
        link = class_link(n_classes)
        if loss == "exponential" and n_classes == 2:
            kind, link = LossKind.exponential, link | {"margin_scale": 2.0}
        return cls(kind if isinstance(loss, str) or n_classes == 1 else None, 0.5, n_classes, link)

    @property
    def n_outputs(self) -> int:
        """The number of trees in a stage."""
        return self.n_classes if self.n_classes > 2 else 1

    def best_constant(self, labels: Doubles, weights: Doubles) -> Doubles:
        """The margins to start from. For a user's own loss, the margins to search from."""
        total = total_weight(weights, len(labels))
        if self.n_classes:
            codes = labels.astype(np.intp)
            counts = np.bincount(codes, weights if len(weights) else None, self.n_classes)
            return self.margins_of(counts[None] / total, np.vectorize(families.log)).ravel()
        if self.kind is None:
            return np.zeros(1)
        if self.kind == LossKind.squared_error:
            return np.array([families.exact_sum(labels, weights) / total])
        level = self.level if self.kind == LossKind.quantile else 0.5
        if counts_copies(weights):
            return np.array([families.value_at_position(labels, weights, level * (total - 1))])
        return np.array([families.weighted_quantile(labels, weights, level)])

    def margins_of(self, chances: Doubles, log: Any = np.log) -> Doubles:
        """Margins of shape (rows, outputs), from probabilities of shape (rows, classes)."""
        logs: Doubles = log(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE, dtype=np.float64))
        if self.n_classes == 2:
            return (logs[:, 1:] - logs[:, :1]) / float(self.link.get("margin_scale", 1))
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))
