from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError, Results
from recloop.agents.audience.parameters import AudienceParameters
from recloop.scenarios.config.grid import point_at
from recloop.scenarios.config.overrides import build_scenario, parse_grid
from recloop.scenarios.runner import loop
from recloop.scenarios.runner.execute import execute
from recloop.scenarios.runner.plan import make_plan
from recloop.scenarios.studies.run import LOOP
from samples import SMALL_FLAGS, quick, random_log

LOG = random_log(0)
WEIGHT, ADOPTION = "rerankers.cp.weight", "audience.adoption"


def sweep(grid, arms=("als", "als+cp"), data=LOG, **settings):
    defaults = {"rounds": 2, "seeds": 2, "jobs": 1, "progress": False}
    return recloop.sweep(grid=grid, data=data, arms=arms, **defaults | settings)


def assert_identical(found, expected):
    found, expected = (table.reset_index(drop=True) for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.fixture
def done(monkeypatch):
    """The arm of each run that is really carried out. No figures are drawn."""
    arms, real = [], loop.make_platform
    monkeypatch.setattr(loop, "make_platform", lambda *it: arms.append(it[0].name) or real(*it))
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])
    return arms


@pytest.mark.parametrize(
    ("key", "values"),
    [
        (WEIGHT, [0, 1]),
        (ADOPTION, [0, 0.7]),
        ("audience.like_rate", [0.2, 0.5]),
        ("models.als.factors", [2, 4]),
        ("data.min_rating", [2, 4]),
        ("popularity.share_of", ["events", "items"]),
        ("k", [3, 5]),
        ("rounds", [1, 3]),
    ],
)
def test_each_point_has_the_numbers_of_a_plain_run(key, values):
    results = sweep({key: values}, out=False, **{"rounds": None} if key == "rounds" else {})
    for value in values:
        plain = quick(LOG, ["als", "als+cp"], rounds=2, set={key: value})
        for name in ("metrics", "summary"):
            table = getattr(results, name)
            assert_identical(table[table[key] == value].drop(columns=key), getattr(plain, name))
        assert str(results.at({key: value})) == str(plain)


def test_a_run_that_a_key_does_not_touch_is_done_once(done, monkeypatch):
    fits, real = [], AudienceParameters.fit
    monkeypatch.setattr(AudienceParameters, "fit", lambda *it: fits.append(1) or real(*it))
    results = sweep({WEIGHT: [0.1, 0.5, 0.9], "models.als.factors": [2, 4]}, seeds=1)
    assert {arm: done.count(arm) for arm in done} == {"als+cp": 6, "als": 2, "organic": 1}
    assert len(fits) == 1
    assert [case.label for case in results.cases if case.arm != "als+cp"] == [
        "als, als.factors=2",
        "als, als.factors=4",
        "organic",
    ]


def test_repeating_or_extending_runs_only_what_is_missing(done):
    first = sweep({WEIGHT: [0.5, 1]})
    done.clear()
    written = (first.folder / "summary.csv").stat().st_mtime_ns
    assert_identical(sweep({WEIGHT: [0.5, 1.0]}).metrics, first.metrics)
    assert (done, (first.folder / "summary.csv").stat().st_mtime_ns) == ([], written)
    assert sweep({WEIGHT: [1.0, 0.7]}).folder == first.folder
    assert done == ["als+cp"] * 2
    stored = Results.open(first.folder)
    assert stored.scenario["grid"] == {WEIGHT: [0.5, 1, 0.7]}
    assert_identical(pd.read_parquet(first.folder / "metrics.parquet"), stored.metrics)
    assert_identical(stored.metrics, sweep({WEIGHT: [0.5, 1, 0.7]}, out=False).metrics)


@pytest.mark.usefixtures("done")
def test_a_deleted_table_or_another_baseline_is_written_afresh():
    folder = sweep({WEIGHT: [0.5, 1]}).folder
    summary = (folder / "summary.csv").read_text()
    (folder / "summary.csv").unlink()
    sweep({WEIGHT: [0.5, 1]})
    assert (folder / "summary.csv").read_text() == summary
    sweep({WEIGHT: [0.5, 1]}, baseline="als")
    assert (folder / "summary.csv").read_text() != summary


@pytest.mark.parametrize("grids", [[{"k": [3]}] * 2, [{"data.min_rating": [n]} for n in (2, 3)]])
def test_a_changed_data_file_is_never_answered_from_stored_runs(done, grids):
    LOG.to_csv("log.csv", index=False)
    folder = sweep(grids[0], data="log.csv").folder
    LOG.assign(item=LOG["item"].where(LOG["user"] > 0, 39)).to_csv("log.csv", index=False)
    done.clear()
    assert sweep(grids[1], data="log.csv").folder != folder
    assert len(done) == 6
    with pytest.raises(InputError, match="other data"):
        sweep(grids[1], data="log.csv", out=folder)


