import json
import runpy
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from api_tables import classification, regression
from numpy.testing import assert_array_equal

import hornbeam as xgb
from hornbeam import _config, _core
from hornbeam._params import PARAMETERS, read_params

DOCS = Path(__file__).parents[2] / "docs"
X, y = regression()


def fitted(rounds=4, **params):
    return xgb.train(params, xgb.DMatrix(X, y), rounds).inplace_predict(X)


def test_the_reference_page_is_current():
    page = runpy.run_path(str(DOCS / "generate_parameters.py"))["page"]()
    assert (DOCS / "parameters.md").read_text(encoding="utf-8") == page


def test_the_tables_defaults_are_the_engines():
    options = _core.boost.BoostOptions()
    for row in PARAMETERS.values():
        if row.option:
            assert getattr(options, row.option) == row.default, row.name


def test_a_misspelt_name_raises_and_suggests_the_nearest():
    with pytest.raises(ValueError, match=r"'max_dept'.*'max_depth'"):
        xgb.XGBRegressor(max_dept=2).fit(X, y)
    with pytest.warns(UserWarning, match="max_dept"):
        fitted(max_dept=2, validate_parameters=False)


@pytest.mark.parametrize("name", ["use_label_encoder", "silent", "predictor"])
def test_a_retired_name_only_warns(name):
    with pytest.warns(UserWarning, match=name):
        xgb.XGBRegressor(n_estimators=1, **{name: False}).fit(X, y)


def test_two_names_for_one_parameter_must_agree():
    assert_array_equal(fitted(eta=0.5, learning_rate=0.5), fitted(eta=0.5))
    with pytest.raises(ValueError, match=r"eta.*learning_rate"):
        fitted(eta=0.01, learning_rate=0.5)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("subsample", 0),
        ("subsample", 1.5),
        ("eta", -1),
        ("eta", np.nan),
        ("gamma", np.inf),
        ("max_depth", 2.5),
        ("max_depth", 10**30),
        ("max_depth", "deep"),
        ("max_bin", 1),
        ("grow_policy", "leafwise"),
        ("monotone_constraints", (2, 0, 0)),
        ("monotone_constraints", (1, 0, 0, 0)),
        ("monotone_constraints", {"absent": 1}),
        ("interaction_constraints", [[0, 3]]),
        ("interaction_constraints", "[[0, 1"),
        ("booster", "gblinear"),
        ("updater", "refresh"),
        ("process_type", "update"),
        ("n_estimators", 10),
        ("objective", "reg:square"),
        ("num_target", 2),
    ],
)
def test_a_bad_or_unsupported_value_is_named(name, value):
    with pytest.raises(xgb.XGBoostError, match=name):
        fitted(**{name: value})


def test_text_and_numpy_values_read_as_numbers():
    as_text = {"max_depth": "3", "eta": "0.5", "one_drop": "true", "base_score": "[5E-1]"}
    as_numpy = {"max_depth": np.float64(3), "eta": np.float32(0.5), "one_drop": np.True_}
    assert read_params(as_text) == read_params(as_numpy | {"base_score": np.array([0.5])})


def test_pairs_may_repeat_eval_metric():
    pairs = [("eval_metric", "mae"), ("eval_metric", ["rmse", "mae"])]
    assert read_params(pairs) == {"eval_metric": ["mae", "rmse"]}


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ({}, {"learning_rate": 0.1}),
        ({}, {"max_depth": 2}),
        ({}, {"max_leaves": 5}),
        ({"max_leaves": 5}, {"grow_policy": "lossguide"}),
        ({}, {"max_bin": 8}),
        ({"max_bin": 8, "objective": "reg:pseudohubererror"}, {"tree_method": "approx"}),
        ({}, {"tree_method": "exact"}),
        ({}, {"min_child_weight": 30}),
        ({}, {"gamma": 5}),
        ({}, {"lambda": 30}),
        ({}, {"alpha": 5}),
        ({}, {"max_delta_step": 0.1}),
        ({}, {"base_score": 3}),
        ({}, {"boost_from_average": False}),
        ({}, {"monotone_constraints": (0, 1)}),
        ({}, {"interaction_constraints": [[0], [1, 2]]}),
        ({}, {"subsample": 0.5}),
        ({"subsample": 0.5}, {"seed": 1}),
        ({"subsample": 0.5}, {"sampling_method": "gradient_based"}),
        ({"subsample": 0.5}, {"num_parallel_tree": 2}),
        ({}, {"colsample_bytree": 0.5}),
        ({}, {"colsample_bylevel": 0.5}),
        ({}, {"colsample_bynode": 0.5}),
        ({}, {"rate_drop": 0.5}),
        ({}, {"one_drop": True}),
        ({"rate_drop": 0.5}, {"skip_drop": 1}),
        ({"rate_drop": 0.5}, {"sample_type": "weighted"}),
        ({"rate_drop": 0.5}, {"normalize_type": "forest"}),
        ({"objective": "reg:pseudohubererror"}, {"huber_slope": 3}),
    ],
    ids=str,
)
def test_a_parameter_changes_the_model(base, change):
    assert not np.allclose(fitted(8, **base), fitted(8, **base, **change))


