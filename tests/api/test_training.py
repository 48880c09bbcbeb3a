import io
import pickle
import re

import numpy as np
import pytest
from api_tables import classification, noisy_matrices, regression, rmse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

import hornbeam as xgb
from hornbeam import _progress
from hornbeam._boosting import state
from hornbeam.callback import (
    EarlyStopping,
    LearningRateScheduler,
    TrainingCallback,
    TrainingCheckPoint,
)

X, y = regression()


def stopped_early(params=None, **arguments):
    training, validation = noisy_matrices()
    arguments = {"evals": [(training, "train"), (validation, "valid")], **arguments}
    return xgb.train(params, training, 200, verbose_eval=False, **arguments), validation


@pytest.mark.parametrize("tree_method", ["hist", "approx", "exact"])
def test_the_log_has_the_score_of_each_rounds_predictions(tree_method):
    training, validation = noisy_matrices()
    params, log = {"tree_method": tree_method, "subsample": 0.7, "eval_metric": ["mae", "rmse"]}, {}
    evals = [(training, "train"), (validation, "held-out")]
    booster = xgb.train(params, training, 5, evals=evals, evals_result=log, verbose_eval=False)
    for data, name in evals:
        staged = [booster.predict(data, iteration_range=(0, end + 1)) for end in range(5)]
        assert list(log[name]) == ["mae", "rmse"]
        assert_allclose(log[name]["rmse"], [rmse(data.get_label(), p) for p in staged], rtol=1e-6)


def test_log_lines_come_each_period_and_at_the_end(capsys):
    data = xgb.DMatrix(X, y)
    xgb.train({}, data, 6, evals=[(data, "a")], verbose_eval=4)
    lines = capsys.readouterr().out.splitlines()
    assert [re.fullmatch(r"\[(\d)\]\ta-rmse:\d\.\d{5}", line)[1] for line in lines] == list("045")


def test_unwatched_rounds_reach_the_engine_in_one_call(monkeypatch):
    steps, advance = [], state.advance_together
    monkeypatch.setattr(state, "advance_together", lambda s, n: steps.append(n) or advance(s, n))
    xgb.XGBRegressor(n_estimators=30).fit(X, y)
    assert steps == [30]


@pytest.mark.parametrize("params", [{}, {"rate_drop": 0.2, "eta": 0.8}], ids=["plain", "dart"])
def test_every_path_predicts_with_the_best_round(params):
    log = {}
    booster, validation = stopped_early(params, early_stopping_rounds=5, evals_result=log)
    scores, features = log["valid"]["rmse"], validation.get_data().toarray()
    assert (booster.best_iteration, booster.best_score) == (np.argmin(scores), min(scores))
    assert len(scores) == booster.best_iteration + 6
    for predictions in (
        booster.predict(validation),
        booster.inplace_predict(features),
        booster.predict(validation, pred_contribs=True).sum(axis=1),
        pickle.loads(pickle.dumps(booster)).predict(validation),
        xgb.Booster(model_file=booster.save_raw("json")).predict(validation),
    ):
        assert rmse(validation.get_label(), predictions) == pytest.approx(min(scores), rel=1e-5)
    assert float(booster.eval(validation).split(":")[1]) == pytest.approx(min(scores))


def test_an_undefined_score_warns_and_keeps_every_round():
    data, one_class = xgb.DMatrix(X, y > 1), xgb.DMatrix(X, np.zeros(400))
    arguments = {"evals": [(one_class, "a")], "early_stopping_rounds": 1, "verbose_eval": False}
    with pytest.warns(UserWarning, match="a-auc is NaN"):
        assert xgb.train({"eval_metric": "auc"}, data, 4, **arguments).best_iteration == 3


def test_more_training_forgets_the_best_round():
    booster, validation = stopped_early(early_stopping_rounds=3)
    longer = xgb.train({}, validation, 2, xgb_model=booster)
    assert not hasattr(longer, "best_iteration")
    assert longer.num_boosted_rounds() == booster.best_iteration + 6


def test_one_callback_serves_two_fits():
    callback = EarlyStopping(rounds=4, save_best=True)
    first, second = (stopped_early(callbacks=[callback])[0] for _ in range(2))
    assert first.get_dump() == second.get_dump()
    assert first.num_boosted_rounds() == first.best_iteration + 1


def test_early_stopping_watches_what_it_is_told_to():
    on_training = EarlyStopping(rounds=2, data_name="train", metric_name="rmse", min_delta=0.5)
    assert stopped_early(callbacks=[on_training])[0].num_boosted_rounds() == 3
    booster, _ = stopped_early({"eta": 0.01}, early_stopping_rounds=2, maximize=True)
    assert booster.best_iteration == 0
    with pytest.raises(ValueError, match="No metric named: auc"):
        stopped_early(callbacks=[EarlyStopping(rounds=2, metric_name="auc")])
    with pytest.raises(ValueError, match="validation dataset"):
        stopped_early(evals=[], early_stopping_rounds=2)


@pytest.mark.parametrize(
    ("name", "rises"),
    [
        ("auc", 1),
        ("precision", 1),
        ("map@3", 1),
        ("mape", 0),
        ("prediction_error", 0),
        ("f1_score", 0),
    ],
)
def test_a_custom_metrics_name_gives_its_direction(name, rises):
    counter = iter(range(1000))
    booster, _ = stopped_early(
        {"max_depth": 1}, early_stopping_rounds=1, custom_metric=lambda p, d: (name, next(counter))
    )
    assert booster.best_iteration == (199 if rises else 0)


