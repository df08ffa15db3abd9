import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.agents.registry import BUILT_IN
from recloop.metrics import gini
from samples import row


@pytest.fixture(scope="module")
def candidates(movies):
    """Each user's 40 best unseen films, by popularity with some noise."""
    scores = np.log(movies.item_counts) + np.random.default_rng(0).normal(size=movies.shape)
    scores[movies.matrix().toarray() > 0] = np.nan
    table = pd.DataFrame(
        scores, movies.users.index.rename("user"), movies.items.index.rename("item")
    )
    table = table.stack().dropna().rename("score").reset_index()
    return table.sort_values("score", ascending=False).groupby("user").head(40)


@pytest.fixture(scope="module")
def lists(candidates):
    return candidates.groupby("user").head(10)


def test_metrics_follow_their_definitions_at_each_level_and_for_groups(movies, lists):
    found = recloop.audit(movies, lists, groups=["user.gender"])
    counts = lists["item"].value_counts().reindex(movies.items.index, fill_value=0)
    reach = movies.to_frame().groupby("item")["user"].nunique() / len(movies.users)
    women = lists[lists["user"].map(movies.users["gender"]) == "F"]
    assert list(found.columns) == ["level", "group", "metric", "value", "raw"]
    assert row(found, metric="gini")["value"] == pytest.approx(gini(counts))
    assert row(found, metric="arp")["value"] == pytest.approx(lists["item"].map(reach).mean())
    by_director = counts.groupby(movies.creator_of).sum()
    assert row(found, metric="gini", level="creator")["value"] == pytest.approx(gini(by_director))
    assert row(found, metric="events", group="user.gender=F")["value"] == len(women)


@pytest.mark.parametrize("repeats", [False, True])
def test_lists_drawn_by_popularity_read_as_raw(movies, repeats):
    rng = np.random.default_rng(0)
    rates = movies.item_counts * (repeats | (movies.matrix().toarray() == 0))
    drawn = [rng.choice(movies.items.index, 60, p=own / own.sum()) for own in rates]
    lists = pd.DataFrame({"user": movies.users.index.repeat(60), "item": np.concatenate(drawn)})
    reading = row(recloop.audit(movies, lists), metric="gini")
    assert reading["value"] == pytest.approx(reading["raw"], abs=0.015)
    other = row(recloop.audit(movies, lists, set={"audience.repeats": not repeats}), metric="gini")
    assert abs(other["value"] - other["raw"]) > 0.04


def test_an_item_outside_the_log_is_new_and_keeps_its_creator():
    log = pd.DataFrame({"user": [1, 2], "item": ["a", "b"]})
    creators = pd.DataFrame({"item": ["a", "b", "new", "unlisted"], "creator": list("ABAC")})
    lists = pd.DataFrame({"user": [1, 1, 2, 3], "item": ["b", "new", "a", "other"]})
    found = recloop.audit(log, lists, set={"data.creators": creators})
    assert row(found, metric="coverage")["value"] == 1
    assert row(found, metric="arp")["value"] == (0.5 + 0 + 0.5 + 0) / 4
    assert row(found, metric="events", level="creator")["value"] == 3
    assert "2 items in 50.0% of slots" in " ".join(found.attrs["notes"])


def test_k_cuts_by_score_or_rank_whatever_the_order_of_rows(movies, candidates, lists):
    ranked = candidates.assign(rank=candidates.groupby("user").cumcount()).drop(columns="score")
    for table in (candidates, ranked):
        shuffled = table.sample(frac=1, random_state=0)
        pd.testing.assert_frame_equal(
            recloop.audit(movies, shuffled, k=10), recloop.audit(movies, lists)
        )
    with pytest.raises(InputError, match="no order"):
        recloop.audit(movies, lists[["user", "item"]], k=5)


def test_lists_of_people_are_measured_against_follows(movies):
    lists = pd.DataFrame({"user": movies.users.index, "creator": movies.creators.index[0]})
    found = recloop.audit(movies, lists, kind="user-to-user")
    assert set(found["level"]) == {"creator"}
    assert row(found, level="creator", metric="coverage")["value"] == 1 / len(movies.creators)


def test_lists_in_other_ids_are_refused(movies, lists):
    with pytest.raises(InputError, match="match no item in the log"):
        recloop.audit(movies, lists.assign(item="film " + lists["item"]))


