"""Fixtures and settings that every test shares."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from hornbeam import _config

# `pytest --hypothesis-profile thorough` searches longer, and somewhere new each time.
_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("thorough", max_examples=1000, derandomize=False, **_common)
settings.register_profile("quick", max_examples=25, derandomize=True, **_common)
settings.load_profile("quick")

os.environ["MPLBACKEND"] = "Agg"
os.environ["OMP_WAIT_POLICY"] = "passive"  # the peers spin, and crawl when tests share cores
_config.MOST_THREADS = 64  # so that five threads are five on any machine


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def run_python():
    """Runs code in a new interpreter, with extra environment variables, and returns its output."""

    def run(code, *, cwd=None, timeout=300, **environment):
        result = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)],
            cwd=cwd,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def instruction_sets():
    """The values of HORNBEAM_SIMD that this CPU runs, "portable" first."""
    from hornbeam import _core

    if _core.SIMD == "neon":
        return ["portable", "neon"]
    x86 = ["portable", "avx2", "avx512"]
    return x86[: x86.index(_core.SIMD) + 1]
