"""Helpers for errors and warnings."""

import inspect
import os
import warnings
from collections.abc import Sequence
from typing import Any

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warns from the caller's own line, however deep in the package this is."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def some_of(values: Sequence[Any], limit: int = 5) -> str:
    shown = ", ".join(repr(value)[:80] for value in values[:limit])
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"
