"""The built-in search spaces, and the user's changes to them."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hornbeam._errors import XGBoostError
from hornbeam._params import PARAMETERS

# For each parameter, its range and the value that the first trial takes.
Space = dict[str, tuple[BaseDistribution, Any]]

XGB: Space = {
    "learning_rate": (FloatDistribution(0.025, 0.2, log=True), 0.06),
    "max_depth": (IntDistribution(2, 12), 7),
    "min_child_weight": (FloatDistribution(0.05, 30, log=True), 0.5),
    "reg_lambda": (FloatDistribution(0.1, 100, log=True), 3.0),
    "subsample": (FloatDistribution(0.5, 1), 0.85),
    "colsample_bynode": (FloatDistribution(0.15, 1), 0.45),
}
GRADIENT_BOOSTING: Space = {
    "learning_rate": (FloatDistribution(0.025, 0.2, log=True), 0.06),
    "max_depth": (IntDistribution(2, 10), 5),
    "min_samples_leaf": (IntDistribution(1, 100, log=True), 10),
    "subsample": (FloatDistribution(0.5, 1), 0.85),
    "max_features": (FloatDistribution(0.15, 1), 0.45),
}
_ADABOOST: Space = {"learning_rate": (FloatDistribution(0.05, 1.5, log=True), 0.5)}
_ADABOOST_TREE: Space = {
    "max_depth": (IntDistribution(1, 10), 4),
    "min_samples_leaf": (IntDistribution(1, 50, log=True), 3),
}

# These act where the data is read or a trial is stopped and scored, which is alike in all trials.
_NOT_SEARCHABLE = {
    *("missing", "feature_types", "feature_weights", "enable_categorical", "eval_metric"),
    *("early_stopping_rounds", "n_iter_no_change", "validation_fraction", "callbacks"),
}


def _without(space: Space, names: Iterable[str]) -> Space:
    """The space less those parameters, under any of their names."""
    given = set(names)
    aliased = {row.name for row in PARAMETERS.values() if given.intersection(row.aliases)}
    return {name: entry for name, entry in space.items() if name not in given | aliased}


def unset(space: Space, estimator: Any) -> Space:
    """The part of a space that the estimator leaves at its defaults."""
    given, defaults = estimator.get_params(deep=False), type(estimator)().get_params()
    is_set = [k for k, v in given.items() if v is not None and repr(v) != repr(defaults.get(k))]
    return _without(space, is_set)


def for_adaboost(estimator: Any) -> Space:
    """It covers a weak learner that is a tree, and gives the estimator its default one if none."""
    classifies = is_classifier(estimator)
    kind = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    of_tree = (
        unset(_ADABOOST_TREE, estimator.estimator) if type(estimator.estimator) is kind else {}
    )
    if estimator.estimator is None:
        estimator.estimator, of_tree = kind(max_depth=1 if classifies else 3), _ADABOOST_TREE
    return unset(_ADABOOST, estimator) | {f"estimator__{k}": v for k, v in of_tree.items()}


def changed(space: Space, changes: Mapping[str, Any]) -> Space:
    """The space with the user's ranges in place of its own. None takes a parameter out."""
    ranges = {name: given for name, given in changes.items() if given is not None}
    added: Space = {name: (_read_range(name, given), None) for name, given in ranges.items()}
    return _without(space, changes) | added


def check_searchable(names: Iterable[str]) -> None:
    """Refuses a parameter that a trial would ignore."""
    for name in sorted(_NOT_SEARCHABLE.intersection(names)):
        raise XGBoostError(f"tune can't search {name}. Set it on the estimator.")


def _read_range(name: str, given: Any) -> BaseDistribution:
    if isinstance(given, BaseDistribution):
        return given
    if isinstance(given, list | range):
        return CategoricalDistribution(list(given))
    if isinstance(given, tuple) and len(given) >= 2 and given[2:] in ((), ("log",)):
        whole = all(isinstance(end, Integral) for end in given[:2])
        kind = IntDistribution if whole else FloatDistribution
        return kind(given[0], given[1], log=len(given) == 3)
    raise TypeError(
        f"space[{name!r}] must be (low, high), (low, high, 'log'), a list of choices, an Optuna "
        f"distribution or None, but it is {given!r}. To fix a value, set it on the estimator."
    )


def suggest(space: Space, trial: Any) -> dict[str, Any]:
    """A value for each parameter."""
    values = {}
    for name, (span, _) in space.items():
        if isinstance(span, CategoricalDistribution):
            values[name] = trial.suggest_categorical(name, span.choices)
        else:
            draw = trial.suggest_int if isinstance(span, IntDistribution) else trial.suggest_float
            values[name] = draw(name, span.low, span.high, step=span.step, log=span.log)
    return values
