"""The validation that every loader ends in."""

import math
from types import NoneType

from hornbeam import _core
from hornbeam._limits import MAX_OUTPUTS, check_limit
from hornbeam._model import Model


def expect(condition: object, fault: str) -> None:
    """Raises ValueError unless `condition` holds. `fault` completes "The file is damaged: "."""
    if not condition:
        raise ValueError(fault)


def validate(model: Model) -> None:
    """Raises ValueError unless the trees are sound and the rest of the model agrees with them."""
    forest = model.forest
    for name, value, types in (
        ("n_features", forest.n_features, (int,)),
        ("float32_inputs", forest.float32_inputs, (bool,)),
        ("absent_is_missing", forest.absent_is_missing, (bool,)),
        ("estimator", model.estimator, (str,)),
        ("objective", model.objective, (str,)),
        ("margin_scale", model.margin_scale, (int, float)),
        ("best_iteration", model.best_iteration, (int, NoneType)),
        ("best_score", model.best_score, (int, float, NoneType)),
        *(("an attribute", value, (str,)) for value in model.attributes.values()),
    ):
        expect(type(value) in types, f"{name} has the wrong type")
    expect(forest.combine in ("sum", "weighted_median"), "its trees combine in an unknown way")
    n_columns = model.schema.n_features + (len(model.derived.sources) if model.derived else 0)
    expect(forest.n_features == n_columns, "its trees and its columns disagree")
    check_limit(forest.n_outputs, MAX_OUTPUTS, "outputs in the model file")
    _core.model.validate(forest)

    expect(math.isfinite(model.margin_scale), "margin_scale is not finite")
    if model.best_iteration is not None:
        expect(0 <= model.best_iteration < forest.n_rounds, "best_iteration is out of range")