def test_the_command_prints_a_table_or_json(cli, movies, lists):
    movies.to_frame().to_csv("log.csv", index=False)
    lists.to_csv("lists.csv", index=False)
    status, output, messages = cli("audit", "--data", "log.csv", "--lists", "lists.csv", "--json")
    assert (status, "1,500 slots" in messages) == (0, True)
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(output)), recloop.audit(movies, lists))
    assert "upd_distance" in cli("audit", "--data", "log.csv", "--lists", "lists.csv")[1]


@pytest.mark.filterwarnings("ignore:.*of lists")
@pytest.mark.parametrize("name", BUILT_IN["rerankers"])
def test_every_reranker_picks_k_of_each_users_rows_and_moves_its_metric(
    movies, candidates, lists, name
):
    chosen = recloop.rerank(movies, candidates, name)
    assert (
        len(chosen.merge(candidates)) == len(chosen.drop_duplicates(["user", "item"])) == len(lists)
    )
    assert chosen["rank"].tolist() == list(range(1, 11)) * len(movies.users)
    metric = "upd" if name in ("cp", "xquad") else "arp"
    before, after = (row(recloop.audit(movies, table), metric=metric) for table in (lists, chosen))
    assert after["value"] < before["value"]


def test_a_weight_of_zero_keeps_the_order_and_the_tables_own_ids(movies, candidates, lists):
    chosen = recloop.rerank(movies, candidates.astype({"user": int}), "cp", weight=0)
    expected = lists.astype({"user": int}).sort_values("user", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(chosen.drop(columns="rank"), expected)


def test_rerank_refuses_what_it_cannot_order_or_does_not_know(movies, candidates):
    for table, options, message in [
        (pd.concat([candidates, candidates[:1]]), {}, "twice"),
        (candidates.assign(rank=candidates["score"]), {}, "disagree"),
        (candidates, {"wieght": 1}, "Did you mean"),
    ]:
        with pytest.raises(InputError, match=message):
            recloop.rerank(movies, table, **options)


SMALL_LOG = pd.DataFrame({"user": [1, 2, 3, 3], "item": ["007", "012", "130", "140"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,item\n1,130\n2,140\n3,7\n", "differ by leading zeros"),
        ("user,item\n1,130\n2,555\n3,556\n", "match only 1 of 3 items"),
        ("user,item\n1,130\n8,130\n9,140\n", "match only 1 of 3 users"),
        ("1 130 140\n2 140 130\n3 012 007\n", "not clear what column 3 holds"),
        ("1 1 130\n1 2 140\n2 1 140\n2 2 130\n", "not clear what column 3 holds"),
    ],
)
def test_lists_that_would_be_misread_are_refused(text, message):
    Path("lists.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        recloop.audit(SMALL_LOG, "lists.txt")


@pytest.mark.parametrize("column", ["rank", "score"])
def test_lists_with_no_header_may_have_a_rank_or_a_score(movies, candidates, lists, column):
    ranked = candidates.assign(rank=candidates.groupby("user").cumcount() + 1)
    ranked[["user", "item", column]].to_csv("lists.csv", index=False, header=False)
    pd.testing.assert_frame_equal(
        recloop.audit(movies, "lists.csv", k=10), recloop.audit(movies, lists)
    )


def test_a_sample_of_the_log_is_the_same_sample_of_the_lists(movies, candidates):
    log, sample = movies.to_frame()[["user", "item"]], {"data.sample": 0.3}
    users = recloop.load(log, sample=0.3).users.index
    pd.testing.assert_frame_equal(
        recloop.audit(log, candidates, k=10, set=sample),
        recloop.audit(
            log[log["user"].isin(users)], candidates[candidates["user"].isin(users)], k=10
        ),
    )


def test_audit_and_rerank_say_how_the_log_and_the_lists_were_read():
    lists = pd.DataFrame({"user": [1, 1, None], "item": ["130", "140", "012"], "score": [2, 1, 3]})
    log = recloop.load(SMALL_LOG.rename(columns={"user": "viewer"}))
    for table in (recloop.audit(log, lists), recloop.rerank(log, lists, k=1)):
        assert table.attrs["notes"][:4] == [
            'Read the DataFrame with "viewer" as user and "item" as item.',
            "Left out: nothing.",
            'Read the lists with "user" as user, "item" as item and "score" as score.',
            "Left out of the lists: 1 row with no user or no item.",
        ]
    assert not lists.attrs
