import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.events import Events
from samples import quick, random_log

VIEWS = pd.DataFrame(
    {
        "viewer": ["a", "a", "b", "b", "c"],
        "episode_id": ["s1e1", "s1e2", "s1e1", "s2e1", "s2e1"],
        "series": ["s1", "s1", "s1", "s2", "s2"],
        "watch_seconds": [0, 100, 300, 100, 20],
    }
)


def test_watch_time_is_a_weight_and_episodes_roll_up_to_a_series():
    with pytest.raises(InputError, match=r'"series".*data.columns.item'):
        recloop.load(VIEWS)
    episodes = pd.DataFrame(
        {"episode_id": ["s1e1", "s1e2", "s2e1"], "series": ["s1", "s1", "s2"], "genre": list("xxy")}
    )
    data = recloop.load(VIEWS, columns={"item": "series"}, min_weight=60, items=episodes)
    assert (data.events.ratings, data.left_out) == (None, {"below min_weight": 2})
    assert data.to_frame().values.tolist() == [["a", "s1", 100], ["b", "s1", 300], ["b", "s2", 100]]
    assert data.items.to_dict() == {"genre": {"s1": "x", "s2": "y"}}


@pytest.mark.parametrize(
    ("confidence", "expected"),
    [
        ("log", [0.5, 1, 1.5, 1, (1 + np.log2(1.2)) / 2]),
        ("linear", (1 + VIEWS["watch_seconds"] / 130).div(2).tolist()),
        ("none", [1] * 5),
    ],
)
def test_confidence_follows_its_formula_in_any_unit(confidence, expected):
    for unit in (1, 60):
        log = VIEWS.assign(watch_seconds=VIEWS["watch_seconds"] / unit)
        data = recloop.load(log, columns={"item": "episode_id"}, confidence=confidence)
        assert data.weights(data.events) == pytest.approx(expected)
    assert data.weights(Events(data.events.users, data.events.items)).tolist() == [1] * 5


def test_als_uses_weights_unless_it_is_told_not_to():
    log = random_log(0).drop(columns="rating").assign(plays=np.arange(400) ** 2)
    variants = {name: {"type": "als", "weighted": name == "on"} for name in ("on", "off")}
    metrics = quick(log, ["als", "on", "off"], rounds=1, seeds=1, models=variants).metrics
    values = {arm: rows["value"].fillna(0).tolist() for arm, rows in metrics.groupby("arm")}
    assert values["als"] == values["on"] != values["off"]


def test_types_are_bits_that_can_be_chosen_and_impressions_are_not_engagements():
    log = pd.DataFrame(
        {
            "user": [1, 1, 1, 2, 2, 2],
            "item": [1, 1, 2, 1, 2, 3],
            "event_type": ["impression", "view", "impression", "view|buy", "view", "share"],
        }
    )
    data = recloop.load(log)
    assert (data.engagement_types, data.events.types.tolist()) == (
        ("view", "buy", "share"),
        [1, 3, 1, 4],
    )
    assert data.to_tables()["ignored"].values.tolist() == [["1", "2"]]
    bought = recloop.load(log, types="buy")
    assert bought.to_frame().values.tolist() == [["2", "1", "buy"]]
    with pytest.raises(InputError, match='Did you mean "buy"'):
        recloop.load(log, types=["bye"])


def test_a_row_that_was_not_clicked_is_ignored_and_a_label_of_words_is_no_flag():
    log = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 2]})
    data = recloop.load(log.assign(clicked=[1, 0, 1]))
    assert (len(data.events), data.to_tables()["ignored"].values.tolist()) == (2, [["1", "2"]])
    assert (
        recloop.load(log.assign(label=["Motown", "0", "EMI"])).checksum
        == recloop.load(log).checksum
    )
