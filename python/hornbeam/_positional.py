"""Keyword-only arguments that XGBoost also takes by position."""

import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any, cast


def allow_positional[Function: Callable[..., Any]](function: Function) -> Function:
    """Lets a call pass the keyword-only arguments in order, with a FutureWarning."""
    parameters = inspect.signature(function).parameters.values()
    n_positional = sum(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)
    keywords = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]

    @functools.wraps(function)
    def lenient(*args: Any, **kwargs: Any) -> Any:
        if not n_positional < len(args) <= n_positional + len(keywords):
            return function(*args, **kwargs)
        extra = dict(zip(keywords, args[n_positional:], strict=False))
        warnings.warn(f"Pass `{', '.join(extra)}` as keyword args.", FutureWarning, stacklevel=2)
        return function(*args[:n_positional], **extra, **kwargs)

    return cast(Function, lenient)
