"""XGBoost's random forests: one round of `n_estimators` trees, averaged."""

from typing import Any, Self

from hornbeam._errors import XGBoostError
from hornbeam._param_kinds import Integer
from hornbeam._params import read_value

from .xgb import XGBModel, XGBRegressor
from .xgb_classifier import XGBClassifier
from .xgb_parameters import with_all_parameters


class _OneRound(XGBModel):
    def get_xgb_params(self) -> dict[str, Any]:
        """The parameters as `train` takes them, with `n_estimators` as `num_parallel_tree`."""
        n_trees = read_value("n_estimators", Integer(1), super().get_num_boosting_rounds())
        return super().get_xgb_params() | {"num_parallel_tree": n_trees}

    def get_num_boosting_rounds(self) -> int:
        """Always 1."""
        return 1

    def _fit(self, *arguments: Any) -> Self:
        if self.early_stopping_rounds is not None or self.callbacks is not None:
            raise NotImplementedError(
                "A forest grows in one round, so `early_stopping_rounds` and `callbacks` "
                "don't apply."
            )
        if self.num_parallel_tree is not None:
            raise XGBoostError("A forest's size is n_estimators. Leave num_parallel_tree unset.")
        return super()._fit(*arguments)


class XGBRFClassifier(_OneRound, XGBClassifier):
    """A random forest of `n_estimators` second-order trees, with XGBClassifier's parameters."""

    @with_all_parameters
    def __init__(
        self,
        *,
        learning_rate: float = 1.0,
        subsample: float = 0.8,
        colsample_bynode: float = 0.8,
        reg_lambda: float = 1e-5,
        objective: Any = "binary:logistic",
        **kwargs: Any,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate,
            subsample=subsample,
            colsample_bynode=colsample_bynode,
            reg_lambda=reg_lambda,
            objective=objective,
            **kwargs,
        )


class XGBRFRegressor(_OneRound, XGBRegressor):
    """A random forest of `n_estimators` second-order trees, with XGBRegressor's parameters."""

    @with_all_parameters
    def __init__(
        self,
        *,
        learning_rate: float = 1.0,
        subsample: float = 0.8,
        colsample_bynode: float = 0.8,
        reg_lambda: float = 1e-5,
        objective: Any = "reg:squarederror",
        **kwargs: Any,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate,
            subsample=subsample,
            colsample_bynode=colsample_bynode,
            reg_lambda=reg_lambda,
            objective=objective,
            **kwargs,
        )
