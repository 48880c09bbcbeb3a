"""What every estimator owes to scikit-learn's tools."""

import numpy as np
import pytest
import sklearn
from family_tables import NAMES, outputs, small, table, table_for
from numpy.testing import assert_allclose
from sklearn.calibration import CalibratedClassifierCV
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

RESAMPLES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "draws depend on the rows' positions"
    for kind in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", NAMES)
def test_check_estimator(name):
    resamples = "Forest" in name or name == "AdaBoostRegressor"
    model = small(name, n_estimators=20 if "Gradient" in name else 10)
    results = check_estimator(model, expected_failed_checks=RESAMPLES if resamples else None)
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize("name", NAMES)
def test_weights_are_routed_through_a_search_over_a_pipeline(name):
    X, y, weights = table_for(small(name), n_rows=90)
    with sklearn.config_context(enable_metadata_routing=True):
        model = small(name).set_fit_request(sample_weight=True)
        steps = make_pipeline(FunctionTransformer(), model.set_score_request(sample_weight=True))
        search = GridSearchCV(steps, {f"{name.lower()}__n_estimators": [4]}, cv=2)
        search.fit(X, y, sample_weight=weights)
    assert_allclose(outputs(search, X), outputs(small(name, n_estimators=4).fit(X, y, weights), X))


@pytest.mark.parametrize("name", NAMES)
def test_partial_dependence_follows_the_signal(name):
    model = small(name, n_estimators=20)
    X, y, _ = table_for(model, n_classes=2)
    curve = partial_dependence(model.fit(X, y), X, [0], grid_resolution=3)["average"][0]
    assert (np.diff(curve) > 0).all()


@pytest.mark.parametrize("name", NAMES[::2])
def test_calibration(name):
    X, y, _ = table(2)
    assert CalibratedClassifierCV(small(name), cv=2).fit(X, y).score(X, y) > 0.75


def test_a_misspelt_parameter_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean 'max_depth'"):
        small("RandomForestClassifier", max_dept=2)
