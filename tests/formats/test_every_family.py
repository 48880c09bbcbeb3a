"""Each family through each way of saving and exporting it."""

import io
import pickle
import zipfile

import joblib
import numpy as np
import pytest
from family_cases import CASES, fitted, scores, table
from format_cases import FIXTURES, run_onnx
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam

X, TARGETS = table()
SECONDS = (X["time"] - np.datetime64("1970-01-01")).dt.total_seconds().to_numpy()

each_family = pytest.mark.parametrize("case", CASES)


def assert_same_estimator(found, expected):
    assert type(found) is type(expected)
    np.testing.assert_equal(found.get_params(), expected.get_params())
    assert_array_equal(found.predict(X), expected.predict(X), strict=True)
    assert_array_equal(scores(found, X), scores(expected, X))
    assert_array_equal(found.feature_importances_, expected.feature_importances_)
    assert_array_equal(found.feature_names_in_, X.columns)


@each_family
@pytest.mark.parametrize("name", ["model.hb", "model.json", "model.ubj"])
def test_a_saved_estimator_comes_back_whole(case, name, tmp_path):
    model = fitted(case)
    model.save_model(tmp_path / name)
    assert_same_estimator(hornbeam.load(tmp_path / name), model)
    (blank := type(model)()).load_model(tmp_path / name)
    assert_same_estimator(blank, model)


@each_family
def test_pickle_and_joblib_keep_it_whole(case, tmp_path):
    model = fitted(case)
    assert_same_estimator(pickle.loads(pickle.dumps(model)), model)
    joblib.dump(model, tmp_path / "model")
    assert_same_estimator(joblib.load(tmp_path / "model", mmap_mode="r"), model)


@each_family
def test_files_of_version_1_still_predict_the_same(case):
    with zipfile.ZipFile(FIXTURES / "native-1.zip") as archive:
        model = hornbeam.load(archive.read(f"{case}.hb"))
        expected = np.load(io.BytesIO(archive.read(f"{case}.npz")))
    assert type(model).__name__ == CASES[case][0]
    assert_allclose(scores(model, X), expected["scores"], rtol=1e-12)
    if hasattr(model, "classes_"):
        assert_array_equal(model.predict(X), expected["predicted"])


@each_family
def test_onnxruntime_predicts_the_same(case):
    model = fitted(case)
    text = X["kind"].astype(object).fillna("").to_numpy()
    feed = {"size": X["size"].to_numpy(float), "kind": text, "time": SECONDS}
    *labels, found = run_onnx(model.to_onnx(), feed)
    assert_allclose(found, scores(model, X), rtol=1e-9, atol=1e-12, strict=True)
    if labels:
        assert_array_equal(labels[0], model.predict(X))


@each_family
@pytest.mark.filterwarnings("ignore:.*dart. is deprecated")
def test_xgboost_predicts_the_same(case, tmp_path):
    xgb = pytest.importorskip("xgboost", minversion="3.4" if "quantiles" in case else "3.2")
    model = fitted(case)
    model.save_model(path := tmp_path / "model.ubj")
    if "median" in case:
        with pytest.raises(xgb.core.XGBoostError):
            xgb.Booster(model_file=path)
        return
    booster = xgb.Booster(model_file=path)
    # XGBoost rounds to float32, so hornbeam gets the same rounded times.
    rounded = SECONDS.astype(np.float32)
    rounds = (0, int(booster.attr("best_iteration") or -1) + 1)
    found = booster.inplace_predict(X.assign(time=rounded), iteration_range=rounds)
    expected = scores(model, X.assign(time=rounded.astype(np.int64).astype("datetime64[s]")))
    if found.ndim < expected.ndim:
        expected = np.log(expected[:, 1] / expected[:, 0]) if "raw" in case else expected[:, 1]
    assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def test_a_file_names_only_hornbeams_estimators():
    model = fitted("xgb binary")._model
    for name in ("load", "set_config", "formats", "__class__", "Unknown"):
        with pytest.raises(hornbeam.XGBoostError, match=name):
            hornbeam.load(hornbeam.formats.to_bytes(model.replace(estimator=name)))


def test_loading_and_predicting_import_only_numpy(run_python, tmp_path):
    booster = hornbeam.train({}, hornbeam.DMatrix(X[["size"]].to_numpy(), TARGETS["number"]), 2)
    for name in ("model.hb", "model.ubj"):
        booster.save_model(tmp_path / name)
    code = """
        import sys
        import numpy
        before = set(sys.modules)
        import hornbeam
        hornbeam.Booster(model_file="model.hb").inplace_predict(numpy.zeros((1, 1)))
        hornbeam.load("model.ubj").inplace_predict(numpy.zeros((1, 1)))
        new = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*sorted(new - sys.stdlib_module_names - {"numpy"}))
    """
    assert run_python(code, cwd=tmp_path).split() == ["hornbeam"]


def test_mlflow_serves_a_booster(tmp_path):
    pyfunc = pytest.importorskip("mlflow.pyfunc")
    booster = hornbeam.train({}, hornbeam.DMatrix(X, TARGETS["number"]), 2)
    booster.save_model(file := tmp_path / "model.hb")
    pyfunc.save_model(
        tmp_path / "served", "hornbeam.mlflow", str(file), pip_requirements=["hornbeam"]
    )
    served = pyfunc.load_model(tmp_path / "served")
    assert_array_equal(served.predict(X), booster.inplace_predict(X))
    assert isinstance(served.get_raw_model(), hornbeam.Booster)
