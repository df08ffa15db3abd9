"""A results folder holds no more than the study used, and only a study runs a plug-in."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import recloop
from samples import quick, random_log

LOG = random_log(0, users=60, items=80, events=1500)
PLUGIN = "from pathlib import Path; Path('ran').touch(); raise SystemExit('my code ran')"


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])


def in_the_folder(name):
    return pd.read_parquet(f"here/data/{name}.parquet")


@pytest.mark.parametrize("command", [recloop.run, recloop.evaluate])
@pytest.mark.parametrize("ids", [int, float, "u{}".format])
def test_only_the_columns_and_users_that_were_used_are_stored(command, ids):
    log = LOG.assign(user=LOG["user"].map(ids), ip="10.0.0.1", email="someone@example.org")
    users = pd.DataFrame({"user": map(ids, range(90)), "plan": list("ab") * 45})
    users = users.assign(email=[f"{user}@example.org" for user in range(90)], age=list("xyz") * 30)
    changes = {"data.users": users, "data.sample": 0.5}
    options = {"progress": False} | ({"jobs": 1} if command is recloop.run else {})
    first = command(
        data=log.set_axis(log["email"]),
        arms=["popular"],
        groups=["user.plan"],
        set=changes,
        out="here",
        **options,
    )
    count = first.experiment.data["users"]
    assert count < 45
    assert in_the_folder("source")["user"].nunique() == len(in_the_folder("users")) == count
    assert list(in_the_folder("source")) == ["user", "item", "rating", "time"]
    assert list(in_the_folder("users")) == ["user_id", "plan"]
    assert "example.org" not in in_the_folder("source").to_csv()
    again = command("here/scenario.toml", out="here", **options)
    table = "metrics" if command is recloop.run else "table"
    pd.testing.assert_frame_equal(getattr(again, table), getattr(first, table))


@pytest.mark.parametrize(
    "grid",
    [
        {"data.sample": [0.3, 0.6], "data.min_rating": [2, 3]},
        {"data.columns.item": ["item", "series"]},
    ],
)
def test_a_grid_over_a_dataframe_reruns_from_what_is_stored(grid):
    log = LOG.assign(series=LOG["item"] // 2, ip="10.0.0.1")
    first = quick(log, ["popular"], rounds=1, seeds=1, grid=grid, out="here", set={"data.core": 3})
    assert "ip" not in in_the_folder("source")
    assert (in_the_folder("source")["user"].nunique() < 50) == ("data.sample" in grid)
    again = recloop.run("here/scenario.toml", jobs=1, progress=False)
    pd.testing.assert_frame_equal(again.metrics, first.metrics)


@pytest.mark.parametrize("grid", [None, {"data.sample": [0.3, 0.5], "data.max_loss": [0.9]}])
def test_what_would_name_an_item_is_not_kept_of_a_user(grid):
    personal = {"name": "somebody", "text": "a biography"}
    items = pd.DataFrame({"item": range(80), "name": [f"film {n}" for n in range(80)]})
    sides = {"data.users": pd.DataFrame({"user": range(90), **personal}), "data.items": items}
    first = quick(LOG.assign(**personal), ["popular"], rounds=1, grid=grid, set=sides, out="here")
    for table in map(in_the_folder, ("source", "users")):
        assert not personal.keys() & set(table)
        assert table.iloc[:, 0].nunique() <= (45 if grid else 60)
    assert "name" in in_the_folder("items")
    again = recloop.run("here/scenario.toml", jobs=1, progress=False, out=not grid and "here")
    pd.testing.assert_frame_equal(again.metrics, first.metrics)


def test_a_side_table_beside_a_file_is_cut_to_what_was_used():
    LOG.rename(columns={"user": "who"}).to_csv("log.csv", index=False)
    users = pd.DataFrame({"who": range(60), "plan": list("ab") * 30, "email": "a@example.org"})
    changes = {"data.users": users, "data.sample": 0.3, "data.columns.user": "who"}
    first = quick("log.csv", ["popular"], groups=["user.plan"], set=changes, out="here")
    assert [path.name for path in Path("here/data").iterdir()] == ["users.parquet"]
    assert in_the_folder("users").shape == (first.experiment.data["users"], 2)
    again = recloop.run("here/scenario.toml", jobs=1, progress=False, out="here")
    pd.testing.assert_frame_equal(again.metrics, first.metrics)


def test_a_folder_keeps_the_columns_that_any_of_its_arms_read(movies):
    quick(movies, ["popular"], rounds=1, out="here")
    assert "genres" not in in_the_folder("items")
    quick(movies, ["knn"], rounds=1, out="here")
    quick(movies, ["popular"], rounds=1, out="here")
    assert "genres" in in_the_folder("items")
    assert "gender" not in in_the_folder("users")
    runs = {path: path.stat().st_mtime_ns for path in Path("here/runs").iterdir()}
    recloop.run("here/scenario.toml", out="here", jobs=1, progress=False)
    assert {path: path.stat().st_mtime_ns for path in Path("here/runs").iterdir()} == runs


@pytest.mark.parametrize("command", ["run", "evaluate"])
def test_nothing_in_a_folder_holds_an_absolute_path(cli, tmp_path, monkeypatch, command):
    for name in ("study/one", "study/two", "elsewhere"):
        Path(name).mkdir(parents=True)
    for seed, name in enumerate(("one", "two")):
        random_log(seed).to_csv(f"study/{name}/log.csv", index=False)
    Path("study/mine.py").write_text(
        "import recloop\nclass Mine(recloop.Model):\n"
        "    def score(self, users, items): return users[:, None] * items"
    )
    Path("study/s.toml").write_text(
        'arms = ["mine"]\n[models.mine]\ntype = "mine:Mine"\n'
        '[grid]\n"data.source" = ["one/log.csv", "two/log.csv"]'
    )
    monkeypatch.chdir("elsewhere")
    flags = ["--jobs", 1, "--rounds", 1, "--seeds", 1] if command == "run" else []
    assert cli(command, tmp_path / "study/s.toml", "--out", "../study/here", *flags)[0] == 0
    monkeypatch.chdir(tmp_path)
    for path in Path("study/here").glob("*.*"):
        assert tmp_path.name.encode() not in path.read_bytes(), path
    assert "two/log.csv" in Path("study/here/report.html").read_text()
    shutil.move("study", "moved")
    assert cli(command, "moved/here/scenario.toml", "--out", "again", *flags)[0] == 0


def test_a_copy_of_a_folder_still_finds_the_data(tmp_path):
    LOG.to_csv("log.csv", index=False)
    first = quick(tmp_path / "log.csv", ["popular"], out="here")
    recloop.Results.open("here").save("deep/in/there")
    again = recloop.run("deep/in/there/scenario.toml", jobs=1, progress=False)
    pd.testing.assert_frame_equal(again.metrics, first.metrics)


@pytest.mark.parametrize("command", ["inspect", "init"])
def test_a_command_that_runs_no_study_runs_no_plugin(cli, command):
    LOG.to_csv("log.csv", index=False)
    Path("mine.py").write_text(PLUGIN)
    Path("S.TOML").write_text(
        'arms = ["mine+cp", "mine:Other"]\n[data]\nsource = "log.csv"\n'
        '[models.mine]\ntype = "mine:Mine"\npower = 2\n[audience]\ntype = "mine:Picky"\nfuss = 3'
    )
    assert cli(command, "S.TOML")[0] == 0
    assert not Path("ran").exists()
    if command == "init":
        text = Path("scenario.toml").read_text()
        assert all(line in text for line in ('type = "mine:Mine"', "power = 2", "fuss = 3"))
