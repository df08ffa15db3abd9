"""Every page's examples, run in order in an empty folder, as a reader would."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from recloop.scenarios.config.describe import reference
from recloop.scenarios.config.overrides import build_scenario

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n+)?```(\w*)\n(.*?)```", re.DOTALL)


def examples(page):
    """`<!-- needs ... -->` marks a block that cannot run here, and `<!-- file: x -->` a file."""
    for note, language, text in BLOCK.findall(page.read_text()):
        missing = note.startswith("needs") and not (
            note.startswith("needs: ") and find_spec(note[7:])
        )
        if not missing and language in ("python", "sh", "toml"):
            yield note.removeprefix("file: ") if note.startswith("file: ") else None, language, text


@pytest.mark.parametrize(
    "page", [page for page in PAGES if list(examples(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    scope = {"__name__": "__main__"}
    for file, language, text in examples(page):
        if file:
            Path(file).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), scope)
        elif language == "toml":
            Path("example.toml").write_text(text)
            build_scenario("example.toml")
        else:
            done = subprocess.run(["bash", "-ec", text], capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ]


def test_the_scenario_reference_is_up_to_date():
    assert (ROOT / "docs/scenario.md").read_text() == reference(), "run `make docs`"
