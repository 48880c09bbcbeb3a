import numpy as np
import pytest
import sklearn
from api_tables import classification, ranking, regression
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import hornbeam as xgb

X, y = regression()
_, labels = classification()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        xgb.XGBModel(n_estimators=10),
        xgb.XGBRegressor(n_estimators=10),
        xgb.XGBClassifier(n_estimators=10),
        xgb.XGBRFRegressor(n_estimators=10),
        xgb.XGBRFClassifier(n_estimators=10),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if estimator.subsample:  # a sample of the rows is not a sample of their copies
        failed = {name: e for name, e in failed.items() if "weight_equivalence" not in name}
    assert failed == {}


def test_a_search_over_a_pipeline_stops_early():
    pipeline = make_pipeline(StandardScaler(), xgb.XGBRegressor(early_stopping_rounds=3))
    search = GridSearchCV(pipeline, {"xgbregressor__eta": [0.001, 0.3]}, cv=2).fit(X, y)
    assert search.best_params_ == {"xgbregressor__eta": 0.3}
    assert search.best_estimator_[-1].best_iteration < 99


def test_calibration_and_partial_dependence_work():
    calibrated = CalibratedClassifierCV(xgb.XGBClassifier(n_estimators=5), cv=2).fit(X, labels)
    assert calibrated.score(X, labels) > 0.85
    curve = partial_dependence(xgb.XGBRegressor().fit(X, y), X, [0], grid_resolution=5)
    assert_allclose(curve["average"][0], curve["grid_values"][0] + np.mean(X[:, 1] ** 2), atol=0.3)


def test_metadata_is_routed_to_fit_and_score():
    weights = np.arange(400) % 3
    features, relevance, qid = ranking()
    with sklearn.config_context(enable_metadata_routing=True):
        model = xgb.XGBRegressor(n_estimators=3).set_fit_request(sample_weight=True)
        routed = make_pipeline(model).fit(X, y, sample_weight=weights).predict(X)
        ranker = xgb.XGBRanker(n_estimators=3).set_fit_request(qid=True).set_score_request(qid=True)
        params = {"qid": qid, "groups": qid}
        scores = cross_validate(ranker, features, relevance, cv=GroupKFold(2), params=params)
    assert_array_equal(routed, model.fit(X, y, sample_weight=weights).predict(X))
    assert scores["test_score"].min() > 0.8
