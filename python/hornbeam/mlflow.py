"""The `loader_module` with which MLflow opens a hornbeam model file, without pickle."""

from pathlib import Path
from typing import Any

from hornbeam.booster import Booster
from hornbeam.loading import load


class _Served:
    def __init__(self, model: Any) -> None:
        self._model = model

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Any:
        method = (params or {}).get("method", "predict")
        if method not in ("predict", "predict_proba"):
            raise ValueError(f"method must be 'predict' or 'predict_proba', not {method!r}.")
        if isinstance(self._model, Booster) and method == "predict":
            method = "inplace_predict"
        return getattr(self._model, method)(data)

    def get_raw_model(self) -> Any:
        return self._model


def _load_pyfunc(path: str) -> _Served:
    return _Served(load(Path(path)))
