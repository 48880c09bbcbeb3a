import gc
import weakref

import numpy as np
import pytest
from family_tables import NAMES, small, table, table_for
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, ensemble
from sklearn.tree import DecisionTreeRegressor, export_graphviz, export_text


@pytest.mark.parametrize("name", [name for name in NAMES if name != "AdaBoostRegressor"])
def test_a_view_looks_like_scikit_learns_tree(name):
    params = {"bootstrap": False, "max_features": None, "max_depth": 2} if "Forest" in name else {}
    params |= {"n_estimators": 2} | ({"max_depth": 2} if "Gradient" in name else {})
    X, y, weights = table_for(small(name))
    ours, theirs = (
        np.ravel(np.array(model.fit(X, y, weights).estimators_, object))[-1]
        for model in (small(name, **params), getattr(ensemble, name)(**params))
    )
    assert export_text(ours) == export_text(theirs)
    assert "samples = 300" in export_graphviz(ours, filled=True)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())
    # Nodes are numbered in another order, so compare them along each row's path.
    for array in ("impurity", "n_node_samples"):
        along = [tree.decision_path(X) @ getattr(tree.tree_, array) for tree in (ours, theirs)]
        assert_allclose(*along, atol=1e-5)


def test_stages_are_the_start_plus_the_scaled_views():
    X, y, _ = table()
    model = small("GradientBoostingRegressor", loss="huber").fit(X, y)
    steps = 0.1 * np.cumsum([tree.predict(X) for tree in model.estimators_[:, 0]], axis=0)
    assert_allclose(model.init_.predict(X) + steps, list(model.staged_predict(X)))
    assert_array_equal(model.estimators_[3, 0].apply(X), model.apply(X)[:, 3])


def test_a_view_cannot_be_fitted_but_its_clone_can():
    X, y, _ = table()
    view = small("RandomForestRegressor", max_depth=2).fit(X, y)[0]
    with pytest.raises(TypeError, match="clone"):
        view.fit(X, y)
    assert type(clone(view)) is DecisionTreeRegressor
    assert clone(view).fit(X, y).get_depth() == 2


def test_views_do_not_keep_a_dropped_model_alive():
    X, y, _ = table()
    model = small("RandomForestRegressor").fit(X, y)
    view = weakref.ref(model.estimators_[0])
    del model
    gc.collect()
    assert view() is None
