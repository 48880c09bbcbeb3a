import numpy as np
import pytest
from family_tables import table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split

from hornbeam import GradientBoostingClassifier, GradientBoostingRegressor

LOSSES = [
    ("squared_error", 0),
    ("absolute_error", 0),
    ("huber", 0),
    ("quantile", 0),
    ("log_loss", 2),
    ("log_loss", 3),
    ("exponential", 2),
]


def pair(n_classes, **params):
    params = {"n_estimators": 12, "min_samples_leaf": 5, "random_state": 0} | params
    if n_classes:
        return GradientBoostingClassifier(**params), ensemble.GradientBoostingClassifier(**params)
    return GradientBoostingRegressor(**params), ensemble.GradientBoostingRegressor(**params)


def stages(model, X):
    return list(getattr(model, "staged_decision_function", model.staged_predict)(X))


@pytest.mark.parametrize(("loss", "n_classes"), LOSSES)
def test_every_stage_equals_scikit_learn(loss, n_classes):
    X, y, weights = table(n_classes)
    ours, theirs = (m.fit(X, y, weights) for m in pair(n_classes, loss=loss, max_depth=2))
    assert_allclose(stages(ours, X), stages(theirs, X), atol=1e-9)
    assert_allclose(ours.train_score_, theirs.train_score_, rtol=1e-9)
    assert ours.apply(X).shape == theirs.apply(X).shape
    if n_classes:
        assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
        assert_allclose(*(list(m.staged_predict_proba(X)) for m in (ours, theirs)), atol=1e-9)
        assert_array_equal(*(list(m.staged_predict(X)) for m in (ours, theirs)))
        assert_allclose(ours.init_.predict_proba(X), theirs.init_.predict_proba(X))
    else:
        assert_allclose(ours.init_.predict(X), theirs.init_.predict(X))


@pytest.mark.parametrize("loss", ["absolute_error", "huber", "quantile"])
def test_unweighted_start_interpolates(loss):
    X, y, _ = table()
    start = GradientBoostingRegressor(loss=loss, n_estimators=1).fit(X, y).init_.predict(X[:1])
    assert start == pytest.approx(np.quantile(y, 0.9 if loss == "quantile" else 0.5))


@pytest.mark.parametrize(
    "params",
    [
        {"max_leaf_nodes": 6, "max_depth": None},
        {"max_leaf_nodes": 5, "max_depth": 3},
        {"min_samples_split": 0.3, "min_samples_leaf": 0.05},
        {"min_weight_fraction_leaf": 0.15},
        {"min_impurity_decrease": 0.03},
        {"ccp_alpha": 0.03, "max_depth": 5},
        {"init": "zero", "learning_rate": 0.5},
    ],
    ids=str,
)
def test_tree_parameters_mean_what_they_mean_in_scikit_learn(params):
    X, y, weights = table()
    ours, theirs = (model.fit(X, y, weights) for model in pair(0, **params))
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-3)


def test_thresholds_are_midpoints_that_go_left():
    X, y = np.array([[0.0], [1], [5], [6]]), [0, 0, 1, 1]
    model = GradientBoostingRegressor(n_estimators=1, learning_rate=1).fit(X, y)
    assert_array_equal(model.predict([[2.9], [3], [3.1]]), [0, 0, 1])


@pytest.mark.parametrize(("n_classes", "init"), [(0, LinearRegression), (3, LogisticRegression)])
def test_init_estimator_equals_scikit_learn(n_classes, init):
    X, y, weights = table(n_classes)
    ours, theirs = pair(n_classes, init=init(), max_depth=2)
    ours.fit(X, y, weights)
    assert not hasattr(ours.init, "coef_")
    # scikit-learn fits its init in float32.
    assert_allclose(stages(ours, X), stages(theirs.fit(X, y, weights), X), atol=2e-3)
    with pytest.raises(ValueError, match=init.__name__):
        ours.to_onnx()


def test_a_course_example_scores_as_in_scikit_learn():
    X, y = datasets.make_classification(n_samples=1000, random_state=42)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=42)
    models = pair(2, n_estimators=200, subsample=0.8, min_samples_leaf=10, random_state=42)
    ours, theirs = (model.fit(X, y).score(X_test, y_test) for model in models)
    assert ours == pytest.approx(theirs, abs=0.025)


