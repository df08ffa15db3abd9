import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import Evaluation, InputError, Results
from recloop.report.latex import escape
from recloop.scenarios.studies import validate
from samples import SMALL_WORLD, quick, random_log, rounds_of, row


@pytest.fixture
def _no_figures(monkeypatch):
    monkeypatch.setattr("recloop.report.figures.standard_figures", lambda results: [])


def contents(folder):
    paths = [Path(folder, "report.html"), *Path(folder, "figures").iterdir()]
    return {path.name: path.read_bytes() for path in paths}


def test_the_report_is_rebuilt_the_same_from_the_folder_alone(cli):
    random_log(0, users=100, events=3000).to_csv("log.csv", index=False)
    quick("log.csv", ["popular"], jobs=2, out="here")
    written = contents("here")
    assert b"The simulated Gini" in written["report.html"]
    assert written["gini.pdf"].startswith(b"%PDF")
    assert b"/Type3" not in written["gini.pdf"]
    for path in ("log.csv", "here/report.html"):
        Path(path).unlink()
    shutil.rmtree("here/figures")
    shutil.move("here", "there")
    assert cli("report", "there")[0] == 0
    assert contents("there") == written
    assert cli("report", "here")[0] == 2


def test_the_default_report_is_under_3_mb():
    # Its size depends on the arms, rounds and metrics, and not on the size of the log.
    results = recloop.run(set=SMALL_WORLD, seeds=2, jobs=1, progress=False)
    assert results.report().stat().st_size < 3e6
    assert results.figure("lorenz").axes
    with pytest.raises(InputError, match="lorenz"):
        results.figure("lorentz")


@pytest.mark.usefixtures("_no_figures")
def test_the_audience_is_checked_once_and_only_for_a_folder(movies, monkeypatch):
    calls, real = [], validate.validate_on
    monkeypatch.setattr(
        validate, "validate_on", lambda *given, **named: calls.append(1) or real(*given, **named)
    )
    quick(movies, ["popular"])
    assert not calls
    for arms in (["popular"], ["popular"], ["random"]):
        quick(movies, arms, out="here")
    assert len(calls) == 1
    Results.open("here").save("copy")
    assert "The simulated Gini" in Path("copy/report.html").read_text()


@pytest.mark.usefixtures("_no_figures")
@pytest.mark.parametrize(("limit", "value"), [("MOST_EVENTS", 10), ("FEWEST_EVENTS", 10**6)])
def test_a_check_that_is_skipped_says_how_to_get_it(movies, monkeypatch, limit, value):
    monkeypatch.setattr(validate, limit, value)
    text = quick(movies, ["popular"]).report().read_text()
    assert "The audience was not checked" in text
    assert "recloop validate" in text


@pytest.mark.usefixtures("_no_figures")
def test_a_stress_test_says_what_holds_beside_the_answer(movies):
    text = quick(movies, ["popular"], rounds=1, stress=True).report().read_text()
    assert text.index("popular: amplified") < text.index('id="curves"')


def test_those_who_gained_are_named_with_their_own_events(movies):
    found = quick(movies, ["popular"], rounds=6, seeds=1).movers().query("case == 'popular'")
    taken = np.concatenate([done.feedback.engaged.items for done in rounds_of(movies, "popular")])
    titles = movies.items["title"]
    new = (
        titles.iloc[taken[taken < len(titles)]].value_counts().reindex(found["name"], fill_value=0)
    )
    assert list(found["new"]) == list(new)
    assert list(found["start"]) == list(pd.Series(movies.item_counts, titles)[found["name"]])
    assert list(np.sign(found["gain"])) == [1] * 10 + [-1] * 10


@pytest.mark.parametrize("dynamics", ["fixed", "fitted"])
def test_only_posts_and_people_of_the_log_are_named(social, dynamics):
    results = quick(social, ["popular"], seeds=1, dynamics=dynamics)
    assert set() < set(results.movers()["name"]) <= set(social.items.index.astype(str))
    assert set(results.movers("creator")["name"]) <= set(social.creators.index.astype(str))


@pytest.mark.usefixtures("_no_figures")
def test_the_latex_table_has_the_summary_and_labels_stay_text(cli):
    name = "[1]\\input{x} & 5%_$#^~"
    results = quick(random_log(0), [name], models={name: {"type": "popular"}}, out="here")
    status, text, _ = cli("report", "here", "--latex")
    gini = row(results.summary, arm=name, metric="gini", basis="exposure")
    label = r"{[}1{]}\textbackslash{}input\{x\} \& 5\%\_\$\#\textasciicircum{}\textasciitilde{}"
    assert status == 0
    assert f"{label} & ${gini['value']:.3f}$ & ${gini['raw']:.3f}$" in text
    assert f"${gini['vs_raw']:+.3f} \\pm" in text
    assert escape("a\n\nb") == "a  b"


def test_an_evaluation_opens_as_it_was_written(cli, movies):
    grid = {"k": [3, 5]}
    written = recloop.evaluate(data=movies, arms=["popular"], grid=grid, out="here", progress=False)
    opened, files = Evaluation.open("here"), contents("here")
    pd.testing.assert_frame_equal(opened.table, written.table, check_dtype=False)
    assert str(opened) == str(written)
    assert "popular k=3" in opened._repr_html_()
    Path("here/report.html").unlink()
    assert cli("report", "here")[0] == 0
    assert contents("here") == files
    assert "popular k=5 & $" in cli("report", "here", "--latex")[1]
    with pytest.raises(InputError, match=r"Evaluation\.open"):
        Results.open("here")
