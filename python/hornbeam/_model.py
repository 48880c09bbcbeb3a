"""The record of a fitted model, which every file format reads and writes."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from hornbeam._forest import Forest

if TYPE_CHECKING:
    from hornbeam._derived import Derived
    from hornbeam._inputs import Schema


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """Everything that a fitted model of any family is. Nothing in it changes: use `replace`.

    A prediction is the link of `objective` applied to `margin_scale` times the forest's margin.
    A family with a loss of its own names the objective that has the same link. A classifier whose
    margins are already probabilities, such as a random forest, names "reg:squarederror".

    `params` and `extras` may hold None, booleans, numbers, strings, arrays, random states,
    scikit-learn's unfitted decision trees, and lists, tuples and dicts of those. Files hold no
    code, so a parameter of any other kind, such as a custom loss, is left out of them.
    """

    forest: Forest
    schema: Schema
    classes: NDArray[Any] | None = None
    # Columns computed from those of `schema`. The forest numbers them after the user's.
    derived: Derived | None = None

    objective: str = "reg:squarederror"
    objective_params: Mapping[str, Any] = field(default_factory=dict)
    margin_scale: float = 1.0

    # The name of a class that `hornbeam` exports, and the arguments that build it again.
    estimator: str = "Booster"
    params: Mapping[str, Any] = field(default_factory=dict)

    best_iteration: int | None = None
    best_score: float | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    # A family's own fitted attributes.
    extras: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n_best_rounds(self) -> int:
        """The number of rounds that predictions use by default."""
        return self.forest.n_rounds if self.best_iteration is None else self.best_iteration + 1

    def importance(self, kind: str) -> NDArray[Any]:
        """`Forest.importance` for each of the user's columns, with what is derived from it."""
        if self.derived is None:
            return self.forest.importance(kind)
        if kind in ("gain", "cover"):
            counts = self.importance("weight")
            means: NDArray[Any] = self.importance(f"total_{kind}") / (counts + (counts == 0))
            return means
        return self.derived.credit(self.forest.importance(kind))

    def as_trees_see_it(self) -> Model:
        """A model that takes any derived columns as inputs, named by their formulas."""
        if self.derived is None:
            return self
        return self.replace(schema=self.derived.widen(self.schema), derived=None)

    def replace(self, **changes: Any) -> Model:
        """A model that differs in the given fields and shares the rest."""
        return dataclasses.replace(self, **changes)

    def __deepcopy__(self, memo: object) -> Model:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the native file, so it outlives changes to this class."""
        from hornbeam import formats

        # Pickle can keep labels of any class, which a file cannot.
        if self.classes is not None and self.classes.dtype == object:
            data = formats.to_bytes(self.replace(classes=None))
            return formats.load, (data,), {"classes": self.classes}
        return formats.load, (formats.to_bytes(self),)


def model_of(source: Any) -> Model:
    """The model of a `Booster` or a fitted estimator."""
    model = source._fitted() if hasattr(source, "_fitted") else getattr(source, "_model", None)
    if not isinstance(model, Model):
        raise TypeError(f"Expected a Booster or a fitted estimator, not {type(source).__name__}.")
    return model


def whole_model_of(source: Any, action: str) -> Model:
    """As `model_of`, but refuses `action` if the estimator also has learners that are no trees."""
    model = model_of(source)
    if hasattr(source, "_require_only_trees"):
        source._require_only_trees(action)
    return model
