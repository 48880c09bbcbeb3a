"""Runs benchmark suites, and prints their tables as Markdown. Progress goes to standard error."""

import argparse
import ast
import importlib
from pathlib import Path

import joblib

from bench import machine
from bench.options import Options


def find_suites():
    """Each suite's name and summary, read without importing it or its peers."""
    paths = sorted((Path(__file__).parent / "suites").glob("[!_]*.py"))
    return {p.stem: ast.get_docstring(ast.parse(p.read_bytes())).splitlines()[0] for p in paths}


def parse_arguments():
    suites = find_suites()
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:12}{text}" for name, text in suites.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="*", default=["fit"], metavar="suite", help="default: fit")
    add("--data", type=Path, metavar="DIR", help="also use the Parquet tables in this folder")
    add("--only", action="append", default=[], metavar="CASE", help="cases that contain this text")
    add("--threads", type=int, default=joblib.cpu_count(), metavar="N", help="default: all")
    add("--peers", type=lambda text: tuple(text.split(",")), help="such as xgboost,lightgbm")
    add("--full", action="store_true", help="add the slow cases")
    add("--chart", type=Path, metavar="FILE", help="draw the fit suite's times as SVG or PNG")
    add("--bonsai-python", type=Path, metavar="EXE", help="a Python that has bonsai-gbt, for fit")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in suites:
            parser.error(f"no suite is named {name!r}; choose from {', '.join(suites)}")
    if arguments.data and not any(arguments.data.glob("*.parquet")):
        parser.error(f"{arguments.data} holds no .parquet file")
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    return vars(arguments)


def main():
    arguments = parse_arguments()
    suites = arguments.pop("suites")
    options = Options(**arguments)
    print(machine.describe(options.threads))
    measured = False
    for name in suites:
        for table in importlib.import_module(f"bench.suites.{name}").run(options):
            if table.rows:
                measured = True
                print(table, flush=True)
    if options.missing_peers:
        print(f"Not installed, so skipped: {', '.join(sorted(options.missing_peers))}.")
    if not measured:
        raise SystemExit("No case was selected.")


if __name__ == "__main__":
    main()
