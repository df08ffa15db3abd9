import json
import runpy
from pathlib import Path

import pytest

import recloop
from recloop.agents.registry import BUILT_IN
from recloop.report.figures import standard_figures
from recloop.scenarios.config.files import bundled
from recloop.scenarios.config.overrides import build_scenario
from samples import SMALL_FLAGS

SCRIPTS = sorted((Path(__file__).parents[2] / "scenarios").glob("[a-z]*.py"))


def test_run_prints_a_verdict_and_fills_the_folder(cli):
    status, output, messages = cli(
        "run", "mitigation", *SMALL_FLAGS, "--rounds", 3, "--jobs", 1, "--out", "here"
    )
    assert status == 0
    assert "synthetic" in output
    assert "als+fair amplifies popularity bias" in output
    assert "here" in messages
    for name in (
        "metrics.parquet",
        "summary.csv",
        "scenario.toml",
        "manifest.json",
        "figures/lorenz.png",
    ):
        assert Path("here", name).stat().st_size > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mitigaton"], 'Did you mean "mitigation"'),
        (["--arm", "asl"], 'Did you mean "als"'),
        (["--arm", "als+pc"], "unknown re-ranker"),
        (["--arm", "cp"], "is a re-ranker"),
        (["--arm", "als++cp"], "a model and any re-rankers"),
        (["--set", "round=3"], 'For a count, set "rounds"'),
        (["--set", "adoption=1"], 'Did you mean "audience.adoption"'),
        (["--set", "models.als.factor=3"], 'Did you mean "models.als.factors"'),
        (["--set", "audience.adoption=2"], "less than or equal to 1"),
        (["--set", "baseline=bpr"], "baseline"),
        (["--set", "groups=user.sex"], "unknown attribute"),
        (["--set", "k"], "KEY=VALUE"),
        (["--rounds", 10**9], "rounds"),
        (["--jobs", 0], "jobs"),
        (["--data", "missing.csv"], "does not exist"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(cli, arguments, message):
    status, output, messages = cli("run", *arguments)
    assert (status, output) == (2, "")
    assert message in messages
    assert not list(Path().iterdir())


def test_arms_replace_the_list_and_a_baseline_that_goes_with_it():
    assert build_scenario("mitigation", {"arms": ["als", "bpr"]}).baseline == "als"
    assert build_scenario("mitigation", {"arms": ["bpr"]}).baseline == "organic"


def test_inspect_gives_the_raw_bias_as_json_or_text(cli):
    found = json.loads(cli("inspect", "movies", "--json")[1])
    assert (found["users"], found["items"], found["interactions"], found["creators"]) == (
        943,
        1682,
        100_000,
        1038,
    )
    assert f"{found['creator_gini']:.4f}" in cli("inspect", "movies")[1]


def test_list_names_everything(cli):
    output = cli("list")[1]
    for name in (
        *bundled(),
        *BUILT_IN["models"],
        *BUILT_IN["rerankers"],
        "audience.adoption",
        "factors",
    ):
        assert name in output


@pytest.mark.parametrize("name", bundled())
def test_init_writes_the_same_scenario_and_overwrites_nothing(cli, name):
    assert cli("init", name)[0] == 0
    parts = {"models", "rerankers", "metrics", "plugins"}
    assert build_scenario("scenario.toml").model_dump(exclude=parts) == build_scenario(
        name
    ).model_dump(exclude=parts)
    assert cli("init", name)[0] == 2


def test_paths_in_a_file_are_relative_to_it():
    Path("study").mkdir()
    Path("study/mine.toml").write_text('[data]\nsource = "log.csv"\n', encoding="utf-8-sig")
    assert build_scenario("study/mine.toml").data.source == str(Path("study/log.csv").absolute())


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_the_scripts_run(script, monkeypatch):
    def shortened(study):
        return lambda *given, **settings: study(*given, **settings | {"rounds": 2, "seeds": 2})

    def first_figure(results):
        return list(standard_figures(results))[:1]

    monkeypatch.setattr("recloop.report.figures.standard_figures", first_figure)
    for name in ("run", "sweep"):
        monkeypatch.setattr(recloop, name, shortened(getattr(recloop, name)))
    runpy.run_path(str(script), run_name="__main__")
    assert list(Path("outputs").glob("*/summary.csv"))
