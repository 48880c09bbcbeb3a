"""Settings that apply to every model: verbosity and the default number of threads."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from . import _core
from ._errors import XGBoostError
from ._params import Params, read_params

_DEFAULTS = {"verbosity": 1, "nthread": 0}
_settings: ContextVar[dict[str, int]] = ContextVar("hornbeam_settings", default=_DEFAULTS)

# More threads than cores give the same result, only later. Tests raise this to check the first.
MOST_THREADS = os.cpu_count() or 1


def get_config() -> dict[str, Any]:
    """The current `verbosity` and `nthread`."""
    return dict(_settings.get())


def set_config(**settings: Any) -> None:
    """Sets `verbosity` or `nthread` in this thread, for models that don't set their own."""
    for name in settings.keys() - _DEFAULTS.keys():
        raise XGBoostError(f"Unknown setting {name!r}. The settings are verbosity and nthread.")
    _settings.set(_settings.get() | read_params(settings))


@contextmanager
def config_context(**settings: Any) -> Iterator[None]:
    """Applies `set_config` inside a `with` block."""
    before = _settings.get()
    set_config(**settings)
    try:
        yield
    finally:
        _settings.set(before)


def verbosity(params: Params) -> int:
    """A model's own verbosity, or else the one in force."""
    return int(params.get("verbosity", _settings.get()["verbosity"]))


def n_threads(n_jobs: int | None) -> int:
    """The count to hand to the engine, where 0 is its default. -2 is all cores but one."""
    if n_jobs is None or n_jobs == 0:
        n_jobs = _settings.get()["nthread"]
    if n_jobs >= 0:
        return min(n_jobs, MOST_THREADS)
    return 0 if n_jobs == -1 else max(_core.resolve_threads(0) + 1 + n_jobs, 1)


def build_info() -> dict[str, Any]:
    """How this copy was built, and the instruction set and threads that it uses here."""
    from . import __version__

    return {
        "version": __version__,
        "compiler": _core.COMPILER,
        "machine": platform.machine(),
        "simd": _core.SIMD,
        "threads": _core.resolve_threads(0),
        "USE_OPENMP": True,
        "USE_CUDA": False,
        "USE_NCCL": False,
        "USE_FEDERATED": False,
    }
