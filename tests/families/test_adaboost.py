import pickle

import numpy as np
import pytest
from family_tables import table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from hornbeam import AdaBoostClassifier, AdaBoostRegressor


def textbook(X, signs, weights, n_rounds):
    """Freund and Schapire's algorithm on Gini stumps, in float64. Gives alphas and the margin."""
    order = np.argsort(X, axis=0)
    weights, margin, alphas = weights / weights.sum(), np.zeros(len(X)), []
    for _ in range(n_rounds):
        mass, signed = weights[order], (weights * signs)[order]
        left, left_signed = (np.cumsum(a, axis=0)[:-1] for a in (mass, signed))
        right, right_signed = (np.cumsum(a[::-1], axis=0)[::-1][1:] for a in (mass, signed))
        purity = left_signed**2 / left + right_signed**2 / right
        at = np.unravel_index(purity.argmax(), purity.shape)
        goes_left = X[:, at[1]] <= X[order[at], at[1]]
        votes = np.sign(np.where(goes_left, left_signed[at], right_signed[at]))
        error = weights[votes != signs].sum()
        alphas.append(np.log((1 - error) / error) / 2)
        margin += alphas[-1] * votes
        weights = weights * np.exp(-alphas[-1] * signs * votes)
        weights /= weights.sum()
    return np.array(alphas), margin


def test_two_classes_are_the_textbook_algorithm_with_doubled_weights():
    X, y, weights = table(2)
    alphas, margin = textbook(X, 2 * y - 1, weights, 60)
    model = AdaBoostClassifier(n_estimators=60).fit(X, y, weights)
    assert_allclose(model.estimator_weights_, 2 * alphas, rtol=1e-9)
    assert_allclose(model.decision_function(X), 2 * margin / alphas.sum(), atol=1e-9)


def test_tracks_float64_after_2000_rounds():
    X, y, weights = table(2, n_rows=200)
    signs = 2 * y - 1
    _, margin = textbook(X, signs, weights, 2000)
    model = AdaBoostClassifier(n_estimators=2000).fit(X, y, weights)
    ours = model.decision_function(X) * model.estimator_weights_.sum() / 4
    log_bounds = [np.log(np.average(np.exp(-signs * m), weights=weights)) for m in (ours, margin)]
    # One near tie sends the two down different paths, which are then only equally good.
    assert log_bounds[0] == pytest.approx(log_bounds[1], rel=0.01)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "learner",
    [
        None,
        DecisionTreeClassifier(max_depth=2, criterion="entropy", min_samples_leaf=10),
        DecisionTreeClassifier(max_leaf_nodes=5, min_weight_fraction_leaf=0.1, ccp_alpha=0.002),
        DecisionTreeClassifier(max_depth=2, splitter="random"),
        GaussianNB(),
    ],
    ids=["stump", "entropy", "best first", "random splits", "naive Bayes"],
)
def test_classifier_equals_scikit_learn(learner, n_classes):
    X, y, weights = table(n_classes)
    params = {"n_estimators": 10, "learning_rate": 0.7, "random_state": 3}
    ours = AdaBoostClassifier(learner, **params).fit(X, y, weights)
    theirs = ensemble.AdaBoostClassifier(learner, **params).fit(X, y, weights)
    assert_allclose(ours.estimator_weights_, theirs.estimator_weights_, atol=1e-7)
    assert_allclose(ours.estimator_errors_, theirs.estimator_errors_, atol=1e-7)
    for method in ("staged_decision_function", "staged_predict"):
        assert_allclose(*(list(getattr(m, method)(X)) for m in (ours, theirs)), atol=1e-7)
    assert_allclose(list(ours.staged_score(X, y)), list(theirs.staged_score(X, y)))
    if hasattr(theirs, "feature_importances_"):
        assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-5)


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_regressor_with_a_foreign_learner_equals_scikit_learn(loss):
    X, y, weights = table()
    weights[::7] = 0
    params = {"n_estimators": 8, "loss": loss, "learning_rate": 0.8, "random_state": 1}
    ours = AdaBoostRegressor(LinearRegression(), **params).fit(X, y, weights)
    theirs = ensemble.AdaBoostRegressor(LinearRegression(), **params).fit(X, y, weights)
    assert_allclose(ours.estimator_weights_, theirs.estimator_weights_, atol=1e-9)
    assert_allclose(list(ours.staged_predict(X)), list(theirs.staged_predict(X)), atol=1e-9)


