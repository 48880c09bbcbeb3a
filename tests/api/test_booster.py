import copy
import io
import json
import pickle

import numpy as np
import pytest
from api_tables import classification, noisy_matrices, regression, rmse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hornbeam as xgb
from hornbeam import _predict
from hornbeam._boosting.session import Session

X, y = regression()
SAMPLED = {"subsample": 0.5, "colsample_bynode": 0.7, "max_depth": 3}


@pytest.fixture
def data():
    return xgb.DMatrix(X, y)


def squared_error(margins, data):
    return margins - data.get_label(), np.ones_like(margins)


@pytest.mark.parametrize("params", [SAMPLED, {"rate_drop": 0.4}], ids=["sampled", "dart"])
def test_loops_of_update_and_boost_equal_train(data, params):
    params = params | {"base_score": 0.5}
    updated, boosted = xgb.Booster(params, [data]), xgb.Booster(params, [data])
    for epoch in range(6):
        updated.update(data, epoch)
        margins = boosted.predict(data, output_margin=True, training=True)
        boosted.boost(data, epoch, *squared_error(margins, data))
    expected = xgb.train(params, data, 6).predict(data)
    assert_array_equal(updated.inplace_predict(X), expected)
    # A custom objective's gradients are rounded to float32 at another step.
    assert_allclose(boosted.inplace_predict(X), expected, atol=1e-4)


def test_a_loop_of_update_eval_and_predict_stays_linear(monkeypatch):
    calls = []
    for owner, name in [
        (_predict, "predict_margins"),
        (_predict, "predict_values"),
        (Session, "model"),
    ]:
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, f=real, **k: calls.append(1) or f(*a, **k))
    training, validation = noisy_matrices()
    booster = xgb.Booster({}, [training])
    for epoch in range(40):
        booster.update(training, epoch)
        booster.set_param("eta", 0.3 / (epoch + 1))
        score = float(booster.eval(validation).split(":")[1])
        assert score == pytest.approx(rmse(validation.get_label(), booster.predict(validation)))
    assert len(calls) < 10
    assert_allclose(booster.predict(validation), booster.copy().predict(validation), atol=1e-12)


