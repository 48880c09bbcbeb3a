"""Includes and imports point one way: down these lists."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python" / "hornbeam"

CPP_LAYERS = ["bind", "boost", "infer", "objective", "grow", "model", "data", "simd", "base"]
# Modules that are not named here may sit anywhere that keeps these in order.
PYTHON_LAYERS = [
    {"dask", "tuning"},
    {"estimators"},
    {"training"},
    {"booster"},
    {"dmatrix", "formats", "_predict"},
    {"_model"},
    {"_inputs"},
    {"_params", "_forest"},
    {"_errors"},
]


def includes(path):
    return re.findall(r'^#include ["<](.+)[">]', path.read_text(encoding="utf-8"), re.MULTILINE)


def cpp_files():
    files = [path for path in (ROOT / "cpp").rglob("*") if path.suffix in (".h", ".cpp")]
    assert files
    return {path.relative_to(ROOT / "cpp").as_posix(): includes(path) for path in files}


def test_includes_point_down():
    depth = {layer: index for index, layer in enumerate(CPP_LAYERS)}
    upward = [
        f"{name} includes {header}"
        for name, headers in cpp_files().items()
        for header in headers
        if depth.get(header.split("/")[0], len(depth)) < depth[name.split("/")[0]]
    ]
    assert upward == []


def test_python_openmp_and_intrinsics_each_stay_in_one_place():
    homes = {
        "pybind11/": "bind/",
        "Python.h": "bind/",
        "omp.h": "base/parallel",
        "immintrin.h": "simd/isa/",
        "arm_neon.h": "simd/isa/",
        "sys/": "base/platform",
        "pthread.h": "base/platform",
    }
    strays = [
        f"{name} includes {header}"
        for name, headers in cpp_files().items()
        for header in headers
        for prefix, home in homes.items()
        if header.startswith(prefix) and not name.startswith(home)
    ]
    assert strays == []


def import_graph():
    """What each module imports as it loads. Imports in functions or for typing are left out."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    modules = {name.removesuffix(".__init__") for name in paths}
    graph = {}
    for name, path in paths.items():
        imported = set()
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                parents = name.split(".")[: -node.level] if node.level else []
                source = ".".join(filter(None, [*parents, node.module]))
                members = {f"{source}.{alias.name}" for alias in node.names}
                imported |= {member if member in modules else source for member in members}
        graph[name.removesuffix(".__init__")] = (imported & modules) - {"hornbeam"}
    return graph


def test_imports_point_down_and_form_no_cycle():
    graph = import_graph()
    depth = {name: index for index, layer in enumerate(PYTHON_LAYERS) for name in layer}
    layer = {module: depth.get([*module.split("."), ""][1]) for module in graph}
    reached = {}
    for module in graphlib.TopologicalSorter(graph).static_order():
        reached[module] = graph[module].union(*(reached[name] for name in graph[module]))
    upward = [
        f"{module} needs {name}"
        for module, names in reached.items()
        for name in names
        if None not in (layer[module], layer[name]) and layer[name] < layer[module]
    ]
    assert upward == []
