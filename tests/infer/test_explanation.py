"""What `explain` returns, and how it works with the shap package."""

import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_forests import model_of, plain_margins, random_forest, random_table
from scipy import sparse

from hornbeam import TreeExplainer, shap_model
from hornbeam._inputs import encode_array, learn_features
from hornbeam.explanation import explain


@pytest.fixture
def X(rng):
    return random_table(rng, 40, 4, dtype=np.float64)


@pytest.fixture
def shap():
    pytest.importorskip("matplotlib").use("agg")
    yield pytest.importorskip("shap")
    pytest.importorskip("matplotlib.pyplot").close("all")


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_values_and_base_values_sum_to_the_margin(rng, X, n_outputs):
    model = model_of(random_forest(rng, X, n_outputs=n_outputs), classes=np.array(list("abc")))
    found = explain(model, X)
    margins = plain_margins(model.forest, X).squeeze()
    assert_allclose(found.base_values + found.values.sum(axis=1), margins, atol=1e-12)
    assert_array_equal(found.data, X)
    assert found.feature_names == ["f0", "f1", "f2", "f3"]
    assert found.output_names == (["a", "b", "c"] if n_outputs == 3 else None)
    assert_array_equal(found[7].values, found.values[7])
    assert_array_equal(pickle.loads(pickle.dumps(found)).values, found.values)


def test_categories_are_shown_by_name(rng):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"town": ["Ely", "Ayr", None, "Ely"], "age": [3.0, 1, 4, 1]})
    schema = learn_features(frame)[1]
    forest = random_forest(rng, encode_array(frame, schema), n_categorical=1)
    found = explain(model_of(forest).replace(schema=schema), frame[["age", "town"]])
    assert found.feature_names == ["town", "age"]
    assert found.display_data[:2].tolist() == [["Ely", 3.0], ["Ayr", 1.0]]


@pytest.mark.parametrize(("absent_is_missing", "absent"), [(False, 0), (True, np.nan)])
def test_absent_entries_are_shown_as_the_trees_saw_them(rng, absent_is_missing, absent):
    model = model_of(random_forest(rng, np.eye(2), absent_is_missing=absent_is_missing))
    assert_array_equal(explain(model, sparse.eye_array(2)).data, [[1, absent], [absent, 1]])


@pytest.mark.filterwarnings("ignore")
def test_shaps_plots_take_it(rng, X, shap):
    found = explain(model_of(random_forest(rng, X)), X)
    ax = shap.plots.bar(found, show=False)
    lengths = sorted(bar.get_width() for bar in ax.patches)
    assert_allclose(lengths, np.sort(np.abs(found.values).mean(axis=0)))
    shap.plots.beeswarm(found, show=False)
    shap.plots.waterfall(copy.deepcopy(found)[0], show=False)
    shap.plots.scatter(found[:, "f1"], color=found, show=False)
    shap.plots.force(found[0])
    assert_array_equal((found * 2).abs.values, np.abs(2 * found.values))


@pytest.mark.parametrize("shape", [{}, {"n_outputs": 3}, {"n_outputs": 2, "leaf_size": 2}])
def test_both_tree_explainers_agree(rng, X, shap, shape):
    source = SimpleNamespace(_model=model_of(random_forest(rng, X, **shape), best_iteration=3))
    ours, theirs = TreeExplainer(source), shap.TreeExplainer(shap_model(source))
    assert_allclose(ours.expected_value, theirs.expected_value, atol=1e-10)
    assert_allclose(ours.shap_values(X), theirs.shap_values(X), atol=1e-10)
    assert_allclose(ours.shap_interaction_values(X), theirs.shap_interaction_values(X), atol=1e-10)
    assert_allclose(
        ours.shap_values(X, approximate=True), theirs.shap_values(X, approximate=True), atol=1e-10
    )


def test_shap_explains_probabilities_against_a_background(rng, shap):
    X = random_table(rng, 40, 4)  # float32, which is all that shap 0.51 can tell apart here
    forest = random_forest(rng, X)
    covers = forest.cover.copy()
    source = SimpleNamespace(_model=model_of(forest, objective="binary:logistic"))
    found = shap.TreeExplainer(shap_model(source), X, model_output="probability")(X)
    chances = 1 / (1 + np.exp(-plain_margins(forest, X)[:, 0]))
    assert_allclose(found.base_values + found.values.sum(axis=1), chances, atol=1e-5)
    assert_array_equal(forest.cover, covers)


def test_shap_model_refuses_categories(rng):
    X = random_table(rng, 20, 1, n_levels=(5,))
    with pytest.raises(ValueError, match=r"hornbeam\.TreeExplainer"):
        shap_model(SimpleNamespace(_model=model_of(random_forest(rng, X, n_categorical=1))))
