"""XGBoost's own models give XGBoost's own predictions and explanations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_forests import random_table
from scipy import sparse

from hornbeam import _predict, formats
from hornbeam._contributions import contributions, interactions

xgb = pytest.importorskip("xgboost")

FLOAT32_SUMS = {"rtol": 0, "atol": 1e-4}

CASES = {
    "binary": {"objective": "binary:logistic"},
    "deep": {"max_depth": 14, "min_child_weight": 0},
    "classes": {"objective": "multi:softprob", "num_class": 3},
    "dart": {"booster": "dart", "rate_drop": 0.5},
    "forest": {"num_parallel_tree": 3, "subsample": 0.7},
    "categories": {},
    "sparse": {},
}


@pytest.mark.filterwarnings("ignore:.*dart")
@pytest.mark.parametrize("case", CASES)
def test_predictions_and_explanations(rng, case):
    X = random_table(rng, 1200, 5, n_levels=(3, 300), dtype=np.float64).round(1)
    known = np.nan_to_num(X)
    y = (known[:, 0] + known[:, 1] % 3 + 2 * known[:, 2] * known[:, 3]) // 1 % 3
    types = [*"ccqqq"] if case == "categories" else None
    if case == "sparse":
        X = sparse.csr_matrix(known)

    def rows(count=None, **labels):
        return xgb.DMatrix(X[:count], feature_types=types, enable_categorical=True, **labels)

    training = rows(label=y > 0 if case == "binary" else y)
    peer = xgb.train({"nthread": 1} | CASES[case], training, 4)
    model = formats.load(peer.save_raw())

    assert_allclose(_predict.predict_values(model, X), peer.predict(rows()), **FLOAT32_SUMS)
    assert_array_equal(_predict.predict_leaves(model, X), peer.predict(rows(), pred_leaf=True))
    for found, flags in [
        (contributions(model, X[:40]), {"pred_contribs": True}),
        (interactions(model, X[:40]), {"pred_interactions": True}),
        (
            contributions(model, X[:40], approximate=True),
            {"pred_contribs": True, "approx_contribs": True},
        ),
    ]:
        assert_allclose(found, peer.predict(rows(40), strict_shape=True, **flags), **FLOAT32_SUMS)
