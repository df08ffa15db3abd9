import pandas as pd
import pytest
from rich.console import Console

import recloop
from recloop.errors import InputError
from recloop.metrics.facts import facts
from recloop.popularity import PopularityOptions
from recloop.scenarios.cli.inspection import render
from recloop.scenarios.runner.cache import DatasetCache

PAIRS = pd.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "c"]})
SHOWN = PAIRS.assign(click=[1, 0, 1])


@pytest.mark.parametrize(
    ("log", "options", "whole"),
    [
        (SHOWN, {}, True),
        (PAIRS.assign(type=["click", "Impression", "click"]), {}, True),
        (PAIRS, {"ignored": PAIRS.assign(item=list("cca"))}, True),
        (PAIRS.assign(type=["play", "skip", "play"]), {"impressions": True}, True),
        (SHOWN, {"impressions": False}, False),
        (PAIRS.assign(click=1), {}, False),
        (PAIRS.assign(type=["play", "skip", "play"]), {}, False),
        (PAIRS.assign(rating=[1, -1, 1]), {}, False),
        (SHOWN.assign(item=list("acc"), plays=[9, 0, 1], user=1), {"min_weight": 5}, False),
    ],
)
def test_only_a_record_of_all_that_was_shown_gives_a_rate(log, options, whole):
    data = recloop.load(log, **options)
    assert data.impressions is whole
    tables = data.to_tables()
    assert recloop.load(**tables, **data.to_options()).impressions is whole


def test_the_social_world_has_only_a_sample_of_negatives(social):
    assert len(social.ignored) > 0
    assert not social.impressions


def test_runs_on_a_sample_of_negatives_are_not_taken_for_runs_on_all():
    both = [recloop.load(SHOWN, impressions=whole) for whole in (True, False)]
    assert len({DatasetCache().checksum(data, frozenset()) for data in both}) == 2


def test_ranks_and_propensities_are_read_for_events_and_ignored_items():
    data = recloop.load(SHOWN.assign(position=[2, 0, 1], pscore=[0.5, 0.25, 1]))
    assert (data.events.ranks.tolist(), data.ignored.ranks.tolist()) == ([3, 2], [1])
    assert data.events.propensities.tolist() == [0.5, 1]
    assert data.ignored.propensities.tolist() == [0.25]


def test_a_table_of_ignored_items_counts_ranks_as_the_log_does():
    ignored = pd.DataFrame({"user": [2], "item": ["a"], "at": [0]})
    data = recloop.load(PAIRS.assign(at=[1, 2, 1]), ignored=ignored, columns={"rank": "at"})
    assert (data.events.ranks.tolist(), data.ignored.ranks.tolist()) == ([2, 3, 2], [1])


@pytest.mark.parametrize("cells", [["top", "side", "top"], [1, 2.5, 3], [1, -1, 2], [1, None, 2]])
def test_ranks_that_do_not_suit_are_passed_over_unless_named(cells):
    log = SHOWN.assign(position=cells)
    assert recloop.load(log).checksum == recloop.load(SHOWN).checksum
    with pytest.raises(InputError, match="position"):
        recloop.load(log, columns={"rank": "position"})


def test_a_position_is_no_rank_outside_a_log_of_impressions_or_if_turned_off():
    assert recloop.load(PAIRS.assign(position=1)).events.ranks is None
    assert recloop.load(SHOWN.assign(position=1), columns={"rank": ""}).events.ranks is None


@pytest.mark.parametrize("step", [1, -1])
def test_a_click_takes_the_rank_of_the_impression_before_it(step):
    rows = [("a", "shown", 1, 2), ("a", "shown", 2, 5), ("a", "click", 3, None)]
    rows += [("a", "shown", 4, 1), ("b", "shown", 1, 3), ("b", "click", 4, 7)]
    log = pd.DataFrame(rows[::step], columns=["item", "type", "time", "rank"]).assign(user=1)
    assert recloop.load(log).events.ranks.tolist() == [5, 7]


def test_rows_that_differ_only_in_the_new_columns_have_one_order():
    log = pd.DataFrame(
        {"user": 1, "item": 1, "r": [1, 1, 1, 2], "p": [1, 0.5, 1, 1], "v": [1, 1, 2, 1]}
    )
    columns = {"rank": "r", "propensity": "p", "value": "v"}
    assert len({recloop.load(log[::step], columns=columns).checksum for step in (1, -1)}) == 1


def test_a_value_is_used_only_when_named_and_may_be_the_weight():
    assert recloop.load(PAIRS.assign(value=3)).events.values is None
    data = recloop.load(PAIRS.assign(watch_seconds=[3, 0, 5]), columns={"value": "watch_seconds"})
    assert data.events.values.tolist() == data.events.weights.tolist() == [3, 0, 5]
    assert "as both value and weight" in data.read_as[0]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"click": [1, 0, 1], "paid": [2, "-", 4]}, {}),
        ({"quantity": [1, -1, 1], "paid": [2, -9, 4]}, {}),
        ({"type": ["buy", "view", "buy"], "paid": [2, None, 4]}, {"types": "buy"}),
        ({"quantity": [2, -1, 4]}, {}),
    ],
)
def test_only_the_events_that_are_kept_need_a_value(columns, options):
    data = recloop.load(PAIRS.assign(**columns), columns={"value": [*columns][-1]}, **options)
    assert data.events.values.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("cell", "message"),
    [(None, 'blank for user "1" and item "b"'), (-3, "is -3 for"), ("free", "not a number")],
)
def test_an_event_with_no_sound_value_is_refused(cell, message):
    with pytest.raises(InputError, match=message):
        recloop.load(PAIRS.assign(paid=[1, cell, 1]), columns={"value": "paid"})


def test_values_may_come_from_the_item_table():
    items = pd.DataFrame({"item": list("cbaz"), "price": [3, 2.5, 1, "ask"]})
    data = recloop.load(PAIRS, items=items, columns={"value": "price"})
    assert data.events.values.tolist() == [1, 2.5, 3]
    with pytest.raises(InputError, match='blank for user "2" and item "c"'):
        recloop.load(PAIRS, items=items[1:], columns={"value": "price"})


def test_inspect_says_what_is_known_of_responses():
    log = SHOWN.assign(slot=1, paid=[1, 0, 4])
    data = recloop.load(log, likes=PAIRS, trial=SHOWN[:2], columns={"value": "paid"})
    console = Console(width=200, record=True)
    console.print(render(facts(data, PopularityOptions())))
    text = console.export_text()
    for phrase in (
        "66.7% brought",
        "Ranks: yes",
        "Value: 2.50",
        "Likes: 3",
        "2 pairs, of which 50",
    ):
        assert phrase in text
