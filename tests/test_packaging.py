import doctest
import pkgutil
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

from packaging.requirements import Requirement

from samples import SMALL_FLAGS

ROOT = Path(__file__).parents[1]


def test_every_folder_of_source_is_in_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    found = {
        ".".join([package, *path.parent.relative_to(ROOT / folder).parts])
        for package, folder in settings["package-dir"].items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found == set(settings["packages"])


def test_the_examples_in_docstrings_are_true():
    names = [
        module.name
        for package in ("recloop", "recloop.agents", "recloop.scenarios")
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    ]
    outcomes = [doctest.testmod(import_module(name)) for name in names]
    assert sum(outcome.attempted for outcome in outcomes) > 5
    assert not any(outcome.failed for outcome in outcomes)


def test_the_command_line_starts_without_heavy_libraries():
    code = "import sys, recloop.scenarios.cli.app; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_no_requirement_installs_over_a_users_xgboost():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lists = {"always": project["dependencies"], **project["optional-dependencies"]}
    found = [
        (extra, name)
        for extra, lines in lists.items()
        for line in lines
        if (name := Requirement(line).name).startswith("xgboost")
    ]
    assert found == [("xgboost", "xgboost")]


def test_without_xgboost_its_model_is_refused_and_the_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    status, _, messages = cli("run", "--arm", "xgboost", *SMALL_FLAGS)
    assert (status, list(Path().iterdir())) == (2, [])
    assert 'pip install ".[xgboost]"' in messages
