"""Handing a model to treelite, and so to the compilers and servers that are built on it."""

from typing import Any

from hornbeam._errors import XGBoostError
from hornbeam._extras import import_extra
from hornbeam._inputs import Schema
from hornbeam._model import Model
from hornbeam._objectives import Link, make_loss
from hornbeam.formats.xgboost.syntax import SYNTAXES
from hornbeam.formats.xgboost.writer import can_express, write_document


def to_treelite(model: Model) -> Any:
    """A `treelite.Model` of the rounds up to the best. It takes float32, with category codes."""
    frontend = import_extra("treelite.frontend", "to_treelite")
    forest = model.forest.slice_rounds(0, model.n_best_rounds)
    link = make_loss(model.objective, model.objective_params).link
    orders_outputs = link in (Link.sorted, Link.chained)
    if not can_express(model) or (orders_outputs and forest.n_outputs > 1):
        raise XGBoostError(
            "treelite cannot express a weighted median, several quantiles or expectiles, or "
            "values beyond float32. Use to_onnx."
        )
    # treelite refuses a file that names its categories.
    model = model.replace(forest=forest, schema=Schema(forest.n_features))
    if link == Link.identity or orders_outputs:
        model = model.replace(objective="reg:squarederror", objective_params={})
    syntax = SYNTAXES["json"]
    return frontend.from_xgboost_json(syntax.encode(write_document(model, syntax)).decode())
