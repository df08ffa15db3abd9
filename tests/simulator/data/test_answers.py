from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop.data.notes import reading_notes
from recloop.errors import InputError
from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.files import read_scenario
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.cache import DatasetCache
from recloop.scenarios.runner.resolved import resolved
from samples import random_log

LOG = pd.DataFrame({"user": [1, 1, 2, 2, 3], "item": list("abbcd"), "rating": [5, 5, 4, 2, 1]})
PAIRS = pd.DataFrame({"user_id": [1, 2, 3], "item_id": list("cab")})
TRIAL = PAIRS.assign(engaged=[1, 0, 1])


def rows_of(data, role):
    return data.to_tables()[role].values.tolist()


@pytest.mark.parametrize(
    "outcome",
    [
        {"engaged": [True, False, True]},
        {"like": [1, 0, 1]},
        {"is_liked": ["yes", "no", "yes"]},
        {"Reward": [1.0, 0.0, 1.0]},
        {"rating": [4, 1, 5]},
        {"click": [1, 0, 1], "rating": [1, None, 5]},
        {"event": ["click", "impression", "buy"]},
        {"feedback": ["like", "dislike", "like"]},
    ],
    ids=lambda outcome: "+".join(outcome),
)
def test_an_outcome_may_be_a_flag_a_rating_or_a_type(outcome):
    table = PAIRS.assign(**outcome)[::-1]
    data = recloop.load(LOG, trial=table, likes=table)
    assert rows_of(data, "trial") == [["1", "c", True], ["2", "a", False], ["3", "b", True]]
    assert rows_of(data, "likes") == [["1", "c"], ["3", "b"]]
    assert list(data.likes.columns()) == list(data.trial.shown.columns()) == ["users", "items"]
    assert not any("trial" in reason for reason in data.left_out)


@pytest.mark.parametrize(("text", "likes"), [("1 c 5\n2 a 3\n3 b 1", 1), ("1,c,1\n2,a,0", 1)])
def test_a_trial_needs_no_header(text, likes):
    Path("trial.txt").write_text(text)
    assert recloop.load(LOG, trial="trial.txt").trial.engaged.tolist()[:2] == [likes, 0]


@pytest.mark.parametrize(
    ("options", "lowest"),
    [({}, 4), ({"min_rating": 2}, 2), ({"min_rating": 2, "like_rating": 5}, 5)],
)
def test_the_rating_that_is_a_like_is_chosen_and_said(options, lowest):
    trial = pd.DataFrame({"user": [1, 1, 1, 2, 2], "item": list("abcab"), "rating": range(1, 6)})
    data = recloop.load(LOG, trial=trial, **options)
    assert data.trial.engaged.tolist() == [rating >= lowest for rating in range(1, 6)]
    assert f"a rating of {lowest} or more is a like" in reading_notes(data)[0]


def test_the_rows_of_one_showing_count_once_and_keep_its_slot():
    trial = PAIRS.iloc[[0, 0, 0, 1, 1]].assign(
        type=["buy", "click", "impression", "impression", "skip"],
        position=[None, None, 2, 0, None],
        pscore=[None, None, 0.25, 0.5, None],
    )
    data = recloop.load(LOG, trial=trial)
    assert rows_of(data, "trial") == [["1", "c", 3, 0.25, True], ["2", "a", 1, 0.5, False]]


def test_unknown_ids_and_returns_are_left_out_and_counted():
    likes = pd.DataFrame({"user": [1, 1, 9, 2, 3], "item": list("aabzd"), "qty": [1, 1, 1, 1, -1]})
    data = recloop.load(LOG, likes=likes)
    assert (data.shape, rows_of(data, "likes")) == ((3, 4), [["1", "a"]])
    assert sorted(data.left_out.values()) == [1, 2]


def test_filters_do_not_spoil_the_match():
    log = pd.DataFrame({"user": range(20), "item": range(20), "rating": [5] * 10 + [1] * 10})
    data = recloop.load(log, likes=log.loc[8:, ["user", "item"]], min_rating=4)
    assert len(data.likes) == 2


@pytest.mark.parametrize(
    ("trial", "message"),
    [
        (PAIRS, "no outcome column"),
        (PAIRS.assign(click=0), "only one outcome: none of its 3"),
        (PAIRS.assign(rating=3), "3 or more is a like, has only one outcome: all"),
        (TRIAL.assign(user_id=[1, 9, 3]), "of the data set, has only one outcome"),
        (TRIAL.assign(propensity=[0.5, 0, 1]), 'propensity "0.0" should be a probability'),
        (TRIAL.assign(propensity=[0.5, 1.5, 1]), "at most 1"),
        (TRIAL.assign(user_id=[7, 8, 9]), "data.trial matches no user"),
        (TRIAL.assign(item_id=list("CAB")), "upper and lower case"),
    ],
)
def test_a_trial_that_cannot_serve_is_refused(trial, message):
    with pytest.raises(InputError, match=message):
        recloop.load(LOG, trial=trial)


