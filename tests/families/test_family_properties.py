"""What holds for AdaBoost, gradient boosting and forests alike."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from family_tables import NAMES, outputs, small, table, table_for
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier

import hornbeam

each_estimator = pytest.mark.parametrize("name", NAMES)

UNSAMPLED = [
    ("AdaBoostClassifier", {}),
    ("GradientBoostingClassifier", {}),
    ("RandomForestClassifier", {"bootstrap": False}),
    ("RandomForestRegressor", {"bootstrap": False}),
    *(("GradientBoostingRegressor", {"loss": loss}) for loss in ("squared_error", "huber")),
    ("GradientBoostingRegressor", {"loss": "quantile"}),
]


@pytest.mark.parametrize(("name", "params"), UNSAMPLED, ids=str)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**16), n_rows=st.integers(10, 150))
def test_weight_k_equals_k_copies_in_any_order(name, params, seed, n_rows):
    X, y, _ = table_for(small(name), n_rows=n_rows, seed=seed)
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 4, n_rows)
    copies = rng.permutation(np.repeat(np.arange(n_rows), counts))
    weighted = small(name, **params).fit(X, y, counts)
    copied = small(name, **params).fit(X[copies], y[copies])
    assert_allclose(outputs(weighted, X + 0.1), outputs(copied, X + 0.1), atol=1e-12)


@each_estimator
def test_weight_0_equals_no_row(name):
    model = small(name, **{"subsample": 0.5} if "Gradient" in name else {})
    X, y, weights = table_for(model)
    weights[::3] = 0
    kept = weights > 0
    without = outputs(model.fit(X[kept], y[kept], weights[kept]), X)
    y[0] = y[0] if is_classifier(model) else 1e30
    assert_array_equal(outputs(model.fit(X, y, weights), X), without)


@each_estimator
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_weights_does_not_matter(name, scale):
    model = small(name, **{"min_samples_leaf": 5} if "Ada" not in name else {})
    X, y, weights = table_for(model)
    expected = model.fit(X, y, weights).predict(X)
    assert_allclose(model.fit(X, y, weights * scale).predict(X), expected, atol=1e-6)


@pytest.mark.parametrize("name", NAMES[1::2])
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e25, 0), (1, 1e9)])
def test_targets_of_any_scale_learn_alike(name, scale, offset):
    X, y, _ = table()
    moved = small(name).fit(X, y * scale + offset).score(X, y * scale + offset)
    assert moved == pytest.approx(small(name).fit(X, y).score(X, y), abs=1e-3)


@each_estimator
def test_missing_values_are_learned_from(name):
    X, _, _ = table()
    y = np.arange(len(X)) % 3 == 0
    X[y, 2] = np.nan
    assert small(name, n_estimators=40).fit(X, y).score(X, y) > 0.95


@each_estimator
def test_sparse_equals_dense(name):
    X, y, _ = table_for(small(name))
    X[X < 0.5] = 0
    model = small(name).fit(sparse.csc_array(X), y)
    assert_array_equal(outputs(model, sparse.csr_array(X)), outputs(small(name).fit(X, y), X))


@each_estimator
def test_a_raw_frame_with_text(name):
    pd = pytest.importorskip("pandas")
    X, _, _ = table()
    frame = pd.DataFrame({"size": X[:, 0], "colour": np.resize(["red", "green", "blue"], len(X))})
    y = frame["colour"] == "green"
    model = small(name, n_estimators=40).fit(frame, y)
    assert model.score(frame[["colour", "size"]], y) > 0.95


@pytest.mark.parametrize("name", NAMES[::2])
def test_a_single_class(name):
    X, _, _ = table()
    model = small(name, n_estimators=30).fit(X, ["only"] * len(X))
    assert_array_equal(model.predict(X), "only")
    assert_array_equal(model.predict_proba(X), np.ones((len(X), 1)))


@each_estimator
def test_a_failed_fit_leaves_the_model(name):
    X, y, _ = table_for(small(name))
    model = small(name).fit(X, y)
    before = outputs(model, X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X[:, :2], np.where(X[:, 0] > 1, np.nan, y))
    assert_array_equal(outputs(model, X), before)


@each_estimator
def test_files_and_pickles_keep_everything(name, tmp_path):
    X, y, _ = table_for(small(name))
    model = small(name, max_bin=32).fit(X, y)
    model.save_model(tmp_path / "model.hb")
    for copy in (hornbeam.load(tmp_path / "model.hb"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert_array_equal(outputs(copy, X), outputs(model, X))
        assert_array_equal(copy.feature_importances_, model.feature_importances_)
        trees = [np.ravel(np.array(each.estimators_, object))[-1] for each in (copy, model)]
        assert_array_equal(trees[0].tree_.impurity, trees[1].tree_.impurity)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "AdaBoostRegressor"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_explanations_add_up_to_the_prediction(name, n_classes):
    X, y, _ = table_for(small(name), n_classes)
    model = small(name).fit(X, y)
    explanation = model.explain(X[:20])
    total = explanation.values.sum(axis=1) + explanation.base_values
    if is_classifier(model) and "Forest" not in name:
        total = np.exp(np.c_[0 * total, total] if n_classes == 2 else total)
        total /= total.sum(axis=1, keepdims=True)
    assert_allclose(total, outputs(model, X[:20]), atol=1e-5)


def test_same_bits_on_any_threads_and_instruction_set(run_python, instruction_sets):
    code = """
        import hashlib
        from family_tables import NAMES, outputs, small, table_for

        cases = [(name, 3, {}) for name in NAMES]
        cases += [(name, 2, {}) for name in NAMES[::2]]
        cases += [(NAMES[3], 0, {"loss": "huber", "subsample": 0.5})]
        cases += [(NAMES[4], 11, {"min_samples_leaf": 2})]
        for n_jobs in (1, 3):
            digest = hashlib.sha256()
            for name, n_classes, params in cases:
                model = small(name, n_estimators=3, n_jobs=n_jobs, **params)
                X, y, weights = table_for(model, n_classes, n_rows=9001)
                digest.update(outputs(model.fit(X, y, weights), X).tobytes())
                digest.update(getattr(model, "train_score_", b""))
            print(digest.hexdigest())
    """
    here = Path(__file__).parent
    printed = [run_python(code, cwd=here, HORNBEAM_SIMD=isa) for isa in instruction_sets]
    assert len(set("".join(printed).split())) == 1