def test_constraints_by_name_equal_those_by_position():
    named = xgb.DMatrix(X, y, feature_names=["a", "b", "c"])
    params = {"monotone_constraints": {"b": -1}, "interaction_constraints": [["a"], ["b", "c"]]}
    by_position = fitted(monotone_constraints="(0,-1,0)", interaction_constraints="[[0],[1,2]]")
    assert_array_equal(xgb.train(params, named, 4).predict(named), by_position)


def test_a_parameter_of_another_objective_warns():
    with pytest.warns(UserWarning, match="scale_pos_weight"):
        xgb.XGBClassifier(n_estimators=1, scale_pos_weight=3).fit(*classification(n_classes=3))


def test_a_gpu_gives_one_warning_and_the_cpus_model():
    with pytest.warns(UserWarning, match="CPU") as caught:
        assert_array_equal(fitted(device="cuda:0"), fitted())
        xgb.cv({"device": "cuda"}, xgb.DMatrix(X, y), 2)
    assert len(caught) == 2
    with warnings.catch_warnings(action="error"), xgb.config_context(verbosity=0):
        fitted(device="cuda")


def test_config_is_restored_and_belongs_to_one_thread():
    seen = []
    with xgb.config_context(verbosity=3, nthread=1):
        assert xgb.get_config() == {"verbosity": 3, "nthread": 1}
        thread = threading.Thread(target=lambda: xgb.set_config(verbosity=0) or seen.append(1))
        thread.start()
        thread.join()
        assert seen
        assert xgb.get_config()["verbosity"] == 3
    assert xgb.get_config() == {"verbosity": 1, "nthread": 0}
    with pytest.raises(ValueError, match="use_rmm"):
        xgb.set_config(use_rmm=True)


def test_a_saved_config_sets_the_same_parameters():
    params = {"max_depth": 2, "eta": 0.05, "monotone_constraints": (1, 0, 0), "eval_metric": "mae"}
    data = xgb.DMatrix(X, y)
    first, second = xgb.train(params, data, 1), xgb.Booster()
    second.load_config(first.save_config())
    second.update(data, 0)
    assert second.save_config() == first.save_config()
    assert_array_equal(second.predict(data), first.predict(data))
    learner = json.loads(first.save_config())["learner"]
    assert learner["gradient_booster"]["tree_train_param"]["eta"] == "0.05"
    assert json.loads(learner["learner_model_param"]["base_score"]) == pytest.approx([y.mean()])


def test_xgboosts_own_config_loads():
    peer = pytest.importorskip("xgboost")
    config = peer.train({"max_depth": 2, "lambda": 4}, peer.DMatrix(X, y), 1).save_config()
    booster = xgb.Booster()
    booster.load_config(config)
    assert_array_equal(
        xgb.train({}, xgb.DMatrix(X, y), 4, xgb_model=booster).inplace_predict(X),
        fitted(max_depth=2, reg_lambda=4),
    )


def test_no_more_threads_start_than_there_are_cores(monkeypatch):
    monkeypatch.setattr(_config, "MOST_THREADS", 4)
    assert [_config.n_threads(asked) for asked in (None, 3, 4, 32)] == [0, 3, 4, 4]