def test_callbacks_run_in_order_and_see_the_current_model():
    events, data = [], xgb.DMatrix(X, y)

    class Recorder(TrainingCallback):
        def before_iteration(self, model, epoch, evals_log):
            return epoch == 3

        def after_iteration(self, model, epoch, evals_log):
            assert rmse(y, model.inplace_predict(X)) == pytest.approx(evals_log["a"]["rmse"][-1])
            events.append((epoch, model.num_boosted_rounds()))

        def after_training(self, model):
            return model[:2]

    booster = xgb.train({}, data, 9, evals=[(data, "a")], callbacks=[Recorder()], verbose_eval=0)
    assert (events, booster.num_boosted_rounds()) == ([(0, 1), (1, 2), (2, 3)], 2)


def test_the_schedules_entry_applies_to_the_next_round():
    data = xgb.DMatrix(X, y)
    booster = xgb.train({"eta": 0.5}, data, 3, callbacks=[LearningRateScheduler([0.1, 0, 9])])
    expected = xgb.train({"eta": 0.1}, data, 1, xgb_model=xgb.train({"eta": 0.5}, data, 1))
    assert_allclose(booster.predict(data), expected.predict(data))


@pytest.mark.parametrize("as_pickle", [False, True])
def test_checkpoints_hold_the_rounds_so_far(tmp_path, as_pickle):
    callback = TrainingCheckPoint(tmp_path, as_pickle=as_pickle, interval=2)
    xgb.train({}, xgb.DMatrix(X, y), 6, callbacks=[callback])
    paths = sorted(tmp_path.iterdir())
    assert [path.stem for path in paths] == ["model_2", "model_4"]
    last = pickle.loads(paths[1].read_bytes()) if as_pickle else xgb.Booster(model_file=paths[1])
    assert last.num_boosted_rounds() == 5


def logistic(margins, data):
    p = expit(margins)
    return p - data.get_label(), p * (1 - p)


def cross_entropy(margins, data):
    p = softmax(margins, axis=1)
    return p - np.eye(3)[data.get_label().astype(int)], 2 * p * (1 - p)


@pytest.mark.parametrize(
    ("params", "function"),
    [
        ({"objective": "binary:logistic"}, logistic),
        ({"objective": "multi:softprob", "num_class": 3}, cross_entropy),
    ],
)
def test_a_custom_objective_equals_the_built_in_one(params, function):
    data = xgb.DMatrix(*classification(n_classes=params.get("num_class", 2)))
    params, seen = params | {"max_depth": 2}, []

    def metric(predictions, _):
        seen.append(predictions)
        return [("zero", 0)]

    arguments = {"evals": [(data, "a")], "custom_metric": metric, "verbose_eval": False}
    built_in = xgb.train(params | {"base_score": 0.5}, data, 3, **arguments)
    custom = xgb.train(params, data, 3, obj=function, **arguments)
    assert_allclose(custom.predict(data), built_in.predict(data), atol=1e-5)
    assert_allclose(seen[2], built_in.predict(data))
    assert_allclose(seen[5], custom.predict(data, output_margin=True))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"obj": lambda m, d: (m * np.nan, m)}, "gradient"),
        ({"obj": lambda m, d: (m, m[1:])}, "hessian"),
        ({"obj": lambda m, d: m}, "pair"),
        ({"obj": "reg:gamma"}, "obj"),
        ({"custom_metric": lambda p, d: 0.5}, "name, value"),
        ({"custom_metric": lambda p, d: ("mine", np.nan)}, "mine"),
        ({"callbacks": [print]}, "TrainingCallback"),
    ],
)
def test_a_faulty_function_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stopped_early(**arguments)


def test_rows_too_light_to_split_warn():
    data = xgb.DMatrix(np.arange(4.0), [0, 1, 0, 1], qid=[0, 0, 1, 1])
    with pytest.warns(UserWarning, match="min_child_weight"):
        xgb.train({"objective": "rank:ndcg"}, data)


def test_keywords_given_by_position_only_warn():
    data = xgb.DMatrix(X, y)
    with pytest.warns(FutureWarning, match="evals"):
        assert xgb.train({}, data, 2, [(data, "a")]).num_boosted_rounds() == 2


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "quiet_seconds", "verbosity", "shown"),
    [
        (Terminal, 0, 1, True),
        (Terminal, 0, 0, False),
        (Terminal, 99, 1, False),
        (io.StringIO, 0, 1, False),
    ],
)
def test_the_bar_shows_only_for_a_long_fit_in_a_terminal(
    monkeypatch, stream, quiet_seconds, verbosity, shown
):
    expected = xgb.XGBRegressor(n_estimators=9, subsample=0.5).fit(X, y).predict(X)
    monkeypatch.setattr("sys.stderr", output := stream())
    monkeypatch.setattr(_progress, "QUIET_SECONDS", quiet_seconds)
    model = xgb.XGBRegressor(n_estimators=9, subsample=0.5, verbosity=verbosity).fit(X, y)
    assert "train-rmse" in output.getvalue() if shown else not output.getvalue()
    assert_array_equal(model.predict(X), expected)
