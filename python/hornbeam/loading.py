"""Opening a model file without knowing what kind of model it holds."""

from typing import Any

import hornbeam
from hornbeam import formats
from hornbeam._errors import XGBoostError


def load(source: formats.Source) -> Any:
    """The estimator or `Booster` that saved a file, given its path or its bytes.

    XGBoost's JSON and UBJSON files work too. Loading runs no code from the file.
    """
    model = formats.load(source)
    known = model.estimator in hornbeam.__all__
    build = getattr(getattr(hornbeam, model.estimator), "_from_model", None) if known else None
    if build is None:
        raise XGBoostError(
            f"The file holds a model of {model.estimator!r}, which this release of hornbeam lacks."
        )
    try:
        return build(model)
    except (TypeError, LookupError, AttributeError) as error:
        raise XGBoostError(f"The model is no valid {model.estimator}: {error}") from error
