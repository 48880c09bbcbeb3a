"""What a Booster holds, and how training changes it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from hornbeam._config import n_threads
from hornbeam._errors import XGBoostError
from hornbeam._model import Model
from hornbeam._objectives import Loss, make_metric
from hornbeam._params import PARAMETERS, RUNNING, Params, usable_params
from hornbeam.dmatrix import DMatrix

from .custom import NativeMetric, NativeObjective, read_scores
from .margins import Floats, Margins, finish
from .options import drops_trees, warn_of_unused
from .session import Session, advance_together, is_xgb, loss_of, new_model

# An estimator's Model has the estimator's arguments as `params`, and the Booster's under this.
TRAINING_PARAMS = "training_params"

# Changing any other parameter starts a new session.
_CHANGE_IN_PLACE = {name for name, row in PARAMETERS.items() if row.option} - {"max_delta_step"}
_CHANGE_IN_PLACE |= {"eval_metric", "disable_default_eval_metric", "nthread", "verbosity"}


def check_dmatrix(data: object, name: str) -> None:
    if not isinstance(data, DMatrix):
        raise TypeError(f"{name} must be a DMatrix, but it is a {type(data).__name__}.")


class BoosterState:
    """Parameters, attributes and trees.

    During training the trees are in `_session`, and are copied out only when they are read.
    Parameters and attributes are kept apart from them, so setting one each round costs nothing.
    """

    def __init__(self) -> None:
        self._params = Params()
        self._attributes: dict[str, str] = {}
        self._record: Model | None = None
        self._first_data: DMatrix | None = None  # gives an untrained booster its shape
        self._session: Session | None = None
        self._is_training = False

    @classmethod
    def _from_model(cls, model: Model) -> Self:
        booster = cls()
        booster._take(model)
        return booster

    def _take(self, model: Model) -> None:
        saved = model.extras.get(TRAINING_PARAMS, model.params) if is_xgb(model) else {}
        params = usable_params(saved)
        params["objective"] = model.objective
        best = {"best_iteration": model.best_iteration, "best_score": model.best_score}
        self._attributes = {
            **model.attributes,
            **{k: str(v) for k, v in best.items() if v is not None},
        }
        self._params, self._record, self._model = params, model, model
        self._session, self._first_data, self._is_training = None, None, False

    def _changed(self) -> None:
        self.__dict__.pop("_model", None)

    @property
    def _has_model(self) -> bool:
        return bool(self._session or self._record or self._first_data)

    def _shell(self) -> Model:
        """The model for its schema and shape. It may lack the latest trees."""
        if self._record is None and self._first_data is not None:
            return new_model(self._params, self._first_data, loss_of(self._params, None))
        if self._record is None:
            raise XGBoostError("This Booster has no model yet. Train it, or call load_model.")
        return self._record

    @cached_property
    def _model(self) -> Model:
        """Everything in one record, for predicting and saving."""
        record, params, attributes = self._shell(), dict(self._params), dict(self._attributes)
        best_iteration = attributes.pop("best_iteration", None)
        best_score = attributes.pop("best_score", None)
        loss, is_own = self._loss(), record.estimator == "Booster"
        return record.replace(
            forest=self._session.model().forest if self._session else record.forest,
            objective=loss.name,
            objective_params=loss.params,
            params=params if is_own else record.params,
            extras=record.extras if is_own else {**record.extras, TRAINING_PARAMS: params},
            attributes=attributes,
            best_iteration=None if best_iteration is None else int(best_iteration),
            best_score=None if best_score is None else float(best_score),
        )

    def _portable_model(self) -> Model:
        """The model without the settings of this machine, so that equal models save alike."""

        def portable(params: Mapping[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in params.items() if name not in RUNNING}

        model = self._model
        extras = {k: portable(v) if k == TRAINING_PARAMS else v for k, v in model.extras.items()}
        return model.replace(params=portable(model.params), extras=extras)

    def _loss(self) -> Loss:
        return self._session.loss if self._session else loss_of(self._params, self._record)

    def _base_score(self) -> Floats:
        return self._loss().to_base_score(self._shell().forest.intercept)

    def _n_rounds(self) -> int:
        if self._session:
            return self._session.n_rounds
        return self._record.forest.n_rounds if self._record else 0

    def _n_threads(self) -> int:
        return n_threads(self._params.get("nthread"))

    @property
    def _drops_trees(self) -> bool:
        return drops_trees(self._params)

    def _edit(self, **changes: Any) -> None:
        """Changes fields of the model."""
        self._end_session()
        self._record = self._shell().replace(**changes)
        self._changed()

    def _set_params(self, given: Mapping[str, Any]) -> None:
        """Takes checked parameters. If they don't suit the model, nothing changes."""
        changes = {k: v for k, v in given.items() if k not in self._params or v != self._params[k]}
        if not changes:
            return
        params = Params({**self._params, **changes})
        for metric in changes.get("eval_metric", ()):
            make_metric(metric)
        if self._session and changes.keys() <= _CHANGE_IN_PLACE:
            self._session.set_options(params)
        else:
            loss = loss_of(params, self._record)
            self._end_session()
            if "base_score" in changes and self._record:
                forest = self._record.forest
                intercept = loss.to_margin(changes["base_score"], forest.n_outputs)
                self._edit(forest=forest.replace(intercept=intercept))
        self._params = params
        self._changed()

    def _end_session(self) -> None:
        if self._session and self._record:
            self._record = self._record.replace(forest=self._session.model().forest)
        self._session = None

    def _abandon_session(self) -> None:
        """After the engine was interrupted or failed: keeps its finished rounds."""
        session, self._session = self._session, None
        if session and self._record:
            self._record = self._record.replace(forest=session.forest())

    def _begin(self, data: DMatrix, custom: bool, quiet: bool = False) -> Session:
        """The session that trains on `data`. Training that starts anew has no best round yet."""
        if self._session and self._session.serves(data, custom):
            return self._session
        check_dmatrix(data, "dtrain")
        self._end_session()
        earlier = self._record if self._n_rounds() else None
        with data._memory():
            session: Session = (data._session_type or Session)(earlier, self._params, data, custom)
        if not self._is_training:
            if not quiet:
                warn_of_unused(self._params, None if custom else session.loss)
            if earlier:
                self._attributes.pop("best_iteration", None)
                self._attributes.pop("best_score", None)
        self._record = session.model().replace(estimator="Booster", extras={})
        self._session, self._first_data, self._is_training = session, None, True
        self._changed()
        return session

    def _advance(self, data: DMatrix, n_rounds: int, objective: NativeObjective | None) -> None:
        """Adds rounds: only one, with a custom objective."""
        if objective is None:
            advance_boosters([self], [data], n_rounds)
        else:
            self._advance_with(data, self._begin(data, custom=True).evaluate(objective))

    def _advance_with(self, data: DMatrix, derivatives: Any) -> None:
        session = self._begin(data, custom=True)
        checked = session.derivatives(derivatives)
        self._changed()
        try:
            session.advance_with(checked)
        except BaseException:
            self._abandon_session()
            raise

    def _kept_margins(self, data: DMatrix) -> Margins | None:
        return self._session.margins(data) if self._session else None

    def _dropped_margins(self, data: DMatrix) -> Floats:
        """The margins without the trees that DART drops in the next round."""
        session = self._session
        if session is None or not session.serves(data, custom=True):
            session = Session(self._model, self._params, data, custom=True)
        return session.margins_for_round()

    def _rounds_in_use(self) -> int:
        """All the rounds during training, and afterwards those up to the best."""
        return self._n_rounds() if self._is_training else self._model.n_best_rounds

    def _scores(
        self, evals: Sequence[tuple[DMatrix, str]], custom: NativeMetric | None, output_margin: bool
    ) -> list[tuple[str, str, float]]:
        """The name of a set, the name of a metric and the score, for each pair of them."""
        if not evals:
            return []
        session, params, loss = self._session, self._params, self._loss()
        threads = session.n_threads if session else self._n_threads()
        metrics = params.get("eval_metric")
        if not metrics:
            default = session.default_metric if session else loss.default_metric
            metrics = () if params.get("disable_default_eval_metric") else (default,)
        scores, own_scores = [], []
        for data, name in evals:
            margins = self._kept_margins(data)
            margins = margins or Margins(self._model, data, self._rounds_in_use(), threads)
            for metric in metrics:
                scores.append((name, metric, margins.score(metric, loss, threads)))
            if custom is not None:
                result = custom(finish(margins.values, loss, output_margin), data)
                own_scores += [(name, *score) for score in read_scores(result)]
        if own_scores:  # a custom metric takes the place of a built-in one of its name
            taken = {score[:2] for score in own_scores}
            scores = [score for score in scores if score[:2] not in taken]
        return scores + own_scores

    def _training_score(self) -> list[tuple[str, float]]:
        """The objective's own metric on the training rows, for the progress bar."""
        session = self._session
        if session is None or session.custom:
            return []
        metric = session.default_metric
        return [
            (f"train-{metric}", session.training.score(metric, session.loss, session.n_threads))
        ]


def advance_boosters(
    boosters: Sequence[BoosterState], matrices: Sequence[DMatrix], n_rounds: int
) -> None:
    """Adds rounds to each booster, on its own matrix and with its built-in objective."""
    sessions = [b._begin(data, custom=False) for b, data in zip(boosters, matrices, strict=True)]
    for booster in boosters:
        booster._changed()
    try:
        advance_together(sessions, n_rounds)
    except BaseException:
        for booster in boosters:
            booster._abandon_session()
        raise
