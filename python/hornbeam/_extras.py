"""Importing the packages that hornbeam doesn't require."""

from importlib import import_module
from typing import Any


def import_extra(module: str, feature: str) -> Any:
    """The module, or an ImportError that says what `feature` needs and how to install it."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"{feature} needs {package}: pip install {package}") from error
