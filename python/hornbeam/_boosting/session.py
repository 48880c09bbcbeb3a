"""The engine at work on one training matrix."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace

from hornbeam import _core
from hornbeam._config import n_threads
from hornbeam._errors import XGBoostError
from hornbeam._forest import Forest
from hornbeam._inputs import read_margins
from hornbeam._limits import MAX_OUTPUTS, check_limit
from hornbeam._model import Model
from hornbeam._objectives import Loss, make_loss
from hornbeam._params import Params
from hornbeam.dmatrix import DMatrix

from .custom import NativeObjective, read_derivatives
from .leaves import with_scalar_leaves, with_vector_leaves
from .margins import Floats, Margins, by_row
from .options import boost_options, drops_trees, stored_bins, weight_unit

_UNFITTED_BASE_SCORE = 0.5


def is_xgb(model: Model) -> bool:
    """Whether the model is of this family, whose parameters a Booster understands."""
    return model.estimator.startswith(("Booster", "XGB"))


def loss_of(params: Params, model: Model | None) -> Loss:
    """The objective that the parameters name, or else the model's."""
    if model is not None:
        return make_loss(
            params.get("objective", model.objective), {**model.objective_params, **params}
        )
    many_classes = "objective" not in params and params["num_class"] > 1
    return make_loss("multi:softmax" if many_classes else params["objective"], params)


def new_model(params: Params, data: DMatrix, loss: Loss, intercept: Floats | None = None) -> Model:
    """A model with no trees. It starts from `base_score`, or else from `intercept`."""
    n_outputs = params["num_target"] or loss.n_outputs(data._targets())
    if params["num_class"] > 1:
        n_outputs = params["num_class"]
    check_limit(n_outputs, MAX_OUTPUTS, "outputs")
    if intercept is None:
        intercept = loss.to_margin(params.get("base_score", _UNFITTED_BASE_SCORE), n_outputs)
    leaf_size = len(intercept) if params["multi_strategy"] == "multi_output_tree" else 1
    return Model(
        forest=Forest.empty(data.num_col(), intercept, leaf_size),
        schema=data._schema(),
        objective=loss.name,
        objective_params=loss.params,
    )


