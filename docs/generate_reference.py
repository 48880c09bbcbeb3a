"""Writes reference.md from the docstrings. Run it after changing one, or a signature."""

import inspect
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from hornbeam import XGBModel

INTRODUCTION = """\
# Reference

<!-- Written by docs/generate_reference.py from the docstrings. -->

Every public name, with a line for each method. `help()` shows a method's whole description, and
[Parameters](parameters.md) lists what `params` and the XGB estimators take.
"""

PUBLIC_MODULES = [
    "hornbeam",
    "hornbeam.callback",
    "hornbeam.dask",
    "hornbeam.interpret",
    "hornbeam.tuning",
]
# A name goes in the first section that has the start of the module where it is defined.
SECTIONS = {
    "XGBoost's estimators": ("estimators.xgb",),
    "Automatic models and tuning": ("estimators.auto", "tuning"),
    "AdaBoost, gradient boosting and forests": ("estimators",),
    "Native interface": ("booster", "dmatrix", "_data", "training"),
    "Callbacks": ("callback",),
    "Explanations and plots": ("explanation", "interpret", "plotting"),
    "Files and exports": ("loading", "export"),
    "Dask": ("dask",),
    "Settings and errors": ("_config", "_errors"),
}


def _is_ours(value: Any) -> bool:
    function = value.fget if isinstance(value, property) else value
    return (inspect.isclass(function) or inspect.isroutine(function)) and (
        getattr(function, "__module__", None) or ""
    ).startswith("hornbeam")


def public_names() -> Iterator[tuple[str, Any]]:
    """The classes and functions that users import, by their names under `hornbeam`."""
    seen = set()
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            if _is_ours(value := getattr(module, name)) and (name, value) not in seen:
                seen.add((name, value))
                yield f"{module.__name__}.{name}".removeprefix("hornbeam."), value


def members_of(value: Any) -> list[tuple[str, Any]]:
    """A class's public methods and properties, less those that scikit-learn supplies."""
    members = inspect.getmembers(value, _is_ours) if inspect.isclass(value) else []
    return [(name, member) for name, member in members if name[0] != "_"]


def _call(name: str, value: Any) -> str:
    if isinstance(value, property) or (inspect.isclass(value) and issubclass(value, Exception)):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    if inspect.isclass(value) and issubclass(value, XGBModel):
        return f"{name}(**parameters)"
    return f"{name}{inspect.Signature(parameters)}"


def _entry(name: str, value: Any, described: dict[Any, str]) -> str:
    """`described` names the class under which each member was first listed."""
    call = textwrap.fill(_call(name, value), 100, subsequent_indent="    ")
    description = textwrap.indent(inspect.getdoc(value) or "", "    ")
    text = f"### {name}\n\n```text\n{call}\n\n{description}\n```\n"
    own: list[str] = []
    shared: dict[str, list[str]] = {}
    for key, member in members_of(value):
        if key.endswith("classes_") and "Classifier" not in name:
            continue
        home = described.setdefault(inspect.unwrap(member), name)
        if home == name:
            summary = " ".join((inspect.getdoc(member) or "").split("\n\n")[0].split())
            own.append(f"- `{_call(key, member)}`: {summary}\n")
        else:
            shared.setdefault(home, []).append(f"`{key}`")
    own += [f"- As in `{home}`: {', '.join(keys)}.\n" for home, keys in shared.items()]
    return text + "\n" * bool(own) + "".join(own)


def _section_of(value: Any) -> str:
    module = value.__module__.removeprefix("hornbeam.")
    return next(title for title, starts in SECTIONS.items() if module.startswith(starts))


def page() -> str:
    """The text of reference.md."""
    parts = [INTRODUCTION]
    described: dict[Any, str] = {}
    for title in SECTIONS:
        parts.append(f"## {title}\n")
        names = [(name, value) for name, value in public_names() if _section_of(value) == title]
        # A base class comes before the classes that share its methods.
        bases = [base for _, value in names for base in getattr(value, "__mro__", ())[1:]]
        names.sort(key=lambda item: (inspect.isroutine(item[1]), -bases.count(item[1])))
        parts += [_entry(name, value, described) for name, value in names]
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), encoding="utf-8")
