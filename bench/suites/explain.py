"""SHAP values and interaction values beside XGBoost, on the same trees."""

import numpy as np

import hornbeam
from bench import Comparison, seconds
from bench.suites.predict import in_xgboost, repeated, trained_models
from hornbeam._model import model_of

# Rows times nodes in each case, which keeps XGBoost near half a second.
WORK = {"pred_contribs": 2e7, "pred_interactions": 4e6}
TITLES = {"pred_contribs": "SHAP values", "pred_interactions": "SHAP interaction values"}
MOST_COLUMNS_FOR_INTERACTIONS = 100


def run(options):
    tables = {kind: Comparison(f"{title}, per row") for kind, title in TITLES.items()}
    for case, model, X in trained_models(options):
        n_nodes = len(model_of(model).forest.left)
        for kind, table in tables.items():
            if kind == "pred_interactions" and X.shape[1] > MOST_COLUMNS_FOR_INTERACTIONS:
                continue
            n_rows = max(32, int(WORK[kind] / n_nodes) * (10 if options.full else 1))
            figures, notes = compare(options, model, repeated(X, n_rows), {kind: True})
            table.add(case, figures, notes)
    yield from tables.values()


def compare(options, model, X, flags):
    boosters = {"hornbeam": (model.get_booster(), hornbeam.DMatrix(X))}
    if options.has("xgboost"):
        import xgboost

        peer = in_xgboost(model, options.threads).get_booster()
        boosters["XGBoost"] = peer, xgboost.DMatrix(X, enable_categorical=True)
    figures, values = {}, {}
    for name, (booster, rows) in boosters.items():

        def explain(name=name, booster=booster, rows=rows):
            values[name] = booster.predict(rows, **flags)

        figures[name] = seconds(explain, 0.2) / len(X)
    notes = {"rows": len(X)}
    if "XGBoost" in values:
        gap = np.abs(values["hornbeam"] - values["XGBoost"]).max()
        notes["difference / largest"] = f"{gap / np.abs(values['XGBoost']).max():.0e}"
    return figures, notes