class Session:
    """Adds rounds to `model`, or to a new one, and keeps the margins of the matrices it watches.

    With `custom`, the derivatives come from the caller and the labels may be anything.
    """

    def __init__(self, model: Model | None, params: Params, data: DMatrix, custom: bool) -> None:
        self.data, self.custom = data, custom
        self.n_threads = threads = n_threads(params["nthread"])
        targets = data._targets()
        self.loss = loss_of(params, model)
        # Dividing small weights by their mean makes equal ones exactly 1.
        weights = None if self.loss.is_ranking else targets.row_weights
        self._unit = weight_unit(weights, targets.collective)
        if weights is not None and self._unit != 1:
            targets = replace(targets, weights=weights / self._unit)
        if model is None and not custom:
            start = data._info.base_margin
            if start is not None:
                start = read_margins(start, data.num_row(), self.loss.n_outputs(targets))
            self.loss = self.loss.adapted_to(targets, threads, start)
        self.default_metric = self.loss.default_metric
        objective = None if custom else self.loss.bind(targets, threads, params["seed"] % 2**64)
        if model is None:
            fits = objective and params["boost_from_average"] and "base_score" not in params
            intercept = objective.intercept(threads) if objective and fits else None
            model = new_model(params, data, self.loss, intercept)
        _check_can_grow(model, params, objective)
        model = _with_strategy(model, params)
        self._model, self._first_forest, self.n_rounds = model, model.forest, model.forest.n_rounds

        features = data._features_for(model.forest, for_bins=True)
        self._binned = data._bin(model.schema, stored_bins(params, data), threads, features)
        self.training = Margins(model, data, self.n_rounds, threads)
        self._watched = [self.training]
        self._seen: weakref.WeakSet[DMatrix] = weakref.WeakSet()
        self._lock = threading.Lock()
        self.engine = _core.boost.Booster(
            self._binned.dataset,
            self.training.values,
            model.forest,
            self._options(params),
            objective,
            features.collective,
            features.row_runs,
        )

    def _options(self, params: Params) -> _core.boost.BoostOptions:
        options = boost_options(params, self.loss, self._model.schema, self.data, self._unit)
        options.vector_leaves = self._model.forest.leaf_size > 1
        self.min_child_weight = options.min_child_weight * self._unit
        self._drops_trees = drops_trees(params)
        return options

    def set_options(self, params: Params) -> None:
        """Applies a change that leaves the bins and the objective as they are."""
        self.engine.set_options(self._options(params))
        self.n_threads = n_threads(params["nthread"])

    def serves(self, data: DMatrix, custom: bool) -> bool:
        """Whether it can go on with this matrix. The engine can't let go of a watched one."""
        if data is not self.data or (self.custom and not custom):
            return False
        return all(margins.data is not None for margins in self._watched)

    def model(self) -> Model:
        """The model so far."""
        if self._model.forest.n_rounds != self.n_rounds:
            self._model = self._model.replace(forest=self.forest())
        return self._model

    def forest(self) -> Forest:
        """A copy of the engine's finished rounds."""
        forest, first = self.engine.forest(), self._first_forest
        if self._unit != 1:
            forest.gain[len(first.left) :] *= self._unit
            forest.cover[len(first.left) :] *= self._unit
        return forest.replace(
            float32_inputs=first.float32_inputs, absent_is_missing=first.absent_is_missing
        )

    def margins(self, data: DMatrix, will_return: bool = False) -> Margins | None:
        """The matrix's margins, if they are kept. They are once it is asked for a second time."""
        with self._lock, data._memory():
            for margins in self._watched:
                if margins.data is data:
                    return margins
            if not will_return and data not in self._seen:
                self._seen.add(data)
                return None
            model = self.model()
            margins = Margins(model, data, self.n_rounds, self.n_threads)
            features = data._features_for(model.forest, for_bins=True)
            binned = features.bin_for_scoring(self._binned, self.n_threads)
            self.engine.watch(binned.dataset, margins.values)
            self._watched.append(margins)
            return margins

    def margins_for_round(self) -> Floats:
        """The margins at which the next round's derivatives are taken."""
        if self._drops_trees:
            return self.engine.margins_for_round(self.n_threads)
        return self.training.values

    def advance(self, n_rounds: int) -> None:
        """Adds rounds with the built-in objective."""
        with self.data._memory():
            self.engine.advance(n_rounds, self.n_threads)
        self.n_rounds += n_rounds

    def advance_with(self, derivatives: tuple[Floats, Floats]) -> None:
        """Adds a round from the result of `derivatives`."""
        with self.data._memory():
            self.engine.advance_with(*derivatives, self.n_threads)
        self.n_rounds += 1

    def evaluate(self, objective: NativeObjective) -> object:
        """A custom objective's result for the next round."""
        return objective(by_row(self.margins_for_round()), self.data)

    def derivatives(self, pair: object) -> tuple[Floats, Floats]:
        """A custom objective's result, checked."""
        n_outputs, n_rows = self.training.values.shape
        gradient, hessian = read_derivatives(pair, n_rows, n_outputs)
        if self._unit != 1:
            gradient /= self._unit
            hessian /= self._unit
        return gradient, hessian


def advance_together(sessions: Sequence[Session], n_rounds: int) -> None:
    """Adds rounds with the built-in objective, side by side if there are several sessions."""
    if len(sessions) == 1:
        sessions[0].advance(n_rounds)
        return
    engines = [session.engine for session in sessions]
    with sessions[0].data._memory():
        _core.boost.advance_together(engines, n_rounds, sessions[0].n_threads)
    for session in sessions:
        session.n_rounds += n_rounds


def _check_can_grow(
    model: Model, params: Params, objective: _core.objective.Objective | None
) -> None:
    forest = model.forest
    if not is_xgb(model):
        raise XGBoostError(f"A Booster can't add trees to a model of {model.estimator}.")
    expected = [objective and objective.n_outputs, params["num_target"]]
    if params["num_class"] > 1:
        expected[1] = params["num_class"]
    for count in expected:
        if count and count != forest.n_outputs:
            raise XGBoostError(
                f"The model has {forest.n_outputs} output(s), but the labels, the objective, "
                f"num_class and num_target call for {count}."
            )


def _with_strategy(model: Model, params: Params) -> Model:
    forest = model.forest
    wanted = forest.n_outputs if params["multi_strategy"] == "multi_output_tree" else 1
    if "multi_strategy" not in params or wanted == forest.leaf_size:
        return model
    return model.replace(forest=(with_vector_leaves if wanted > 1 else with_scalar_leaves)(forest))
