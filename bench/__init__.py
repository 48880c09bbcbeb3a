"""Benchmarks beside other libraries. Run `python -m bench --help` in the repository's root.

A suite is a module in `bench/suites` whose `run(options)` yields tables. Its docstring's first
line is its entry in the help.
"""

from bench.measure import in_subprocess, peak_bytes, seconds
from bench.options import Options
from bench.report import Comparison, Table

__all__ = ["Comparison", "Options", "Table", "in_subprocess", "peak_bytes", "seconds"]
