"""Code that is built for one instruction set never stands in for another's.

The linker keeps any one copy of an inline function. If a kernel emitted one that other files
share, an AVX-512 copy could end up on the portable path, and crash an older CPU.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("nm"), reason="needs GNU nm")
def test_kernels_export_only_code_of_their_own_instruction_set():
    objects = sorted(ROOT.glob("build/*/CMakeFiles/kernels_*.dir/**/*.o"))
    if not objects:
        pytest.skip("hornbeam was not built in this checkout")
    leaks = []
    for path in objects:
        isa = re.search(r"kernels_(\w+)\.dir", str(path))[1]
        listing = subprocess.check_output(["nm", "--demangle", path], text=True)
        for symbol in re.findall(r"^\w+ [TW] (.+)", listing, re.MULTILINE):
            if f"hornbeam::{isa}::" not in symbol and "kernels_for<" not in symbol:
                leaks.append(f"{path.name} for {isa}: {symbol}")
    assert leaks == []
