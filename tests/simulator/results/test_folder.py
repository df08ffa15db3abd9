from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError, Results
from samples import quick, random_log

LOG = random_log(0)


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])


def test_a_folder_opens_as_the_results_that_wrote_it():
    results = quick(LOG, ["als"], out="here")
    opened = Results.open("here")
    pd.testing.assert_frame_equal(opened.summary, results.summary)
    pd.testing.assert_frame_equal(pd.read_parquet("here/metrics.parquet"), results.metrics)
    assert list(results.metrics) == [
        "arm",
        "seed",
        "round",
        "level",
        "basis",
        "group",
        "metric",
        "value",
        "raw",
    ]
    assert list(pd.read_csv("here/summary.csv"))[:8] == [
        "arm",
        "level",
        "basis",
        "group",
        "metric",
        "value",
        "raw",
        "vs_raw",
    ]


@pytest.mark.parametrize("kind", ["frame", "file", "loaded"])
def test_the_stored_scenario_is_enough_to_rerun(kind, movies, monkeypatch, tmp_path):
    LOG.to_csv("log.csv", index=False)
    data = {"frame": LOG, "file": "log.csv", "loaded": movies}[kind]
    first = quick(data, ["mine+cp"], out="here", models={"mine": {"type": "als", "factors": 3}})
    monkeypatch.chdir("here/runs")
    again = recloop.run(tmp_path / "here/scenario.toml", jobs=1, progress=False)
    pd.testing.assert_frame_equal(again.metrics, first.metrics, check_exact=True)


def test_more_arms_and_seeds_extend_a_folder_and_fewer_lose_nothing():
    folder = quick(LOG, ["popular"], out=True).folder
    stored = {path: path.stat().st_mtime_ns for path in (folder / "runs").iterdir()}
    assert quick(LOG, ["als"], seeds=3, out=True).folder == folder
    assert {path: path.stat().st_mtime_ns for path in stored} == stored
    seeds = Results.open(folder).metrics.groupby("arm")["seed"].nunique()
    assert seeds.to_dict() == {"popular": 2, "als": 3, "organic": 3}


@pytest.mark.parametrize(
    "change", [{"k": 5}, {"seed": 1}, {"models": {"als": {"factors": 4}}}, {"data": random_log(1)}]
)
def test_another_experiment_never_takes_the_folder(change):
    folder = quick(LOG, ["als"], out=True).folder
    other = {"data": LOG, "arms": ["als+cp"]} | change
    assert quick(**other, out=True).folder != folder
    with pytest.raises(InputError, match="holds an experiment with other"):
        quick(**other, out=folder)


def test_a_folder_of_other_files_is_left_alone():
    Path("mine").mkdir()
    Path("mine/summary.csv").write_text("precious")
    with pytest.raises(InputError, match="holds other files"):
        quick(LOG, ["als"], out="mine")
    assert [path.read_text() for path in Path("mine").iterdir()] == ["precious"]
    with pytest.raises(InputError, match="not a results folder"):
        Results.open("mine")
