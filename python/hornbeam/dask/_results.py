"""The results of futures, and their errors."""

import copy
from collections.abc import Sequence
from typing import Any

from distributed import futures_of, wait


def raise_if_failed(future: Any) -> None:
    """Raises a copy of the task's error.

    The client keeps the original for as long as the future lives. If that were raised, its
    traceback would hold the callers' futures, this one too, and no partition would ever be freed.
    """
    if future.status == "error":
        raise copy.copy(future.exception()).with_traceback(future.traceback())


def gather(client: Any, futures: Sequence[Any]) -> Any:
    """As `client.gather`, whose errors would keep the futures alive."""
    with client.as_current():
        wait(futures_of(futures))
    for future in futures_of(futures):
        raise_if_failed(future)
    return client.gather(futures)
