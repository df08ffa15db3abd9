"""A stored run is reused only if it is certain to be the same, and a folder mends itself."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError, Results
from recloop.agents.plugins.loading import load_plugin
from samples import quick, random_log, row, rows

LOG = random_log(0, users=60, items=80, events=1500)
MODEL = """
import functools
import numpy as np
import recloop
{top}

class Mine(recloop.Model):
    class Options(recloop.Model.Options):
        power: float = 1.0
    {attribute}

    def fit(self, log):
        {inside}
        self.counts = log.item_counts * {sign}

    def score(self, users, items):
        return np.tile(self.counts[items], (len(users), 1))
"""
HELPER = """
class Rule:
    def sign(self, _=None):
        return {0}

def sign(_=None):
    return {0}
"""
WAYS = {
    "a global instance": {"top": "from helper import Rule; RULE = Rule()", "sign": "RULE.sign()"},
    "a class attribute": {
        "top": "import helper",
        "attribute": "rule = helper.Rule()",
        "sign": "self.rule.sign()",
    },
    "a partial": {"top": "from helper import sign; f = functools.partial(sign, 1)", "sign": "f()"},
    "an import in fit": {"inside": "from helper import sign", "sign": "sign()"},
    "an import by name": {
        "inside": "import importlib",
        "sign": "importlib.import_module('helper').sign()",
    },
    "two imports away": {"inside": "import middle", "sign": "middle.sign()"},
}


def write_plugin(way, sign):
    Path("mine.py").write_text(
        MODEL.format(**dict.fromkeys(("top", "attribute", "inside"), "") | WAYS[way])
    )
    Path("middle.py").write_text("from helper import sign")
    Path("helper.py").write_text(HELPER.format(sign))


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])


@pytest.fixture
def _no_check_of_the_audience(monkeypatch):
    monkeypatch.setattr("recloop.scenarios.studies.validate.MOST_EVENTS", 0)


unchecked = pytest.mark.usefixtures("_no_check_of_the_audience")


def run(arms=("popular",), **settings):
    return quick(LOG, list(arms), **{"rounds": 2, "out": "here"} | settings)


def stored(folder="here"):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "runs").iterdir()}


@unchecked
@pytest.mark.parametrize(("way", "jobs"), [*((way, 1) for way in WAYS), ("two imports away", 2)])
def test_an_edit_to_what_a_plugin_reaches_gives_new_numbers(way, jobs):
    found = []
    for sign in ("+1", "-1", "+1"):  # of one length, so that a compiled file could pass for it
        write_plugin(way, sign)
        results = run(["mine"], models={"mine": {"type": "mine:Mine"}}, out=True, jobs=jobs)
        arp = row(results.summary, arm="mine", metric="arp")["value"]
        found.append((arp, results.folder, stored(results.folder)))
    assert found[1][0] < found[0][0] / 2
    assert found[2] == found[0]


def arp_of_mine(**settings):
    results = run(["mine"], models={"mine": {"type": "mine:Mine"}}, **{"out": True} | settings)
    return row(results.summary, arm="mine", metric="arp")["value"]


def write_model(inside, sign):
    Path("mine.py").write_text(MODEL.format(top="", attribute="", inside=inside, sign=sign))


@unchecked
def test_code_that_is_found_only_as_the_plugin_runs_is_never_taken_for_the_same(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_model("import sys; sys.path.append('lab'); import far", "far.SIGN")
    Path("lab").mkdir()
    found = []
    for sign in ("1", "-1"):
        Path("lab/far.py").write_text(f"SIGN = {sign}")
        sys.modules.pop("far", None)
        sys.path[:] = [entry for entry in sys.path if entry != "lab"]
        found.append(arp_of_mine())
    assert found[1] < found[0] / 2


@unchecked
def test_a_change_in_memory_to_a_module_that_fit_imports_gives_new_numbers():
    write_model("import knobs", "knobs.SIGN")
    Path("knobs.py").write_text("SIGN = 1")
    before = arp_of_mine()
    sys.modules["knobs"].SIGN = -1
    assert arp_of_mine() < before / 2


def test_a_new_study_fits_a_plugin_afresh():
    write_model("pass", "int(np.loadtxt('sign.txt'))")
    found = []
    for sign in ("1", "-1"):
        Path("sign.txt").write_text(sign)
        found.append(arp_of_mine(out=False, seeds=1, rounds=1))
    assert found[1] < found[0] / 2


@unchecked
def test_a_folder_finds_its_plugin_and_is_not_upset_by_files_that_it_does_not_import(monkeypatch):
    write_model('"""An experiment of mine."""', "1")
    before = arp_of_mine(out="here"), stored()
    Path("experiment.py").write_text("")
    Path("log.py").write_text("")
    assert (arp_of_mine(out="here"), stored()) == before
    monkeypatch.chdir("here/runs")
    assert len(Results.open("..").events("mine"))


def test_a_script_that_is_not_edited_has_one_digest_in_every_process():
    write_plugin("a global instance", 1)
    ending = (
        "from pathlib import Path; from recloop.agents.plugins.loading import load_plugin\n"
        "NAMES = {'a', 'b', 'c'}; Mine.names = NAMES; seeds = %d\n"
        "print(load_plugin(Mine, 'models', Path.cwd()).code)"
    )
    digests = set()
    for seeds in (2, 3):  # the script's own settings are no part of the plug-in
        Path("script.py").write_text(Path("mine.py").read_text() + ending % seeds)
        environment = os.environ | {"PYTHONHASHSEED": str(seeds)}
        digests.add(subprocess.check_output([sys.executable, "script.py"], env=environment))
    assert len(digests) == 1


def test_a_class_with_no_file_is_known_by_what_it_holds():
    def digest(source, **changes):
        cell = {"__name__": "__main__"}
        exec(source, cell)
        cell.update(changes)
        return load_plugin(cell["Mine"], "models", Path.cwd()).code

    parts = WAYS["a global instance"] | {"attribute": "", "inside": ""}
    first, edited = (
        MODEL.format(**parts | {"top": HELPER.format(sign) + "RULE = Rule()"}) for sign in (1, 2)
    )
    assert digest(first) == digest(first)
    assert (
        len(
            {
                digest(first),
                digest(edited),
                digest(first, RULE=3),
                digest(first.replace("1.0", "2.0")),
            }
        )
        == 4
    )
    assert len({digest(first, RULE=(rule for rule in "ab")) for _ in range(2)}) == 2


@unchecked
def test_another_version_of_a_library_is_another_experiment(monkeypatch):
    from recloop.scenarios.runner import plan

    run()
    newer = plan.versions() | {"numpy": "99"}
    monkeypatch.setattr(plan, "versions", lambda: newer)
    with pytest.raises(InputError, match="another version of numpy"):
        run()


def test_the_check_of_the_audience_follows_the_settings():
    run()
    before = stored()
    assert "20% of the log" in Path("here/validation.json").read_text()
    run(validation={"split": "user-time"})
    assert "20% of each history" in Path("here/validation.json").read_text()
    assert "20% of each history" in Path("here/report.html").read_text()
    assert stored() == before


def main_table(results):
    return next(results.overview()).rows


@unchecked
def test_rows_say_their_seeds_and_are_compared_on_those_that_they_share():
    run(["als"], seeds=3)
    run(["popular"], seeds=2)
    results, alike = Results.open("here"), run(["als", "popular"], seeds=2, out=False)
    summary = rows(pd.read_csv("here/summary.csv"), basis="exposure", metric="gini")
    assert dict(zip(summary["arm"], summary["seeds"], strict=True)) == {
        "als": 3,
        "organic": 3,
        "popular": 2,
    }
    for text in (str(results), Path("here/report.html").read_text(), results.to_latex()):
        assert "3 seeds (2 for popular;" in text
    pd.testing.assert_frame_equal(
        results.compare("als", "popular").drop(columns="verdict"),
        alike.compare("als", "popular").drop(columns="verdict"),
    )
    pd.testing.assert_frame_equal(
        *(own.trade_off().set_index("arm").sort_index() for own in (results, alike))
    )
    assert set(alike.trade_off()["seeds"]) == {2}
    assert sorted(main_table(results)) == sorted(main_table(alike))


@pytest.mark.parametrize(
    "pattern",
    [
        "summary.csv",
        "metrics.parquet",
        "report.html",
        "validation.json",
        "names/*",
        "runs/*",
        "data/*",
    ],
)
@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_a_damaged_file_is_made_again(request, pattern, damage):
    if pattern not in ("validation.json", "report.html"):
        request.getfixturevalue("_no_check_of_the_audience")
    summary, path = run().summary, next(Path("here").glob(pattern))
    whole = path.read_bytes()
    half = len(whole) // 2
    path.write_bytes(
        whole[:half] if damage == "cut" else whole[:60] + bytes(half) + whole[60 + half :]
    )
    damaged = path.read_bytes()
    pd.testing.assert_frame_equal(run().summary, summary)
    assert path.read_bytes() == whole or (pattern == "runs/*" and path.read_bytes() != damaged)


def test_report_mends_tables_and_names_a_run_that_it_cannot(cli):
    run()
    summary = Path("here/summary.csv").read_text()
    for path in (
        Path("here/summary.csv"),
        Path("here/validation.json"),
        *Path("here/names").iterdir(),
    ):
        os.truncate(path, 30)
    assert cli("report", "here")[0] == 0
    assert Path("here/summary.csv").read_text() == summary
    os.truncate(next(Path("here/runs").iterdir()), 30)
    status, _, messages = cli("report", "here")
    assert status == 2
    assert "is missing or damaged" in messages


@unchecked
def test_comments_in_a_folders_own_scenario_are_kept():
    run()
    path = Path("here/scenario.toml")
    path.write_text(
        "# for the paper\n" + path.read_text().replace("seeds = 2", "seeds = 2  # raise")
    )
    before = stored()
    recloop.run(path, out="here", seeds=3, jobs=1, progress=False)
    assert path.read_text().startswith("# for the paper\n")
    assert "seeds = 3  # raise" in path.read_text()
    assert before.items() < stored().items()


def test_too_many_groups_are_refused_before_a_folder_is_made():
    users = pd.DataFrame({"user": range(150), "town": [f"t{user}" for user in range(150)]})
    with pytest.raises(InputError, match="the limit is 100") as caught:
        quick(
            random_log(0, users=150, events=2000),
            ["als"],
            groups=["user.town"],
            out="here",
            set={"data.users": users},
        )
    assert not isinstance(caught.value, recloop.RunError)
    assert not Path("here").exists()


@pytest.mark.parametrize("role", ["model", "audience"])
def test_a_folder_takes_the_correction_of_what_failed(role):
    def settings(chance):
        if role == "audience":
            liking = {"liking": lambda self, users, items: users * 0 + chance}
            return {"audience": {"type": type("Mine", (recloop.Audience,), liking)}}
        score = {"score": lambda self, users, items: users[:, None] * items * chance}
        return {"arms": [type("Mine", (recloop.Model,), score)]}

    with pytest.raises(recloop.RunError):
        run(**settings(float("nan")))
    assert (
        len(run(**settings(0.5)).experiment.cells)
        == len(Results.open("here").experiment.cells)
        == 4
    )


@unchecked
@pytest.mark.skipif(sys.platform == "win32", reason="has no flock")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_a_disk_with_no_locks_takes_results(monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", flock)
    run()
    assert len(run(seeds=3).experiment.cells) == 6
    assert "summary.csv" in json.loads(Path("here/manifest.json").read_text())["files"]
