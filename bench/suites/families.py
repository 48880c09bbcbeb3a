"""AdaBoost, gradient boosting and random forests beside scikit-learn's.

Both libraries get the same parameters. scikit-learn's boosters have no threads, and its forests get
as many as hornbeam. It needs minutes for some cases, so those wait for `--full`.
"""

import importlib
from dataclasses import dataclass, field
from time import perf_counter

from bench import Comparison, data, in_subprocess, peak_bytes, seconds

LIBRARIES = {"hornbeam": "hornbeam", "scikit-learn": "sklearn.ensemble"}
N_COLUMNS = 28


@dataclass(frozen=True)
class Case:
    estimator: str
    n_rows: int
    n_trees: int
    params: dict = field(default_factory=dict)
    classes: int = 2
    slow: bool = True

    def __str__(self):
        details = [f"{name}={value}" for name, value in self.params.items()]
        details += [f"{self.classes} classes"] * (self.classes > 2)
        shape = f"{self.n_rows:,} × {N_COLUMNS}, {self.n_trees} trees"
        return ", ".join([self.estimator, *details, shape])


ADA_C, ADA_R = "AdaBoostClassifier", "AdaBoostRegressor"
GBM_C, GBM_R = "GradientBoostingClassifier", "GradientBoostingRegressor"
FOREST_C, FOREST_R = "RandomForestClassifier", "RandomForestRegressor"

CASES = [
    Case(ADA_C, 50_000, 50, slow=False),
    Case(ADA_C, 50_000, 50, classes=7),
    Case(ADA_R, 50_000, 50),
    Case(GBM_C, 50_000, 50, slow=False),
    Case(GBM_C, 50_000, 50, {"subsample": 0.5}),
    Case(GBM_C, 50_000, 20, classes=3),
    Case(GBM_R, 50_000, 50),
    Case(GBM_R, 50_000, 50, {"loss": "absolute_error"}),
    Case(GBM_R, 50_000, 50, {"loss": "huber"}),
    Case(FOREST_C, 50_000, 100, slow=False),
    Case(FOREST_C, 50_000, 100, classes=7),
    Case(FOREST_R, 50_000, 20),
    *(Case(name, 500, 50, slow=False) for name in (ADA_C, ADA_R)),
    *(Case(name, 500, 100, slow=False) for name in (GBM_C, GBM_R, FOREST_C, FOREST_R)),
    *(Case(name, 1_000_000, 4) for name in (ADA_C, GBM_C, FOREST_C)),
]


def measure(module, case, threads):
    """Seconds to fit and to predict, peak bytes of the fit, and the test accuracy or R²."""
    classes = case.classes if case.estimator.endswith("Classifier") else 0
    split = data.synthetic(case.n_rows, N_COLUMNS, classes)
    kind = getattr(importlib.import_module(module), case.estimator)
    model = kind(n_estimators=case.n_trees, random_state=0, **case.params)
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=threads)

    def fit():
        model.fit(split.X, split.y)

    began = perf_counter()
    peak = peak_bytes(fit)
    first = perf_counter() - began
    fit_seconds = first if first > 2 else min(first, seconds(fit, 0.3))
    score = model.score(split.X_test, split.y_test)
    return fit_seconds, seconds(lambda: model.predict(split.X_test), 0.1), peak, score


def run(options):
    fit, predict = Comparison("Fit"), Comparison("Predict 20,000 rows")
    memory = Comparison("Peak memory of the fit", unit="bytes")
    for case in CASES:
        if not options.wants(str(case)) or (case.slow and not (options.full or options.only)):
            continue
        results = {
            library: in_subprocess(measure, module, case, options.threads)
            for library, module in LIBRARIES.items()
            if library == "hornbeam" or options.has("sklearn")
        }
        fits, predictions, peaks, scores = (
            dict(zip(results, figures, strict=True))
            for figures in zip(*results.values(), strict=True)
        )
        fit.add(str(case), fits, notes={f"{name} score": value for name, value in scores.items()})
        predict.add(str(case), predictions)
        if case.n_rows > 500:
            memory.add(str(case), peaks)
    yield from (fit, predict, memory)
