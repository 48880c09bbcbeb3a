"""The package's own exception."""


class XGBoostError(ValueError):
    """Bad data, a bad parameter or a damaged model. The message names the cause."""