@pytest.mark.usefixtures("done")
def test_a_grid_of_files_extends_its_folder_and_reruns_from_it(monkeypatch):
    for seed, name in enumerate("abc"):
        random_log(seed).to_csv(f"{name}.csv", index=False)
    folder = sweep({"data.source": ["a.csv", "b.csv"]}, data=None).folder
    assert sweep({"data.source": ["c.csv"]}, data=None).folder == folder
    stored = Results.open(folder.absolute())
    assert all(f"{name}.csv: 30 users" in str(stored) for name in "abc")
    monkeypatch.chdir(folder)
    again = recloop.sweep("scenario.toml", jobs=1, progress=False, out=False)
    assert_identical(again.metrics["value"].to_frame(), stored.metrics["value"].to_frame())


@pytest.mark.usefixtures("done")
def test_the_stored_scenario_lets_a_variant_inherit_the_grid():
    models = {"mine": {"type": "als"}, "fixed": {"type": "als", "factors": 3}}
    first = sweep({"models.als.factors": [2, 4]}, ["mine", "fixed"], models=models)
    again = recloop.sweep(first.folder / "scenario.toml", jobs=1, progress=False, out=False)
    assert_identical(again.metrics, first.metrics)


def test_points_need_not_be_a_product():
    scenario = build_scenario({"data": {"source": LOG}, "rounds": 2, "seeds": 2})
    points = [point_at(scenario, values) for values in ({}, {"k": 3}, {ADOPTION: 1})]
    results = execute(make_plan(LOOP, scenario, points), jobs=1, progress=False, out="here")
    labels = [case.label for case in results.cases if case.arm == "als"]
    assert labels == ["als", "als, k=3", "als, adoption=1"]
    assert len(results.summary[["k", ADOPTION]].drop_duplicates()) == 3
    assert "adoption=1" in str(Results.open("here"))


def test_what_the_caller_fixes_drops_out_of_a_scenarios_grid():
    assert build_scenario("adoption", {ADOPTION: 0.3}).grid == {}
    assert list(build_scenario("trade-off", {"arms": ["bpr+cp"]}).grid) == [WEIGHT]
    assert build_scenario("adoption", {"grid": {ADOPTION: [1]}}).grid == {ADOPTION: [1]}


def test_values_on_the_command_line_keep_their_types():
    grid = parse_grid(["a=true,false", "b=1e-2, 3", "c=x,2", 'd=["x"],["y","z"]'])
    assert grid == {"a": [True, False], "b": [0.01, 3], "c": ["x", 2], "d": [["x"], ["y", "z"]]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a grid"),
        (["--grid", "k"], "KEY=V1,V2"),
        (["--grid", "k="], "at least one value"),
        (["--grid", "k=5,5.0"], "none twice"),
        (["--grid", "k=5,0"], "k = 0"),
        (["--grid", "adoption=0,1"], 'Did you mean "audience.adoption"'),
        (["--grid", "seeds=1,2"], "same at every point"),
        (["--grid", "rerankers.xq.weight=0,1"], "no arm uses xq"),
        (["--grid", "rounds=1,2", "--rounds", 3], "both one value and a grid"),
        (["--grid", "k=1,2,3", "--seeds", 10_000], "limit is 100,000"),
        (["--grid", "rerankers.cp.level=item,creater"], "creater"),
        (
            [f"--grid={key}={','.join(map(str, range(1, 101)))}" for key in ("k", "rounds", "x")],
            "1,000,000 points",
        ),
    ],
)
def test_a_mistake_in_the_grid_is_refused_before_anything_is_written(cli, arguments, message):
    status, output, messages = cli("sweep", *arguments)
    assert (status, output) == (2, "")
    assert message in messages
    assert not list(Path().iterdir())


def test_a_huge_range_is_refused_without_being_listed():
    with pytest.raises(InputError, match="points"):
        sweep({"k": range(10**12)})


def test_the_command_prints_each_case_and_the_pick(cli):
    grid = ["--grid", f"{WEIGHT}=0.5,1", "--grid", f"{ADOPTION}=0.2,1"]
    sizes = ["--rounds", 2, "--seeds", 2, "--jobs", 1, "--max-cost", 1, *SMALL_FLAGS]
    status, output, _ = cli("sweep", "--arm", "als+cp", *grid, *sizes, "--out", "here")
    assert status == 0
    assert "cp.weight=0.5, adoption=0.2" in output
    assert "at most 100% of the engagements that the lists bring (Gini picked on seed 0" in output
    assert "At adoption=1: als" in output
    assert "What each fix costs" in output
    figures = {path.stem for path in Path("here/figures").iterdir()}
    assert figures == {"trade-off", "heat-map", "grid-1", "grid-2", "gini"}
