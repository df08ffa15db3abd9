"""Stored machine code, across edits to a small package whose kernels use each other's files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import recloop.compiled

FILES = {
    "__init__.py": "",
    "parts/__init__.py": "",
    "parts/rates.py": "RATE = 2\n",
    "unused.py": "RATE = 2\n",
    "inner.py": """from recloop.compiled import compiled
from recloop.parts import (
    rates,
)

@compiled
def scale(x):
    return x * rates.RATE + 0
""",
    "outer.py": """from recloop.compiled import compiled
from recloop.inner import scale

@compiled
def total(x):
    return scale(x) + 100
""",
}
CALL = """import sys; sys.path.insert(0, '.')
from recloop.outer import total
print(total(5), 'stored' if total.stats.cache_hits else 'compiled')"""


@pytest.fixture(autouse=True)
def _package():
    Path("recloop/parts").mkdir(parents=True)
    shutil.copy(recloop.compiled.__file__, "recloop")
    for name, source in FILES.items():
        Path("recloop", name).write_text(source)
    assert call() == "110 compiled"


def call():
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    command = [sys.executable, "-B", "-c", CALL]
    return subprocess.check_output(command, env=environment, text=True).strip()


def edit(name, old, new):
    path = Path("recloop", name)
    path.write_text(path.read_text().replace(old, new))


def stored(pattern="*.nb?"):
    return {path: path.read_bytes() for path in Path("cache").rglob(pattern)}


def test_only_an_edit_that_a_kernel_can_reach_compiles_it_again():
    edit("unused.py", "2", "3")
    assert call() == "110 stored"
    edit("inner.py", "+ 0", "+ 1")
    assert call() == "111 compiled"
    edit("parts/rates.py", "2", "3")
    assert call() == "116 compiled"


def test_new_code_takes_the_place_of_old_code():
    before = stored()
    edit("inner.py", "@compiled", "\n\n@compiled")
    assert call() == "110 compiled"
    assert stored().keys() == before.keys()


def test_old_code_is_not_run_after_a_kill_between_the_index_and_the_code():
    old_code = stored("*.nbc")
    edit("inner.py", "+ 0", "+ 1")
    call()
    for path, content in old_code.items():
        path.write_bytes(content)
    assert call() == "111 compiled"
