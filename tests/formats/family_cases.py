"""A small fitted model of each family. Run this to save a new format version's fixtures."""

import functools
import io
import zipfile

import numpy as np
import pytest
from format_cases import FIXTURES

import hornbeam
from hornbeam.formats.native import VERSION

pd = pytest.importorskip("pandas")

# The class, its target and its arguments.
CASES = {
    "xgb binary": ("XGBClassifier", "two", {}),
    "xgb raw": ("XGBClassifier", "two", {"objective": "binary:logitraw"}),
    "xgb classes": ("XGBClassifier", "three", {"early_stopping_rounds": 1}),
    "xgb labels": ("XGBClassifier", "labels", {"multi_strategy": "multi_output_tree"}),
    "xgb dart": ("XGBRegressor", "number", {"booster": "dart", "rate_drop": 0.5}),
    "xgb quantiles": (
        "XGBRegressor",
        "number",
        {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.8]},
    ),
    "xgb forest": ("XGBRFClassifier", "three", {}),
    "xgb ranker": ("XGBRanker", "grades", {}),
    "gbm exponential": ("GradientBoostingClassifier", "two", {"loss": "exponential"}),
    "gbm classes": ("GradientBoostingClassifier", "three", {"subsample": 0.7}),
    "gbm huber": ("GradientBoostingRegressor", "number", {"loss": "huber"}),
    "adaboost binary": ("AdaBoostClassifier", "two", {}),
    "adaboost classes": ("AdaBoostClassifier", "three", {}),
    "adaboost median": ("AdaBoostRegressor", "number", {}),
    "forest binary": ("RandomForestClassifier", "two", {"max_depth": 3}),
    "forest classes": ("RandomForestClassifier", "three", {"max_depth": 3}),
    "forest mean": ("RandomForestRegressor", "number", {"max_depth": 3}),
}


def table():
    """Numbers with gaps, text with gaps, and times, from a stream that NumPy never changes."""
    rng = np.random.RandomState(0)
    size, kind = rng.normal(size=120).astype(np.float32), rng.randint(0, 4, 120)
    hours = rng.randint(0, 100, 120)
    number = size + 2 * (kind % 2) + hours / 40
    X = pd.DataFrame(
        {
            "size": np.where(rng.rand(120) < 0.1, np.nan, size),
            "kind": pd.Categorical(np.array(["pear", "apple", "fig", None])[kind]),
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"),
        }
    )
    grades = np.digitize(number, [1.5, 3])
    targets = {
        "number": number,
        "two": np.where(number > 2, "yes", "no"),
        "three": grades * 10 - 3,
        "grades": grades,
        "labels": np.column_stack([size > 0, number > 2]).astype(int),
    }
    return X, targets


@functools.cache
def fitted(case):
    name, target, arguments = CASES[case]
    X, targets = table()
    depth = {"max_depth": 2} if name.startswith("XGB") else {}
    model = getattr(hornbeam, name)(n_estimators=4, random_state=0, **depth, **arguments)
    return model.fit(X, targets[target], **({"group": [60, 60]} if "Ranker" in name else {}))


def scores(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def save_fixtures():
    from hornbeam import formats

    with zipfile.ZipFile(FIXTURES / f"native-{VERSION}.zip", "x") as archive:
        for case in CASES:
            model, X = fitted(case), table()[0]
            np.savez(buffer := io.BytesIO(), scores=scores(model, X), predicted=model.predict(X))
            files = {"hb": formats.to_bytes(model._model), "npz": buffer.getvalue()}
            for extension, data in files.items():
                archive.writestr(zipfile.ZipInfo(f"{case}.{extension}"), data, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    save_fixtures()