@pytest.mark.parametrize("loss", ["linear", "square", "exponential"])
def test_regressor_follows_r2_from_its_own_trees(loss):
    X, y, weights = table(n_rows=2500)
    model = AdaBoostRegressor(n_estimators=7, loss=loss, random_state=0).fit(X, y, weights)
    predictions = np.array([tree.predict(X) for tree in model.estimators_]).T
    for stage, tree in enumerate(model.estimators_):
        weights = weights / weights.sum()
        # The root holds the mean of a resample by these weights: within four standard errors.
        spread = np.sqrt(np.cov(y, aweights=weights) / len(y))
        assert tree.tree_.value[0, 0, 0] == pytest.approx(weights @ y, abs=4 * spread)
        share = np.abs(predictions[:, stage] - y) / np.abs(predictions[:, stage] - y).max()
        losses = {"linear": share, "square": share**2, "exponential": 1 - np.exp(-share)}[loss]
        error = weights @ losses
        assert model.estimator_errors_[stage] == pytest.approx(error)
        weights = weights * (error / (1 - error)) ** (1 - losses)
    order = np.argsort(predictions, axis=1)
    running = np.cumsum(model.estimator_weights_[order], axis=1)
    middle = (running >= running[:, -1:] / 2).argmax(axis=1)
    assert_allclose(model.predict(X), np.sort(predictions)[np.arange(len(X)), middle])


def test_a_course_example_scores_as_in_scikit_learn():
    X, y = datasets.make_classification(n_samples=500, random_state=42)
    params = {"n_estimators": 100, "learning_rate": 1.0, "random_state": 42}
    ours, theirs = (
        kind(estimator=DecisionTreeClassifier(max_depth=1), **params).fit(X, y)
        for kind in (AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-6)


def test_a_perfect_learner_ends_the_boosting():
    X = np.arange(20.0)[:, None]
    for model in (AdaBoostClassifier(n_estimators=3), AdaBoostRegressor(n_estimators=3)):
        model.set_params(random_state=0).fit(X // 10, X[:, 0] // 10)
        assert_array_equal(model.estimator_weights_, [1, 0, 0])
        assert_array_equal(model.estimator_errors_, [0, 1, 1])


def test_a_useless_first_learner_is_refused_for_classes_and_kept_for_numbers():
    X, y = np.zeros((40, 1)), np.arange(40) % 2
    with pytest.raises(ValueError, match="worse than random"):
        AdaBoostClassifier().fit(X, y)
    assert AdaBoostRegressor(random_state=0).fit(X, y).predict(X) == pytest.approx(0.5, abs=0.3)


def test_overflowing_weights_warn_and_stop():
    X, y = datasets.load_iris(return_X_y=True)
    with pytest.warns(UserWarning, match="infinite"):
        model = AdaBoostClassifier(n_estimators=30, learning_rate=23.0).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()


TABLES = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "moons": lambda: datasets.make_moons(500, noise=0.3, random_state=0),
    "noisy": lambda: datasets.make_classification(500, flip_y=0.3, random_state=0),
}


@pytest.mark.parametrize(("depth", "splitter"), [(1, "best"), (4, "best"), (6, "random")])
@pytest.mark.parametrize("name", TABLES)
def test_probabilities_beat_the_plain_softmax_with_the_same_ranking(name, depth, splitter):
    X, X_test, y, y_test = train_test_split(*TABLES[name](), test_size=0.5, random_state=0)
    learner = DecisionTreeClassifier(max_depth=depth, splitter=splitter)
    model = AdaBoostClassifier(learner, n_estimators=30, random_state=0).fit(X, y)
    decision, chances = model.decision_function(X_test), model.predict_proba(X_test)
    votes = np.c_[-decision, decision] / 2 if decision.ndim == 1 else decision / 2
    squeezed = np.exp(votes) / np.exp(votes).sum(axis=1, keepdims=True)
    assert log_loss(y_test, chances) < log_loss(y_test, squeezed)
    assert_array_equal(np.argsort(chances, kind="stable"), np.argsort(votes, kind="stable"))


@pytest.mark.parametrize("n_rows", [400, 6000])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_confidence_is_near_accuracy(n_classes, n_rows):
    X, y, _ = table(n_classes, n_rows + 3000)
    chances = AdaBoostClassifier().fit(X[:n_rows], y[:n_rows]).predict_proba(X[n_rows:])
    accuracy = np.mean(chances.argmax(axis=1) == y[n_rows:])
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)


def test_foreign_learners_pickle_but_make_no_model_file(tmp_path):
    X, y, _ = table(2)
    model = AdaBoostClassifier(LogisticRegression(), n_estimators=3).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="LogisticRegression"):
        model.save_model(tmp_path / "model.hb")
    with pytest.raises(ValueError, match="LogisticRegression"):
        model.explain(X)


def test_unusable_learners_and_settings_are_named():
    X, y, _ = table(2)
    with pytest.raises(ValueError, match="KNeighborsClassifier doesn't support sample_weight"):
        AdaBoostClassifier(KNeighborsClassifier()).fit(X, y)
    with pytest.raises(ValueError, match="max_depth"):
        AdaBoostRegressor(DecisionTreeRegressor(max_depth=0)).fit(X, y)
    with pytest.raises(ValueError, match="max_bin"):
        AdaBoostRegressor(LinearRegression(), max_bin=8).fit(X, y)
