"""The manual's code runs, its links lead somewhere, and every public name is documented."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import hornbeam

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLES = sorted(ROOT.glob("examples/[!_]*.py"))
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
ANY_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def code_of(page):
    """A page's Python blocks, each on its own line numbers. `python notest` marks one to skip."""
    text, code = page.read_text(encoding="utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        code += "\n" * (text.count("\n", 0, block.start(1)) - code.count("\n")) + block[1]
    return code


def run_script(path, folder, run_python):
    return run_python(
        f"""
        import runpy, sys
        sys.argv = [{str(path)!r}]
        sys.path.insert(0, {str(path.parent)!r})
        runpy.run_path(sys.argv[0], run_name="__main__")
        """,
        cwd=folder,
    )


@pytest.mark.parametrize("page", [p for p in PAGES if code_of(p)], ids=lambda path: path.name)
def test_code_blocks_run(page, tmp_path, run_python):
    script = tmp_path / f"{page.stem}_page.py"
    script.write_text(code_of(page), encoding="utf-8")
    run_script(script, tmp_path, run_python)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_prints_or_draws_a_result(example, tmp_path, run_python):
    assert run_script(example, tmp_path, run_python) or any(tmp_path.iterdir())


def test_links_lead_to_files():
    broken = [
        f"{page.name}: {target}"
        for page in PAGES
        for target in re.findall(
            r"\]\(([\w./-]+)(?:#[\w-]*)?\)", ANY_BLOCK.sub("", page.read_text(encoding="utf-8"))
        )
        if not (page.parent / target).exists()
    ]
    assert broken == []


def is_ours(value):
    function = value.fget if isinstance(value, property) else value
    return (inspect.isclass(function) or inspect.isroutine(function)) and (
        getattr(function, "__module__", None) or ""
    ).startswith("hornbeam")


def public_objects():
    """What the package and its top-level public modules offer, and those classes' members."""
    names = [m.name for m in pkgutil.iter_modules(hornbeam.__path__) if m.name[0] != "_"]
    found = {name: getattr(hornbeam, name) for name in hornbeam.__all__}
    for module in (importlib.import_module(f"hornbeam.{name}") for name in names):
        yield module.__name__, module
        for name, value in vars(module).items():
            if name[0] != "_" and is_ours(value) and value.__module__ == module.__name__:
                found[f"{module.__name__}.{name}"] = value
    for name, value in found.items():
        if is_ours(value):
            yield name, value
        if inspect.isclass(value):
            for key, member in inspect.getmembers(value, is_ours):
                if key[0] != "_":
                    yield f"{name}.{key}", member


def test_every_public_name_has_a_docstring():
    assert [name for name, value in public_objects() if not inspect.getdoc(value)] == []
