"""What a release stored must open, whole, in every later one. Never regenerate these files."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop.scenarios.config.overrides import build_scenario

FORMATS = sorted((Path(__file__).parent / "stored").iterdir())
pytestmark = pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)


def test_a_results_folder_gives_the_tables_that_it_was_stored_with(stored):
    results = recloop.Results.open(stored / "results")
    pd.testing.assert_frame_equal(
        results.metrics, pd.read_parquet(stored / "results/metrics.parquet")
    )
    summary = pd.read_csv(stored / "results/summary.csv")
    pd.testing.assert_frame_equal(results.summary[list(summary)], summary, check_dtype=False)
    assert len(results.compare("als+cp", "als")) > 0


def test_an_evaluation_gives_its_table(stored):
    table = recloop.Evaluation.open(stored / "evaluation").table
    pd.testing.assert_frame_equal(
        table, pd.read_csv(stored / "evaluation/table.csv"), check_dtype=False
    )


@pytest.mark.parametrize("folder", ["results", "evaluation"])
def test_the_report_can_be_rebuilt(stored, folder, cli):
    shutil.copytree(stored / folder, "copy")
    assert cli("report", "copy")[0] == 0
    assert "als+cp" in Path("copy/report.html").read_text()


@pytest.mark.parametrize("file", ["mine.toml", "results/scenario.toml"])
def test_a_scenario_file_runs(stored, file):
    results = recloop.run(stored / file, jobs=1, progress=False)
    assert results.arms == ["als", "als+cp", "als-frozen", "organic"]


def test_a_folders_own_scenario_keeps_the_world_that_it_was_run_in(stored):
    scenario = build_scenario(stored / "results/scenario.toml", {"decompose": False})
    assert scenario.dynamics == "fixed"


def test_an_evaluation_can_be_saved_elsewhere_and_repeated(stored):
    evaluation = recloop.Evaluation.open(stored / "evaluation")
    copy = recloop.Evaluation.open(evaluation.save("copy"))
    pd.testing.assert_frame_equal(copy.table, evaluation.table)
    again = recloop.evaluate(stored / "evaluation/scenario.toml", jobs=1, progress=False).table
    assert list(again) == list(evaluation.table)
    assert again["metric"].tolist() == evaluation.table["metric"].tolist()
