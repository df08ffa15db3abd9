from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.agents.features import FEATURE_SETS, memo
from recloop.agents.features.attributes import flags
from recloop.agents.features.examples import Examples, examples_of_round, sampled_negatives
from recloop.agents.features.table import FeatureTable
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from samples import random_log


def examples(log, names, target=None, table=None):
    table = table or FeatureTable(log.data, names)
    return Examples.join(list(examples_of_round(log, 0, table, 2, target, RandomStream.of_seed(0))))


@pytest.mark.parametrize("name", ["ml-100k", "ml-1m"])
def test_movielens_has_the_papers_46_features(real_data, name):
    data = recloop.load(real_data / name, creators=real_data / "directors" / f"{name}.csv")
    rows = FeatureTable(data, ["attributes"]).rows(data.events.users[:1], data.events.items[:1])
    sizes = pd.Series(rows.names).str.partition("=")[0].value_counts().to_dict()
    assert sizes == {"user.gender": 1, "user.age": 7, "user.occupation": 20, "item.genres": 18}


def test_numbers_become_quartiles_and_names_are_left_out():
    found = flags(pd.Series([*map(str, range(100)), None]))
    assert [flag.sum() for flag in found.values()] == [25] * 4
    assert found["quartile 4"][99]
    assert flags(pd.Series([f"film {number // 2}" for number in range(200)])) == {}
    assert flags(pd.Series([None, None])) == {}


def test_history_matches_a_count_by_hand(movies):
    table = FeatureTable(movies, ["history"])
    table.observe(movies.events, movies.events[:0])
    rng = np.random.default_rng(0)
    users, items = (rng.integers(size, size=200, dtype=np.int32) for size in movies.shape)
    rows = table.rows(users, items)
    found = pd.DataFrame(rows[:], columns=rows.names)
    genres = [set(text.split("|")) for text in movies.items["genres"].fillna("")]
    for user, item, (_, row) in zip(users, items, found.iterrows(), strict=True):
        theirs, creator = movies.events.items[movies.events.users == user], movies.creator_of[item]
        met = (movies.creator_of[theirs] == creator).sum() if creator >= 0 else 0
        assert row["history with the creator"] == int(met).bit_length()
        assert row["user activity"] == round(np.log2(1 + len(theirs)))
        relative = (movies.item_counts[item] + 1) / (movies.item_counts.mean() + 1)
        assert row["item popularity"] == pytest.approx(np.log2(relative), abs=0.13)
        leanings = []
        for genre in genres[item] - {""}:
            has = np.array([genre in each for each in genres])
            usual = (has[movies.events.items].sum() + 1) / (len(movies.events) + 1)
            leanings.append(np.log2((has[theirs].sum() + 10 * usual) / (len(theirs) + 10) / usual))
        expected = np.mean(leanings or [0])
        assert row["leaning to the attributes"] == pytest.approx(expected, abs=0.13)


@pytest.mark.parametrize("name", FEATURE_SETS)
def test_no_feature_sees_its_own_row(name):
    """Every row has an item of its own and a label by the toss of a coin."""
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": rng.integers(1000, size=4000), "item": range(4000)})
    items = pd.DataFrame({"item": range(4000), "colour": rng.choice(["red", "blue"], 4000)})
    data = recloop.load(log.assign(creator=log["item"].map("by {}".format)), items=items)
    liked = rng.random(4000) < 0.5
    found = examples(
        Log(replace(data, events=data.events[liked], ignored=data.events[~liked])), [name]
    )
    assert found.rows.size > 0
    for column in found.rows.T:
        mean = np.average(column, weights=found.totals)
        spread = np.sqrt(np.average((column - mean) ** 2, weights=found.totals))
        assert abs(np.average(column, weights=found.positives) - mean) <= 0.1 * spread + 1e-6


def test_the_starting_log_is_replayed_in_order_of_time(movies):
    class Spy(FeatureTable):
        def observe(self, engaged, ignored):
            seen.append(engaged.times)
            super().observe(engaged, ignored)

    seen = []
    examples(Log(movies), None, table=Spy(movies, ["history"]))
    assert len(seen) == 8
    assert (np.concatenate(seen) == np.sort(movies.events.times)).all()


def test_negatives_are_the_ignored_pairs_where_there_are_any(movies):
    data = replace(movies, events=movies.events[:3000], ignored=movies.events[3000:])
    assert examples(Log(data), ["history"]).totals.sum() == len(movies.events)


def test_sampled_negatives_are_unseen_items_that_existed_at_the_time():
    log = Log(recloop.load(random_log(0)))
    spell = log.data.events[:30]
    negatives = sampled_negatives(log, spell, 5, RandomStream.of_seed(0))
    assert len(negatives) > 30
    assert set(negatives.items) <= set(spell.items)
    assert not np.isin(negatives.pairs(), log.events.pairs()).any()


def test_a_target_counts_only_its_own_type(movies):
    types = np.arange(len(movies.events), dtype=np.uint32) % 3 + 1
    log = Log(replace(movies, events=replace(movies.events, types=types)))
    found = [examples(log, ["attributes"], target).positives.sum() for target in (None, 0, 1)]
    assert found == [len(types), (types != 2).sum(), (types != 1).sum()]


def test_the_memo_gives_each_row_its_own_answer_and_asks_once(movies):
    table = FeatureTable(movies, ["attributes", "history"])
    table.observe(movies.events, movies.events[:0])
    rows = table.rows(np.tile(movies.events.users, 2), np.tile(movies.events.items, 2))
    weights, asked, remembered = np.random.default_rng(0).random(len(rows.names)), [], memo.Memo()

    def answer(features):
        asked.append(len(features))
        return features @ weights

    for _ in range(2):
        np.testing.assert_allclose(remembered.answers(rows, answer), rows[:] @ weights, atol=1e-5)
    assert asked == [len(np.unique(rows[:], axis=0))]
