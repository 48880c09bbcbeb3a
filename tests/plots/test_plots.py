"""What each plot draws, checked against the numbers that it stands for."""

import itertools
import shutil
import sys
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hornbeam

pd = pytest.importorskip("pandas")
pyplot = pytest.importorskip("matplotlib.pyplot")

# As mathtext, DOT or HTML, each of these would be an error or would lose characters.
AREA, KIND = r"$\bad{$ area", '<b>"k"</b>&lt;\\N'
LEVELS = ["$a_$", "_b\\", "c&amp;"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({AREA: rng.normal(size=600), KIND: rng.choice(LEVELS, 600)})
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(2 * rng.integers(0, 50, 600), "D")
    y = X[AREA] + 3 * (X[KIND] == LEVELS[0]) + 2 * (X["day"] > "2024-03-01")
    return X, y + rng.normal(size=600)


@pytest.fixture(scope="module")
def model(table):
    X, y = table
    sets = [(X[:400], y[:400]), (X[400:], y[400:])]
    model = hornbeam.XGBRegressor(max_depth=3, early_stopping_rounds=5, eval_metric=["mae", "rmse"])
    return model.fit(*sets[0], eval_set=sets, verbose=False)


def drawn(ax):
    """The axes, once they have really been rendered."""
    ax.figure.draw_without_rendering()
    return ax


def tick_texts(ax):
    return [label.get_text() for label in drawn(ax).get_yticklabels()]


def test_importance_bars_are_the_scores_in_order(model):
    scores = model.get_booster().get_score(importance_type="gain")
    ax = hornbeam.plot_importance(model, importance_type="gain", max_num_features=2)
    top = sorted(scores, key=scores.get)[-2:]
    assert tick_texts(ax) == top
    assert [bar.get_width() for bar in ax.patches] == [scores[name] for name in top]


def test_importance_takes_xgboosts_arguments():
    _, given = pyplot.subplots()
    ax = hornbeam.plot_importance({"a": 10}, ax=given, title=None, color="r", values_format="{v}!")
    assert ax is given
    assert (ax.get_title(), ax.get_xlim(), ax.get_ylim()) == ("", (0, 11), (-1, 1))
    assert ax.patches[0].get_facecolor() == (1, 0, 0, 1)
    assert ax.texts[0].get_text() == "10!"


def test_a_tree_shows_names_categories_and_dates(model):
    boxes = [text.get_text() for text in drawn(hornbeam.plot_tree(model)).texts]
    assert len(boxes) == model.get_booster().get_dump()[0].count("\n")
    words = " ".join(boxes).replace("\n", " ")
    assert f"{AREA} < " in words
    assert f"{KIND} in {{{LEVELS[0]}}}" in words or f"{LEVELS[1]}, {LEVELS[2]}" in words
    assert "day < 2024-03-0" in words


@pytest.mark.parametrize("level", LEVELS[:2])
def test_the_yes_branch_of_a_category_leads_to_its_leaf(table, level):
    X = table[0][[KIND]][table[0][KIND] != LEVELS[2]]
    stump = hornbeam.XGBRegressor(n_estimators=1, max_depth=1).fit(X, X[KIND] == level)
    split, yes, _ = hornbeam.plot_tree(stump).texts
    assert (level in split.get_text()) == (float(yes.get_text()) > 0)


@pytest.mark.parametrize(("depth", "rankdir"), [(3, None), (3, "RL"), (4, "BT"), (30, None)])
def test_no_two_boxes_overlap(table, depth, rankdir):
    forest = hornbeam.XGBRegressor(n_estimators=1, max_depth=depth, reg_lambda=0).fit(*table)
    ax = drawn(hornbeam.plot_tree(forest, rankdir=rankdir, with_stats=True))
    frames = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(frames) <= 127
    assert not any(a.overlaps(b) for a, b in itertools.combinations(frames, 2))
    assert any(text.get_text().endswith("…") for text in ax.texts) == (depth == 30)


def test_a_vector_leaf_shows_its_likeliest_class(table):
    X, _ = table
    forest = hornbeam.RandomForestClassifier(1, max_features=None).fit(X, X[KIND])
    boxes = [text.get_text() for text in drawn(hornbeam.plot_tree(forest)).texts]
    assert {f"{level}: 1" for level in LEVELS} <= set(boxes)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_renders_names_as_they_are(model):
    pytest.importorskip("graphviz")
    source = hornbeam.to_graphviz(model, rankdir="LR", leaf_node_params={"shape": "box"})
    words = " ".join(ElementTree.fromstring(source.pipe("svg")).itertext())
    assert AREA in words
    assert f"{KIND}:{{{LEVELS[0]}}}" in words or f"{LEVELS[1]},{LEVELS[2]}" in words


def test_curves_of_a_fit_mark_its_best_round(model):
    ax = drawn(hornbeam.plot_learning_curves(model))
    assert ax.get_ylabel() == "rmse"
    assert list(ax.lines[1].get_ydata()) == model.evals_result()["validation_1"]["rmse"]
    assert ax.lines[-1].get_xdata()[0] == model.best_iteration


@pytest.mark.parametrize("as_pandas", [True, False])
def test_curves_of_a_cross_validation_know_which_way_is_better(table, as_pandas):
    X, y = table
    params = {"objective": "binary:logistic", "eval_metric": "auc", "max_depth": 2}
    result = hornbeam.cv(params, hornbeam.DMatrix(X, y > 2), 8, as_pandas=as_pandas)
    ax = drawn(hornbeam.plot_learning_curves(result))
    assert ax.lines[-1].get_xdata()[0] == np.argmax(result["test-auc-mean"])
    assert len(ax.collections) == 2


def test_curves_keep_any_names_and_take_gradient_boosting(table):
    ax = drawn(hornbeam.plot_learning_curves({LEVELS[1]: {AREA: [3, 1, 2]}}, maximize=True))
    assert [text.get_text() for text in ax.get_legend().texts] == [LEVELS[1], "best round 0: 3"]
    boosted = hornbeam.GradientBoostingRegressor(n_estimators=5, subsample=0.5).fit(*table)
    assert_allclose(
        hornbeam.plot_learning_curves(boosted).lines[1].get_ydata(), boosted.oob_scores_
    )


def test_the_summary_has_a_dot_for_each_value(model, table):
    explanation = model.explain(table[0])
    ax = hornbeam.plot_shap_summary(explanation)
    order = np.abs(explanation.values).mean(axis=0).argsort()
    assert tick_texts(ax) == list(table[0].columns[order])
    for dots, column in zip(ax.collections, order, strict=True):
        assert_allclose(np.sort(dots.get_offsets()[:, 0]), np.sort(explanation.values[:, column]))


def test_the_waterfall_ends_at_the_rows_margin(model, table):
    X = table[0][:5]
    explanation = model.explain(X)
    for ax in (
        hornbeam.plot_shap_waterfall(explanation, 3, max_features=2),
        hornbeam.plot_shap_waterfall(explanation[3]),
    ):
        first, *_, last = ax.patches
        assert_allclose(first.get_x(), explanation.base_values[3])
        assert_allclose(last.get_x() + last.get_width(), model.predict(X)[3], rtol=1e-5)
    assert f"{KIND} = {X[KIND][3]}" in tick_texts(ax)


def test_several_outputs_need_one_to_be_named(table):
    X, _ = table
    explanation = hornbeam.XGBClassifier(n_estimators=2).fit(X, X[KIND]).explain(X[:4])
    with pytest.raises(ValueError, match="3 outputs"):
        hornbeam.plot_shap_summary(explanation)
    for single in (explanation, explanation[0]):
        ax = hornbeam.plot_shap_waterfall(single, output=LEVELS[2])
        assert_allclose(sum(b.get_width() for b in ax.patches), explanation.values[0, :, 2].sum())


def test_bad_arguments_name_their_cause(model, monkeypatch):
    with pytest.raises(ValueError, match="tree_idx is 999"):
        hornbeam.plot_tree(model, tree_idx=999)
    with pytest.raises(ValueError, match="only mae, rmse"):
        hornbeam.plot_learning_curves(model, metric="auc")
    with pytest.raises(ValueError, match="not fitted"):
        hornbeam.plot_importance(hornbeam.XGBRegressor())
    with pytest.warns(UserWarning, match="no use for size"):
        hornbeam.plot_tree(model, size="9,9")
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        hornbeam.plot_importance(model)
