"""`tune` and the pruning callback."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

import hornbeam as hb
from hornbeam._auto import clock
from hornbeam.estimators import classic_rows
from hornbeam.tuning import OptunaPruningCallback

optuna = pytest.importorskip("optuna")
pd = pytest.importorskip("pandas")

FOLDS = KFold(3, shuffle=True, random_state=0)
QUICK = {"cv": FOLDS, "n_trials": 3}

# Few distinct values, so that a fold's own bins are those of the whole table.
_rng = np.random.default_rng(0)
X = _rng.integers(0, 6, (300, 4)).astype(float)
Y = X[:, 0] + X[:, 1] * X[:, 2] / 4 + _rng.normal(size=300)
TWO = np.where(np.median(Y) < Y, "yes", "no")
THREE = np.digitize(Y, np.quantile(Y, [0.3, 0.7]))
WEIGHTS = _rng.integers(1, 4, 300).astype(float)


def rmse(model, X, y, **weights):
    return metrics.root_mean_squared_error(y, model.predict(X), **weights)


def log_loss(model, X, y, **weights):
    return metrics.log_loss(y, model.predict_proba(X), **weights)


def cross_validate(model, y, loss, weights=None):
    def of(rows):
        return {} if weights is None else {"sample_weight": weights[rows]}

    fits = ((clone(model).fit(X[a], y[a], **of(a)), b) for a, b in FOLDS.split(X))
    return np.mean([loss(fit, X[b], y[b], **of(b)) for fit, b in fits])


FAMILIES = [
    (hb.XGBRegressor(subsample=1), Y, rmse),
    (hb.XGBClassifier(subsample=1), TWO, log_loss),
    (hb.XGBClassifier(subsample=1), THREE, log_loss),
    (hb.GradientBoostingRegressor(n_estimators=60), Y, rmse),
    (hb.GradientBoostingClassifier(n_estimators=60), TWO, log_loss),
    (hb.GradientBoostingClassifier(n_estimators=60), THREE, log_loss),
    (hb.AdaBoostRegressor(n_estimators=30), Y, rmse),
    (hb.AdaBoostRegressor(Ridge(), n_estimators=3), Y, rmse),
    (hb.AdaBoostClassifier(n_estimators=30), TWO, log_loss),
    (hb.AdaBoostClassifier(n_estimators=30), THREE, log_loss),
]


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(("estimator", "y", "loss"), FAMILIES)
def test_the_best_score_is_what_separate_fits_on_the_folds_give(estimator, y, loss, weights):
    before = repr(estimator)
    result = hb.tune(estimator, X, y, sample_weight=weights, **QUICK)

    assert result.best_score == pytest.approx(cross_validate(result.model, y, loss, weights), 1e-5)
    refit = clone(result.model).fit(X, y, sample_weight=weights)
    assert_array_equal(result.model.predict(X), refit.predict(X))
    assert result.best_params.items() <= result.model.get_params().items()
    assert len(result.study.trials) == 3
    assert repr(estimator) == before
    assert not estimator.__sklearn_is_fitted__()


def test_tuning_beats_the_defaults_and_prunes_weak_trials():
    model, study = hb.tune(hb.XGBRegressor(learning_rate=0.2), X, Y, cv=FOLDS, n_trials=8)
    assert study.best_value < 0.95 * cross_validate(hb.XGBRegressor(), Y, rmse)
    assert any(trial.state.name == "PRUNED" for trial in study.trials)
    assert 10 < model.n_estimators < 1000


@pytest.mark.parametrize("kind", [hb.XGBRegressor, hb.GradientBoostingRegressor])
def test_a_seed_gives_the_same_model_on_any_number_of_threads(kind):
    one, two = (hb.tune(kind(n_estimators=20, n_jobs=n), X, Y, **QUICK) for n in (1, 2))
    assert_array_equal(one.model.predict(X), two.model.predict(X))


def test_the_rows_are_binned_once_for_all_trials_and_once_for_the_refit(monkeypatch):
    calls, cuts = [], classic_rows.Cuts
    monkeypatch.setattr(classic_rows, "Cuts", lambda *given: calls.append(1) or cuts(*given))
    hb.tune(hb.GradientBoostingRegressor(n_estimators=20), X, Y, **QUICK)
    assert len(calls) == 2


def test_a_space_adds_replaces_and_removes_and_set_parameters_stay():
    space = {
        "eta": (0.2, 0.4, "log"),
        "max_depth": (2, 3),
        "gamma": [0, 0.5],
        "max_bin": optuna.distributions.IntDistribution(3, 7, step=2),
        "subsample": None,
    }
    model, study = hb.tune(hb.XGBRegressor(**{"lambda": 7}), X, Y, space=space, **QUICK)
    for trial in study.trials:
        drawn = trial.params
        assert drawn.keys() == {*space, "min_child_weight", "colsample_bynode"} - {"subsample"}
        assert 0.2 <= drawn["eta"] <= 0.4
        assert drawn["max_depth"] in (2, 3)
        assert drawn["gamma"] in (0, 0.5)
        assert drawn["max_bin"] in (3, 5, 7)
    assert model.get_params()["lambda"] == 7


def test_a_space_may_be_a_function():
    def space(trial):
        return {"max_leaves": 2 ** trial.suggest_int("levels", 1, 3)}

    result = hb.tune(hb.XGBRegressor(), X, Y, space=space, **QUICK)
    assert result.model.max_leaves == 2 ** result.study.best_params["levels"]


def test_a_weak_learners_own_settings_stay():
    estimator = hb.AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=10)
    model, study = hb.tune(estimator, X, TWO, **QUICK)
    assert study.best_params.keys() == {"learning_rate", "estimator__min_samples_leaf"}
    assert model.estimator.max_depth == 2
    assert model.n_estimators <= 10


@pytest.mark.parametrize("metric", ["auc", metrics.roc_auc_score])
@pytest.mark.parametrize("kind", [hb.XGBClassifier, hb.GradientBoostingClassifier])
def test_a_score_is_maximised(kind, metric):
    def auc(model, X, y):
        return metrics.roc_auc_score(y, model.predict_proba(X)[:, 1])

    model, study = hb.tune(kind(n_estimators=30), X, TWO, eval_metric=metric, **QUICK)
    assert study.direction.name == "MAXIMIZE"
    assert study.best_value == pytest.approx(cross_validate(model, TWO, auc), 1e-5)


def test_a_custom_objective_is_trained_with():
    def squared(y, margin):
        return margin - y, np.ones_like(y)

    result = hb.tune(hb.XGBRegressor(objective=squared, n_estimators=20), X, Y, **QUICK)
    assert result.best_score == pytest.approx(cross_validate(result.model, Y, rmse), 1e-5)


def test_a_quantile_loss_is_scored_as_one():
    def pinball(model, X, y):
        return metrics.mean_pinball_loss(y, model.predict(X), alpha=0.8)

    estimator = hb.GradientBoostingRegressor(loss="quantile", alpha=0.8, n_estimators=20)
    result = hb.tune(estimator, X, Y, **QUICK)
    assert result.best_score == pytest.approx(cross_validate(result.model, Y, pinball), 1e-5)


@pytest.mark.parametrize("kind", [hb.XGBClassifier, hb.GradientBoostingClassifier])
def test_frames_with_text_and_a_class_of_two_rows(kind):
    frame = pd.DataFrame({"word": TWO, "number": X[:, 3]})
    y = np.concatenate([["rare"] * 2, TWO[2:]])
    model, _ = hb.tune(kind(n_estimators=40), frame, y, n_trials=2)
    assert list(model.classes_) == ["no", "rare", "yes"]
    assert model.score(frame, y) > 0.98


def test_groups_keep_a_memorised_target_from_scoring_well(rng):
    groups = np.repeat(np.arange(30), 10)
    X, y = rng.normal(size=(30, 3))[groups], rng.normal(size=30)[groups]
    estimator = hb.XGBRegressor(n_estimators=60)
    leaky, grouped = (hb.tune(estimator, X, y, groups=g, n_trials=1) for g in (None, groups))
    assert leaky.best_score < 0.2 * y.std()
    assert grouped.best_score > 0.8 * y.std()


def test_a_ranker_is_validated_on_whole_queries_however_they_are_given():
    qid, ranker = np.repeat(np.arange(30), 10), hb.XGBRanker(n_estimators=20)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(qid=qid)
    scores = {
        hb.tune(ranker, X, THREE, qid=qid, n_trials=2).best_score,
        hb.tune(ranker, X, THREE, group=[10] * 30, n_trials=2).best_score,
        hb.tune(ranker, frame, THREE, n_trials=2).best_score,
    }
    assert len(scores) == 1
    assert scores.pop() > 0.9


@pytest.mark.parametrize("limit", [1e-9, 20, 100])
def test_a_time_limit_ends_the_search_with_a_model(monkeypatch, limit):
    ticks = iter(range(10**6))
    monkeypatch.setattr(clock, "monotonic", lambda: next(ticks))
    model, study = hb.tune(hb.XGBRegressor(), X, Y, cv=FOLDS, time_limit=limit)
    assert next(ticks) < limit + 25
    assert (len(study.trials) > 1) == (limit == 100)
    assert rmse(model, X, Y) < Y.std()


def test_a_study_is_continued():
    estimator = hb.XGBRegressor(n_estimators=10)
    first = hb.tune(estimator, X, Y, study=optuna.create_study(), n_trials=1)
    score = first.best_score
    second = hb.tune(estimator, X, Y, study=first.study, n_trials=1)
    assert len(second.study.trials) == 2
    assert second.best_score <= score
    with pytest.raises(ValueError, match="scored by mae"):
        hb.tune(hb.XGBRegressor(), X, Y, study=second.study, eval_metric="mae")


@pytest.mark.parametrize(
    ("estimator", "arguments", "message"),
    [
        (Ridge(), {}, "tune takes one of"),
        (hb.XGBRFRegressor(), {}, "other than a forest"),
        (hb.XGBRanker(), {}, "`group` or `qid`"),
        (hb.XGBRegressor(), {"eval_set": []}, "can't use the argument 'eval_set'"),
        (hb.XGBRegressor(), {"n_trials": 0}, "n_trials"),
        (hb.XGBRegressor(), {"time_limit": -1}, "time_limit"),
        (hb.XGBRegressor(), {"cv": 1}, "cv must be at least 2"),
        (hb.XGBRegressor(), {"study": "name"}, "optuna.Study"),
        (hb.XGBRegressor(), {"space": [1]}, "space must be a dict"),
        (hb.XGBRegressor(), {"space": {"max_depth": 3}}, "set it on the estimator"),
        (hb.XGBRegressor(), {"space": {"max_dept": (1, 3)}}, "max_dept"),
        (hb.XGBRegressor(), {"space": {"missing": [0, 1]}}, "can't search missing"),
        (hb.XGBRegressor(), {"space": {"objective": ["reg:absoluteerror"]}}, "an eval_metric"),
        (hb.XGBRegressor(callbacks=[hb.callback.EarlyStopping(rounds=2)]), {}, "callbacks"),
    ],
)
def test_bad_arguments_are_named(estimator, arguments, message):
    level = optuna.logging.get_verbosity()
    with pytest.raises((TypeError, ValueError), match=message):
        hb.tune(estimator, X, Y, **arguments)
    assert optuna.logging.get_verbosity() == level


def pruned_trial(train):
    """The trial in which `train(trial)` runs, under a pruner that stops any score above 0."""
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(upper=0, n_warmup_steps=3))
    study.optimize(train, n_trials=1)
    assert study.trials[0].state.name == "PRUNED"
    return study.trials[0]


def test_the_callback_reports_each_round_until_it_prunes():
    def train(trial):
        callbacks = [OptunaPruningCallback(trial, "validation_0-rmse")]
        hb.XGBRegressor(callbacks=callbacks).fit(X, Y, eval_set=[(X, Y)], verbose=False)

    expected = {n: rmse(hb.XGBRegressor(n_estimators=n + 1).fit(X, Y), X, Y) for n in range(4)}
    assert pruned_trial(train).intermediate_values == pytest.approx(expected, 1e-5)


def test_the_callback_reports_the_mean_of_the_folds():
    data = hb.DMatrix(X, Y)
    trial = pruned_trial(lambda t: hb.cv({}, data, 9, callbacks=[OptunaPruningCallback(t)]))
    expected = hb.cv({}, data, 4)["test-rmse-mean"]
    assert list(trial.intermediate_values.values()) == pytest.approx(list(expected))


def test_the_callback_names_what_it_lacks():
    data, trial = hb.DMatrix(X, Y), optuna.create_study().ask()
    with pytest.raises(ValueError, match="needs an evaluation set"):
        hb.train({}, data, callbacks=[OptunaPruningCallback(trial)])
    with pytest.raises(ValueError, match="The log has test-rmse"):
        hb.train({}, data, evals=[(data, "test")], callbacks=[OptunaPruningCallback(trial, "x")])