@pytest.mark.parametrize("rate", [0.001, 0.3, 0.9999])
def test_subsample_takes_an_exact_count_and_scores_both_sides(rate):
    X, y, _ = table(n_rows=2500)
    model = GradientBoostingRegressor(n_estimators=5, subsample=rate, random_state=0).fit(X, y)
    inside = int(rate * len(y))
    assert {tree.tree_.n_node_samples[0] for tree in model.estimators_.flat} == {inside}
    whole = [mean_squared_error(y, stage) * len(y) for stage in model.staged_predict(X)]
    assert_allclose(inside * model.train_score_ + (len(y) - inside) * model.oob_scores_, whole)
    assert_allclose(model.oob_improvement_[1:], -np.diff(model.oob_scores_))
    assert model.oob_score_ == model.oob_scores_[-1]


def test_every_row_is_as_likely_to_be_in_the_subsample():
    # With nothing to learn from and no learning, a root is the mean residual of its subsample.
    y = np.arange(100.0)
    model = GradientBoostingRegressor(n_estimators=2000, subsample=0.3, learning_rate=0)
    model.set_params(random_state=0).fit(np.zeros((100, 1)), y)
    means = np.array([tree.tree_.value[0, 0, 0] for tree in model.estimators_.flat])
    deviation = np.sqrt(y.var(ddof=1) / 30 * 0.7)
    assert abs(means.mean()) < 4 * deviation / np.sqrt(2000)
    assert means.std() == pytest.approx(deviation, rel=0.06)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_early_stopping_equals_scikit_learn(n_classes):
    X, y, weights = table(n_classes)
    params = {"n_iter_no_change": 3, "tol": 0.003, "validation_fraction": 0.3, "max_depth": 1}
    models = pair(n_classes, n_estimators=300, learning_rate=0.4, **params)
    ours, theirs = (model.fit(X, y, weights) for model in models)
    assert ours.n_estimators_ == theirs.n_estimators_ < 300
    assert_allclose(stages(ours, X), stages(theirs, X), atol=1e-9)


@pytest.mark.parametrize("seed", [lambda: 0, lambda: np.random.RandomState(0)])
def test_warm_start_continues_the_same_fit(seed):
    X, y, _ = table(3)
    params = {"subsample": 0.6, "max_features": 2, "warm_start": True}
    cold = GradientBoostingClassifier(n_estimators=9, random_state=seed(), **params).fit(X, y)
    warm = GradientBoostingClassifier(n_estimators=4, random_state=seed(), **params).fit(X, y)
    warm.set_params(n_estimators=9).fit(X, y)
    assert_allclose(warm.decision_function(X), cold.decision_function(X), atol=1e-12)
    assert_allclose(warm.oob_improvement_, cold.oob_improvement_, atol=1e-12)
    with pytest.raises(ValueError, match="n_estimators=5"):
        warm.set_params(n_estimators=5).fit(X, y)


def test_monitor_sees_the_model_so_far_and_can_stop():
    X, y, _ = table()

    def monitor(stage, model, state):
        assert_allclose(model.predict(X), state["raw_predictions"][:, 0])
        assert model.train_score_[stage] == pytest.approx(mean_squared_error(y, model.predict(X)))
        return stage == 3

    assert GradientBoostingRegressor().fit(X, y, monitor=monitor).estimators_.shape == (4, 1)


def test_an_error_in_the_monitor_leaves_the_earlier_model():
    X, y, _ = table()
    model = GradientBoostingRegressor(n_estimators=5).fit(X, y)
    before = model.predict(X)
    with pytest.raises(ZeroDivisionError):
        model.fit(X, -y, monitor=lambda stage, *_: 1 / (2 - stage) < 0)
    assert_array_equal(model.predict(X), before)


def test_verbose_thins_out_its_lines(capsys):
    X, y, _ = table()
    model = GradientBoostingRegressor(n_estimators=30, subsample=0.5, verbose=1).fit(X, y)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [int(line[0]) for line in lines] == [*range(1, 11), 20, 30]
    assert float(lines[-1][2]) == pytest.approx(model.oob_improvement_[-1], abs=1e-4)


def test_divergence_is_an_error():
    X, y, _ = table()
    with pytest.raises(ValueError, match="learning_rate"):
        GradientBoostingRegressor(learning_rate=1e6).fit(X, y)
