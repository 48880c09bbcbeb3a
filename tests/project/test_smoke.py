"""The main job on awkward shapes, with NumPy and scikit-learn only. Every built wheel runs this."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam


@pytest.mark.parametrize("shape", [(67, 1), (1031, 33), (20_011, 7)], ids=str)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_classifier_learns_explains_and_survives_pickling(shape, n_classes, rng):
    X = rng.normal(size=shape).astype(np.float32)
    y = np.digitize(X[:, 0], [-0.4, 0.4][: n_classes - 1])
    X[:, 1:][rng.random(X[:, 1:].shape) < 0.2] = np.nan

    model = hornbeam.XGBClassifier(n_estimators=10, subsample=0.8).fit(X, y)

    assert model.score(X, y) > 0.95
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))
    explanation = model.explain(X[:50])
    total = explanation.values.sum(axis=1) + explanation.base_values
    assert_allclose(total, model.predict(X[:50], output_margin=True), atol=1e-4)


def test_bad_input_raises_the_packages_error():
    with pytest.raises(hornbeam.XGBoostError):
        hornbeam.XGBRegressor().fit(np.eye(3), [1, np.nan, 2])