def test_an_interrupted_update_keeps_the_finished_rounds(data, monkeypatch):
    def interrupted(sessions, n_rounds):
        sessions[0].engine.advance(n_rounds, 1)
        raise KeyboardInterrupt

    booster = xgb.Booster(SAMPLED)
    booster.update(data, 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hornbeam._boosting.state.advance_together", interrupted)
        booster.update(data, 1)
    booster.update(data, 2)
    assert_allclose(booster.predict(data), xgb.train(SAMPLED, data, 3).predict(data))


def test_changing_a_matrix_between_updates_takes_effect(data):
    booster = xgb.Booster()
    booster.update(data, 0)
    expected = xgb.train({}, xgb.DMatrix(X, -y), 1, xgb_model=booster).inplace_predict(X)
    data.set_label(-y)
    booster.update(data, 1)
    assert_array_equal(booster.inplace_predict(X), expected)


@pytest.mark.parametrize(
    "params",
    [SAMPLED, {"rate_drop": 0.3}, {"tree_method": "exact"}, {"tree_method": "approx"}],
    ids=["sampled", "dart", "exact", "approx"],
)
def test_five_rounds_and_five_more_equal_ten(data, params, tmp_path):
    first = xgb.train(params, data, 5)
    first.save_model(tmp_path / "model")
    expected = xgb.train(params, data, 10).predict(data)
    for earlier in (first, tmp_path / "model", pickle.loads(pickle.dumps(first))):
        assert_allclose(xgb.train(params, data, 5, xgb_model=earlier).predict(data), expected)
    assert first.num_boosted_rounds() == 5


@pytest.mark.parametrize("kind", ["sparse", "codes"])
def test_training_goes_on_from_xgboosts_model(kind):
    peer = pytest.importorskip("xgboost")
    features, types = sparse.csr_matrix(np.where(np.abs(X) < 0.5, 0, X)), None
    if kind == "codes":
        features, types = np.abs(X * 3).round(), ["c", "c", "q"]
    saved = peer.train({}, peer.DMatrix(features, y, feature_types=types), 2).save_raw()
    data, log = xgb.DMatrix(features, y, feature_types=types), {}
    booster = xgb.train({}, data, 5, xgb_model=saved, evals=[(data, "a")], evals_result=log)
    assert log["a"]["rmse"][-1] < log["a"]["rmse"][0]
    assert log["a"]["rmse"][-1] == pytest.approx(rmse(y, booster.predict(data)))


def test_the_kind_of_leaf_can_change_between_rounds():
    data, booster = xgb.DMatrix(X, X**2), xgb.Booster()
    for epoch, strategy in enumerate(["one_output_per_tree", "multi_output_tree"] * 3):
        before = booster.inplace_predict(X) if epoch else None
        booster.set_param("multi_strategy", strategy)
        booster.update(data, epoch)
        if epoch:
            assert_allclose(booster.inplace_predict(X, iteration_range=(0, epoch)), before)
    assert_allclose(booster.predict(data), booster.inplace_predict(X))
    assert len(booster.get_dump()) == 5 * 3 + 1


def test_slices_add_up_to_the_model(data):
    booster = xgb.train({"num_parallel_tree": 2, "base_score": 0}, data, 6)
    whole = booster.predict(data)
    assert_allclose(sum(part.predict(data) for part in booster), whole)
    assert_allclose(booster[::2].predict(data) + booster[1::2].predict(data), whole)
    assert_array_equal(booster[2:5].predict(data), booster.predict(data, iteration_range=(2, 5)))
    assert len(booster[...].get_dump()) == len(booster[:0].get_dump()) == 12
    for rounds in (6, slice(0, 7)):
        with pytest.raises(IndexError):
            booster[rounds]
    for rounds in (slice(3, 1), slice(3, 3), slice(-1, None), slice(0, 4, -1), (1, 2)):
        with pytest.raises(ValueError, match="slice"):
            booster[rounds]


@pytest.mark.parametrize(
    ("flags", "loose", "strict"),
    [
        ({}, (400,), (400, 1)),
        ({"output_margin": True}, (400, 3), (400, 3)),
        ({"pred_leaf": True}, (400, 24), (400, 4, 3, 2)),
        ({"pred_contribs": True}, (400, 3, 4), (400, 3, 4)),
        ({"pred_interactions": True}, (400, 3, 4, 4), (400, 3, 4, 4)),
    ],
    ids=str,
)
def test_each_kind_of_prediction_has_xgboosts_shape(flags, loose, strict):
    data = xgb.DMatrix(*classification(n_classes=3))
    booster = xgb.train({"num_class": 3, "num_parallel_tree": 2, "max_depth": 2}, data, 4)
    assert booster.predict(data, **flags).shape == loose
    assert booster.predict(data, **flags, strict_shape=True).shape == strict


def test_base_margin_replaces_the_intercept(data):
    start = xgb.train({}, data, 3).predict(data)
    rest = xgb.DMatrix(X, y, base_margin=start)
    booster = xgb.train({}, rest, 3)
    expected = xgb.train({}, data, 6).predict(data)
    assert_allclose(booster.predict(rest), expected)
    assert_allclose(booster.inplace_predict(X, base_margin=start), expected)
    assert_allclose(booster.predict(rest, pred_contribs=True).sum(axis=1), expected, atol=1e-5)


def test_copies_are_independent(data):
    booster = xgb.train(SAMPLED, data, 2)
    booster.set_attr(owner="first", gone="soon")
    booster.set_attr(gone=None)
    others = [booster.copy(), copy.deepcopy(booster), pickle.loads(pickle.dumps(booster))]
    others.append(xgb.Booster(model_file=booster.save_raw("native")))
    for other in others:
        assert other.attributes() == {"owner": "first"}
        other.set_attr(owner="second")
        other.update(data, 2)
        assert_allclose(other.predict(data), xgb.train(SAMPLED, data, 3).predict(data))
    assert (booster.attr("owner"), booster.num_boosted_rounds()) == ("first", 2)


def test_the_saved_bytes_do_not_depend_on_the_threads():
    models = [xgb.XGBRegressor(n_estimators=3, n_jobs=n, **SAMPLED).fit(X, y) for n in (1, 3)]
    assert models[0].get_booster().save_raw() == models[1].get_booster().save_raw()


def test_a_new_objective_changes_the_link_of_a_trained_model():
    data = xgb.DMatrix(*classification(n_classes=3))
    booster = xgb.train({"objective": "multi:softmax", "num_class": 3}, data, 2)
    labels = booster.predict(data)
    booster.set_param({"objective": "multi:softprob"})
    assert_array_equal(booster.predict(data).argmax(axis=1), labels)


def test_scores_agree_with_the_table_of_nodes(data):
    pytest.importorskip("pandas")
    booster = xgb.train({"max_depth": 3}, data, 4)
    booster.feature_names = ["a", "b", "c"]
    splits = booster.trees_to_dataframe().query("Feature != 'Leaf'").groupby("Feature")
    assert booster.get_fscore() == splits.size().to_dict()
    for kind, expected in [("gain", splits.Gain.mean()), ("total_cover", splits.Cover.sum())]:
        assert booster.get_score(importance_type=kind) == pytest.approx(expected.to_dict())
    assert booster.get_split_value_histogram("a", bins=3).Count.sum() == booster.get_fscore()["a"]
    assert booster.get_split_value_histogram("absent", as_pandas=False).shape == (0, 2)


def test_dump_model_writes_every_tree(data, tmp_path):
    booster, stream = xgb.train({}, data, 3), io.StringIO()
    booster.dump_model(tmp_path / "trees.json", dump_format="json")
    booster.dump_model(stream)
    assert len(json.loads((tmp_path / "trees.json").read_text())) == 3
    assert stream.getvalue().endswith(f"booster[2]:\n{booster.get_dump()[2]}")


def test_misuse_is_named(data):
    booster = xgb.train({}, data, 1)
    with pytest.raises(ValueError, match="no model"):
        xgb.Booster().predict(data)
    with pytest.raises(TypeError, match="DMatrix"):
        booster.predict(X)
    with pytest.raises(ValueError, match="One type"):
        booster.predict(data, pred_leaf=True, pred_contribs=True)
    with pytest.raises(ValueError, match="2 features"):
        booster.update(xgb.DMatrix(X[:, :2], y), 1)
    with pytest.raises(ValueError, match="output"):
        booster.update(xgb.DMatrix(X, X), 1)
    with pytest.raises(ValueError, match="labels"):
        xgb.train({}, xgb.DMatrix(X))
    with pytest.raises(AttributeError, match="early stopping"):
        _ = booster.best_iteration
    assert_array_equal(booster.predict(data), xgb.train({}, data, 1).predict(data))


def test_serving_imports_only_numpy(data, tmp_path, run_python):
    xgb.train({}, data, 2).save_model(tmp_path / "model")
    code = """
import sys, numpy, hornbeam
booster = hornbeam.Booster(model_file="model")
booster.inplace_predict(numpy.zeros((1, 3))), booster.predict(hornbeam.DMatrix(numpy.zeros((1, 3))))
print([name for name in ("sklearn", "scipy", "narwhals", "tqdm", "pandas") if name in sys.modules])
"""
    assert run_python(code, cwd=tmp_path).strip() == "[]"
