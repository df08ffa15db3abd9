import os
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import recloop
from recloop.scenarios.cli.app import main
from samples import SMALL_WORLD

# The tests share the cores among themselves, so a study takes one job unless it asks for more.
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    import scipy.linalg  # noqa: F401  (a BLAS is limited only if it is already loaded)

    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which may not be redistributed with the project."""
    folder = os.environ.get("RECLOOP_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RECLOOP_TEST_DATA names no folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def movies():
    """A small synthetic data set, with ratings, times, attributes and creators."""
    return recloop.load("movies", set=SMALL_WORLD)


@pytest.fixture(scope="session")
def social():
    """A small social world."""
    return recloop.load("social", set={"world.users": 300})


@pytest.fixture
def _no_figures(monkeypatch):
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])


@pytest.fixture
def _no_audience_check(monkeypatch):
    """A study's check of its audience takes longer than a short run, and changes no metric."""
    monkeypatch.setattr("recloop.scenarios.studies.validate.FEWEST_EVENTS", 10**9)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and returns its status, output and messages."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["recloop", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call
