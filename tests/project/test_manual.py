"""The manual's code runs, its links lead somewhere, and every public name is documented."""

import inspect
import re
from pathlib import Path

import pytest

from docs.generate_reference import members_of, public_names
from docs.generate_reference import page as reference_page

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
    if "import onnxruntime" in code_of(page):
        pytest.importorskip("onnxruntime")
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


def test_every_public_name_has_a_docstring():
    names = dict(public_names())
    for name, value in list(names.items()):
        names |= {f"{name}.{key}": member for key, member in members_of(value)}
    assert [name for name, value in names.items() if not inspect.getdoc(value)] == []


def test_the_reference_is_current():
    written = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert written == reference_page(), "Run `python docs/generate_reference.py`."
