"""From a `Model` and the user's table to predictions.

Every function takes the user's `X`, or a `Matrix` that is already encoded. `rounds` is XGBoost's
`iteration_range`: None or (0, 0) means up to the best round, and an end of 0 means the last.
"""

import operator
from collections.abc import Iterator
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import XGBoostError
from ._forest import Forest
from ._inputs import encode_features, read_margins
from ._model import Model
from ._objectives import make_loss

Rounds = tuple[int, int] | None
Floats = NDArray[np.float64]

_Link = _core.objective.Link
_Form = _core.infer.Form
_Finish = _core.infer.Finish

_MARGIN_TABLE = _Finish(_Link.identity, 1.0, _Form.table)
_STAGED_VALUES_AT_ONCE = 2**21

_predictors: WeakKeyDictionary[Forest, _core.infer.Predictor] = WeakKeyDictionary()


def predictor_of(forest: Forest) -> _core.infer.Predictor:
    """The forest's prepared form, which lives as long as the forest does."""
    predictor = _predictors.get(forest)
    if predictor is None:
        predictor = _predictors[forest] = _core.infer.Predictor(forest)
    return predictor


class _Prepared:
    """What a call needs to know of a model, worked out once."""

    def __init__(self, model: Model) -> None:
        self.predictor = predictor_of(model.forest)
        self.reads_arrays = model.schema.reads_arrays_as_is and model.derived is None
        self.best_rounds = range_of(model, None)

        link = make_loss(model.objective, model.objective_params).link
        scale = model.margin_scale
        single = model.forest.n_outputs == 1
        to_shares = _Link.softmax if link == _Link.argmax else link
        two_classes = single and to_shares != _Link.softmax
        self.finishes = {
            "margins": _Finish(_Link.identity, 1.0, _Form.values),
            "values": _Finish(link, scale, _Form.values),
            "probabilities": _Finish(
                to_shares, scale, _Form.complemented if two_classes else _Form.table
            ),
            "classes": _Finish(_Link.step if two_classes else _Link.argmax, 1.0, _Form.indices),
        }


_prepared: WeakKeyDictionary[Model, _Prepared] = WeakKeyDictionary()


class Prediction(Protocol):
    def __call__(
        self,
        model: Model,
        X: Any,
        *,
        missing: float | None = ...,
        rounds: Rounds = ...,
        base_margin: Any = ...,
        n_threads: int = ...,
    ) -> NDArray[Any]: ...


def _prediction(kind: str) -> Prediction:
    def predict(
        model: Model,
        X: Any,
        *,
        missing: float | None = np.nan,
        rounds: Rounds = None,
        base_margin: Any = None,
        n_threads: int = 0,
    ) -> NDArray[Any]:
        try:
            prepared = _prepared[model]
        except KeyError:
            prepared = _prepared[model] = _Prepared(model)
        predictor, finish = prepared.predictor, prepared.finishes[kind]
        first, end = prepared.best_rounds if rounds is None else range_of(model, rounds)
        usual = base_margin is None and prepared.reads_arrays
        if usual and type(X) is np.ndarray and type(missing) is float:
            result = predictor.predict_array(X, missing, first, end, finish, n_threads)
            if result is not None:
                return result
        matrix = matrix_of(model, X, missing, n_threads)
        start = start_of(model, matrix, base_margin)
        return predictor.predict(matrix, (first, end), start, finish, n_threads)

    return predict


# These two have shape (rows,) if there is one a row, and otherwise (rows, outputs).
predict_margins = _prediction("margins")
predict_values = _prediction("values")
# Of shape (rows, classes). A single output gives two columns.
predict_probabilities = _prediction("probabilities")
# The position of each row's largest margin. A single output gives 1 where it is positive.
predict_class_indices = _prediction("classes")


def predict_leaves(
    model: Model,
    X: Any,
    *,
    missing: float | None = np.nan,
    rounds: Rounds = None,
    n_threads: int = 0,
    as_floats: bool = False,
) -> NDArray[Any]:
    """The node that each row ends in, of shape (rows, trees), as int32 or float32."""
    matrix = matrix_of(model, X, missing, n_threads)
    predictor = predictor_of(model.forest)
    find = predictor.float_leaves if as_floats else predictor.leaves
    return find(matrix, range_of(model, rounds), n_threads)


def staged_margins(
    model: Model,
    X: Any,
    *,
    missing: float | None = np.nan,
    rounds: Rounds = None,
    base_margin: Any = None,
    n_threads: int = 0,
) -> Iterator[Floats]:
    """What `predict_margins` gives after each round, in time linear in the rounds."""
    forest = model.forest
    matrix = matrix_of(model, X, missing, n_threads)
    start = start_of(model, matrix, base_margin)
    first, end = range_of(model, rounds)
    step = max(4, _STAGED_VALUES_AT_ONCE // max(1, matrix.n_rows * forest.n_outputs))
    if forest.combine != "sum":  # a median can't be resumed from its last value
        step = max(1, end - first)
    for begin in range(first, end, step):
        chunk = begin, min(begin + step, end)
        stages = predictor_of(forest).stages(matrix, chunk, start, n_threads)
        start = stages[-1].copy()
        yield from stages[:, :, 0] if forest.n_outputs == 1 else stages


def forest_margins(
    forest: Forest,
    matrix: _core.data.Matrix,
    *,
    rounds: tuple[int, int] | None = None,
    base_margin: Floats | None = None,
    n_threads: int = 0,
) -> Floats:
    """Margins of shape (rows, outputs), which `base_margin` has too. All rounds by default."""
    rounds = rounds or (0, forest.n_rounds)
    return predictor_of(forest).predict(matrix, rounds, base_margin, _MARGIN_TABLE, n_threads)


def forest_leaves(
    forest: Forest,
    matrix: _core.data.Matrix,
    *,
    rounds: tuple[int, int] | None = None,
    n_threads: int = 0,
) -> NDArray[np.int32]:
    """Leaves of shape (rows, trees). All rounds by default."""
    return predictor_of(forest).leaves(matrix, rounds or (0, forest.n_rounds), n_threads)


def matrix_of(model: Model, X: Any, missing: float | None, n_threads: int) -> _core.data.Matrix:
    """`X` as the model's trees read it."""
    matrix = X if isinstance(X, _core.data.Matrix) else encode_features(X, model.schema, missing)
    return matrix if model.derived is None else model.derived.engine.extend(matrix, n_threads)


def start_of(model: Model, matrix: _core.data.Matrix, base_margin: Any) -> Floats | None:
    """The user's base margins, checked, with shape (rows, outputs)."""
    if base_margin is None:
        return None
    return read_margins(base_margin, matrix.n_rows, model.forest.n_outputs).T


def range_of(model: Model, rounds: Rounds) -> tuple[int, int]:
    """The half-open range of rounds that the user's `iteration_range` stands for."""
    if rounds is None:
        return 0, model.n_best_rounds
    try:
        first, end = map(operator.index, rounds)
    except TypeError, ValueError:
        raise XGBoostError(f"iteration_range must be two integers, not {rounds!r}.") from None
    total = model.forest.n_rounds
    if end == 0:
        end = total if first else model.n_best_rounds
    if not 0 <= first <= end <= total:
        raise XGBoostError(
            f"iteration_range {rounds!r} is not a forward range of the model's {total} rounds."
        )
    return first, end