def test_one_faulty_flag_does_not_make_every_row_a_like():
    with pytest.raises(InputError, match='like "maybe" should be 0 or 1'):
        recloop.load(LOG, likes=PAIRS.assign(like=["1", "0", "maybe"]))


def test_a_table_that_matches_nothing_is_refused_at_any_max_loss():
    with pytest.raises(InputError, match="no like whose ids"):
        recloop.load(LOG, likes=PAIRS.assign(user_id=9), max_loss=1)


def test_a_named_column_may_be_of_the_log_or_of_the_trial_alone():
    columns = {"user": "who", "item": "what", "engaged": "took", "propensity": "p"}
    log = LOG.rename(columns={"user": "who", "item": "what"})
    trial = TRIAL.set_axis(["who", "item_id", "took"], axis=1).assign(p=0.5)
    assert rows_of(recloop.load(log, trial=trial, columns=columns), "trial")[1] == [
        "2",
        "a",
        0.5,
        0,
    ]
    with pytest.raises(InputError, match='no column "p"'):
        recloop.load(log, trial=trial.drop(columns="p"), columns=columns)


def test_for_people_the_second_column_names_creators():
    log = LOG.assign(author=list("yxxxz"))
    likes = pd.DataFrame({"user": [1, 2], "creator": ["z", "x"]})
    data = recloop.load(log, kind="user-to-user", likes=likes)
    assert data.creators.index[data.likes.items].tolist() == ["z", "x"]
    with pytest.raises(InputError, match="read for another kind"):
        recloop.run(data=data)
    assert not recloop.load(log, people=True, likes=PAIRS).answers_of_people


def test_nobody_answers_for_themselves():
    edges = pd.DataFrame({"source": [1, 2, 3], "target": [2, 3, 1]})
    data = recloop.load(edges, kind="user-to-user", likes=edges.assign(target=[1, 1, 2]))
    assert (len(data.likes), data.left_out) == (2, {"of the likes to oneself": 1})


def test_the_checksum_notices_answers_and_a_part_of_the_log_has_none():
    tables = [{}, {"likes": PAIRS}, {"trial": TRIAL}, {"trial": PAIRS.assign(engaged=[1, 0, 0])}]
    assert len({recloop.load(LOG, **own).checksum for own in tables}) == 4
    data = recloop.load(LOG, likes=PAIRS, trial=TRIAL)
    assert data.with_events(data.events, None, None).checksum == recloop.load(LOG).checksum


def test_a_folder_may_have_a_log_that_is_called_likes():
    LOG.to_csv("likes.csv", index=False)
    assert recloop.load(".").likes is None


def test_the_tables_are_found_from_the_scenario_file():
    Path("study").mkdir()
    Path("study/s.toml").write_text('[data]\ntrial = "t.csv"\nlikes = "l.csv"')
    paths = read_scenario("study/s.toml")["data"].values()
    assert {Path(path).parent.name for path in paths} == {"study"}


@pytest.mark.parametrize("grid", [{}, {"data.min_rating": [2, 4]}])
def test_tables_in_memory_are_stored_without_unused_users_or_columns(grid):
    random_log(0).to_csv("log.csv", index=False)
    given = {
        "source": "log.csv",
        "trial": random_log(1, users=35).assign(p=0.5, email="secret"),
        "items": pd.DataFrame({"item": range(40), "price": range(40), "supplier": "secret"}),
        "columns": {"propensity": "p", "value": "price"},
    }
    scenario = build_scenario({"data": given, "grid": grid})
    settings, tables = resolved(scenario, resolve_arms(scenario), DatasetCache(), set())
    Path("data").mkdir()
    for path, table in tables.items():
        kept = table.rows[[column for column in table.rows if column in table.used]]
        assert "secret" not in kept.to_csv()
        kept.to_parquet(path)
    assert pd.read_parquet("data/trial.parquet")["user"].astype(int).max() < 30
    given["items"] = given["items"].drop(columns="supplier")
    for rating in grid.get("data.min_rating", [None]):
        first, again = (recloop.load(**own, min_rating=rating) for own in (given, settings["data"]))
        assert again.checksum == first.checksum
