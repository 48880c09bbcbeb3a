import numpy as np
import pytest
from family_tables import outputs, small, table, table_for
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import ensemble

from hornbeam import RandomForestClassifier, RandomForestRegressor

BOTH = ["RandomForestClassifier", "RandomForestRegressor"]
ONE_TREE = {"n_estimators": 1, "bootstrap": False, "max_features": None}


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 4},
        {"max_leaf_nodes": 9},
        {"min_samples_leaf": 12},
        {"min_samples_split": 60},
        {"min_weight_fraction_leaf": 0.05},
        {"min_impurity_decrease": 0.01},
        {"ccp_alpha": 0.02},
    ],
    ids=str,
)
def test_a_tree_without_sampling_equals_scikit_learn(name, params):
    ours, theirs = small(name, **ONE_TREE, **params), getattr(ensemble, name)(**ONE_TREE, **params)
    X, y, weights = table_for(ours)
    assert_allclose(*(outputs(model.fit(X, y, weights), X) for model in (ours, theirs)), atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3, 1: 0.5}], ids=str)
def test_entropy_and_class_weights_equal_scikit_learn(class_weight, n_classes):
    X, y, weights = table(n_classes)
    params = {**ONE_TREE, "max_depth": 3, "criterion": "entropy", "class_weight": class_weight}
    models = RandomForestClassifier(**params), ensemble.RandomForestClassifier(**params)
    assert_allclose(*(model.fit(X, y, weights).predict_proba(X) for model in models), atol=1e-6)


def test_full_trees_reproduce_targets_beside_an_outlier():
    X, y, _ = table()
    y[0] = 1e9
    model = RandomForestRegressor(**ONE_TREE).fit(X, y)
    assert_allclose(model.predict(X), y, rtol=1e-12, atol=1e-12)


def test_several_targets_equal_scikit_learn():
    X, y, weights = table()
    Y = np.c_[y, 10 * X[:, 3]]
    labels = np.c_[np.where(y > 1, "a", "b"), np.array(list("xyz"))[np.digitize(X[:, 3], [0, 1])]]
    params = {**ONE_TREE, "min_impurity_decrease": 0.01, "min_samples_leaf": 5}
    models = RandomForestRegressor(**params), ensemble.RandomForestRegressor(**params)
    assert_allclose(*(model.fit(X, Y, weights).predict(X) for model in models), atol=1e-9)
    ours, theirs = RandomForestClassifier(**params), ensemble.RandomForestClassifier(**params)
    assert_array_equal(*(model.fit(X, labels, weights).predict(X) for model in (ours, theirs)))
    assert_allclose(*(np.hstack(model.predict_proba(X)) for model in (ours, theirs)), atol=1e-9)
    assert ours.n_classes_ == [2, 3]


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("max_bin", [None, 256])
def test_default_forests_score_as_in_scikit_learn(name, max_bin):
    ours = small(name, n_estimators=30, max_bin=max_bin)
    X, y, _ = table_for(ours, n_rows=3000)
    theirs = getattr(ensemble, name)(30, random_state=0)
    scores = [model.fit(X[:600], y[:600]).score(X[600:], y[600:]) for model in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], abs=0.025)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.03)


def test_a_bootstrap_draws_rows_by_their_weights():
    X, y, weights = table(n_rows=2500)
    weights[::5] = 0
    weights[1024:2048] *= 3
    model = RandomForestRegressor(40, max_depth=1, max_samples=3000, random_state=0)
    samples = model.fit(X, y, weights).estimators_samples_
    assert_allclose([tree.tree_.value[0, 0, 0] for tree in model], [y[s].mean() for s in samples])
    counts = np.bincount(np.concatenate(samples), minlength=len(y))
    assert not counts[::5].any()
    expected = weights / weights.sum() * 40 * 3000
    assert stats.chisquare(counts[weights > 0], expected[weights > 0]).pvalue > 0.001


