"""What a user does with a library that has XGBoost's interface.

Each function takes the library, a Split and the estimator's parameters, does its preparation, and
returns the call to be timed.
"""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV


def estimator(xgb, split, params):
    return (xgb.XGBClassifier if split.classifies else xgb.XGBRegressor)(**params)


def fitted(xgb, split, params):
    return estimator(xgb, split, params).fit(split.X, split.y)


def fit(xgb, split, params, **arguments):
    return lambda: estimator(xgb, split, params).fit(split.X, split.y, **arguments)


def fit_weighted(xgb, split, params):
    weights = np.random.default_rng(0).exponential(size=len(split.y))
    return fit(xgb, split, params, sample_weight=weights)


def fit_watched(xgb, split, params):
    return fit(xgb, split, params, eval_set=[(split.X_test, split.y_test)], verbose=False)


def _native(function, xgb, split, params, **arguments):
    params = params | {"objective": "binary:logistic"}
    rounds, threads = params.pop("n_estimators"), params.pop("n_jobs")
    params["nthread"] = threads
    del params["enable_categorical"]
    return lambda: function(
        params, xgb.DMatrix(split.X, split.y, nthread=threads), rounds, **arguments
    )


def train(xgb, split, params):
    return _native(xgb.train, xgb, split, params)


def cross_validate(xgb, split, params):
    return _native(xgb.cv, xgb, split, params, nfold=5)


def grid_search(xgb, split, params):
    search = GridSearchCV(estimator(xgb, split, params), {"max_depth": [3, 6]}, cv=3)
    return lambda: search.fit(split.X, split.y)


def squared_error(y, margins):
    return margins - y, np.ones_like(margins)


def predict(xgb, split, params, n_rows=None):
    model, X = fitted(xgb, split, params), split.X_test
    method = model.predict_proba if split.classifies else model.predict
    return partial(method, X if n_rows is None else X[:n_rows])


def predict_stages(xgb, split, params):
    model, X = fitted(xgb, split, params), split.X_test
    ends = range(1, params["n_estimators"] + 1, 5)
    return lambda: [model.predict_proba(X, iteration_range=(0, end)) for end in ends]


def predict_native(xgb, split, params, n_rows=None, **kind):
    booster, X = fitted(xgb, split, params).get_booster(), split.X_test[:n_rows]
    return lambda: booster.predict(xgb.DMatrix(X, nthread=params["n_jobs"]), **kind)


def pickle_and_back(xgb, split, params):
    model = fitted(xgb, split, params)
    return lambda: pickle.loads(pickle.dumps(model))


def save_and_load(xgb, split, params, suffix):
    model = fitted(xgb, split, params)

    def call():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"model.{suffix}")
            model.save_model(path)
            type(model)().load_model(path)

    return call
