"""The hardware and versions that a run's figures belong to."""

import platform
import re
from importlib import metadata
from pathlib import Path

PACKAGES = (
    "hornbeam",
    "xgboost",
    "xgboost-cpu",
    "lightgbm",
    "catboost",
    "scikit-learn",
    "bonsai-gbt",
    "scikit-learn-intelex",
    "onnxruntime",
    "numpy",
)


def describe(threads):
    from hornbeam import _core

    installed = {d.name: d.version for d in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return (
        f"{_processor()}, {threads} threads, {_core.SIMD} kernels, {platform.system()}, "
        f"Python {platform.python_version()}.\n{versions}.\n"
        "A ratio in brackets is that library's figure over hornbeam's.\n"
    )


def _processor():
    path = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"(.+?)\s*: (.*)", path.read_text())) if path.exists() else {}
    if "model name" not in fields:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields.get('cpu family', 'unknown')})"
