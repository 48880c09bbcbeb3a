"""The main job on awkward shapes, with NumPy and scikit-learn only. Every built wheel runs this."""

import pickle

import numpy as np
import pytest
import scipy.sparse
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


def test_misaligned_arrays_give_the_same_model():
    def misaligned(array):
        return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)

    rows = scipy.sparse.random_array((200, 5), density=0.5, format="csr", rng=0)
    target, weights = rows.sum(axis=1), np.linspace(1, 2, 200)
    shifted = rows.copy()
    shifted.data, shifted.indices = misaligned(rows.data), misaligned(rows.indices)
    model = hornbeam.XGBRegressor(n_estimators=3)
    expected = model.fit(rows, target, sample_weight=weights).predict(rows)
    model.fit(shifted, misaligned(target), sample_weight=misaligned(weights))
    assert model.predict(shifted).tolist() == expected.tolist()