@pytest.mark.parametrize("name", BOTH)
def test_out_of_bag_rows_are_predicted_by_the_trees_that_missed_them(name):
    model = small(name, n_estimators=10, max_samples=0.3, warm_start=True)
    X, y, _ = table_for(model)
    model.fit(X, y).set_params(n_estimators=15, oob_score=True).fit(X, y)
    missed = np.array([~np.isin(np.arange(len(y)), rows) for rows in model.estimators_samples_])
    each = np.array([outputs(tree, X) for tree in model.estimators_])
    expected = (np.einsum("tr,tr...->...r", missed, each) / missed.sum(axis=0)).T
    if name == "RandomForestRegressor":
        assert_allclose(model.oob_prediction_, expected)
        assert model.oob_score_ == pytest.approx(1 - np.mean((y - expected) ** 2) / y.var())
    else:
        assert_allclose(model.oob_decision_function_, expected)
        assert model.oob_score_ == pytest.approx(np.mean(expected.argmax(axis=1) == y), abs=0.01)
    cold = small(name, n_estimators=15, max_samples=0.3).fit(X, y)
    assert_array_equal(outputs(model, X), outputs(cold, X))


def test_balanced_subsample_evens_out_each_tree():
    X, y, _ = table()
    model = RandomForestClassifier(5, class_weight="balanced_subsample").fit(X, y > 2.5)
    assert_allclose([tree.tree_.value[0, 0] for tree in model], 0.5, atol=1e-6)


@pytest.mark.parametrize("name", BOTH)
def test_monotonic_constraints_hold(name):
    model = small(name, monotonic_cst=[1, 0, -1, 0, 0])
    X, y, _ = table_for(model, n_classes=2)
    model.fit(X, y)
    for column, sign in [(0, 1), (2, -1)]:
        change = outputs(model, X + 0.5 * np.eye(5)[column]) - outputs(model, X)
        rise = sign * change.reshape(len(X), -1)[:, -1]
        assert rise.min() > -1e-12
        assert rise.max() > 0


def test_marked_columns_split_as_categories():
    codes = np.arange(240) % 6
    model = RandomForestRegressor(**ONE_TREE, max_depth=1, categorical_features=[0])
    assert_allclose(model.fit(codes[:, None], codes % 2).predict(codes[:, None]), codes % 2)
    assert model.is_categorical_.tolist() == [True]


@pytest.mark.parametrize(
    "params",
    [
        {"bootstrap": False, "oob_score": True},
        {"bootstrap": False, "max_samples": 5},
        {"criterion": "poisson"},
        {"monotonic_cst": [1]},
        {"categorical_features": [7]},
    ],
    ids=str,
)
def test_settings_that_cannot_be_honoured_are_named(params):
    X, y, _ = table()
    with pytest.raises(ValueError, match=list(params)[-1]):
        RandomForestRegressor(**params).fit(X, y)


@pytest.mark.parametrize("max_features", [None, 2])
def test_tied_columns_share_their_importance(max_features):
    X, y, _ = table()
    model = RandomForestRegressor(60, max_features=max_features, random_state=0)
    assert_allclose(model.fit(X[:, [0, 0, 0]], y).feature_importances_, 1 / 3, atol=0.15)


@pytest.mark.parametrize(("name", "n_classes"), [(BOTH[0], 3), (BOTH[0], 19), (BOTH[1], 0)])
@pytest.mark.parametrize("n_columns", [4, 90])
def test_every_split_of_a_full_tree_is_the_best_one(name, n_classes, n_columns, rng):
    """Tiny nodes have a search of their own. Ties and missing values are where it could differ."""
    model = small(name, **ONE_TREE)
    X, y, weights = table(n_classes, n_rows=90, n_columns=n_columns)
    X = np.where(rng.random(X.shape) < 0.2, np.nan, X.round(1))
    tree = model.fit(X, y, weights).estimators_[0]
    targets = np.c_[weights[:, None] * (np.eye(n_classes)[y] if n_classes else y[:, None]), weights]
    paths = tree.decision_path(X).toarray().T.astype(bool)

    def scores(lefts, rows):
        sides = np.array([lefts @ targets[rows], ~lefts @ targets[rows]])
        return ((sides[..., :-1] ** 2).sum(axis=-1) / np.maximum(sides[..., -1], 1e-9)).sum(axis=0)

    for node in np.flatnonzero(tree.tree_.children_left >= 0):
        values = X[paths[node]].T
        below = values[:, None, :] <= values[:, :, None]
        lefts = np.concatenate([below, below | np.isnan(values)[:, None, :]])
        taken = paths[tree.tree_.children_left[node]][paths[node]]
        assert scores(taken, paths[node]) == pytest.approx(scores(lefts, paths[node]).max(), 1e-5)
