"""A quick part of the fuzz target."""

import os
from pathlib import Path

import pytest


@pytest.mark.parametrize("memory", [0, pytest.param(256, marks=pytest.mark.measures_memory)])
def test_damaged_files_are_refused_or_usable(run_python, memory):
    arguments = ["fuzz", "--count", "150", "--seed", str(memory), "--memory", str(memory)]
    code = f"import sys, fuzz_model_files; sys.argv = {arguments}; fuzz_model_files.main()"
    path = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    report = run_python(code, PYTHONPATH=os.pathsep.join(path))
    assert report.startswith("native: 150 refused")
    assert report.count("refused") == 5
