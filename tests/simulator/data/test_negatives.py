import pandas as pd
import pytest

import recloop

PAIRS = pd.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "c"]})


def items_of(data, role="source"):
    return data.to_tables()[role]["item"].tolist()


@pytest.mark.parametrize("header", ["event_type", "interaction_type", "Feedback"])
@pytest.mark.parametrize(
    "name", ["dislike", "Skipped", "shown", "IMPRESSIONS", "thumbs down", "remove_from_cart"]
)
def test_a_type_that_names_a_refusal_is_no_engagement(header, name):
    data = recloop.load(PAIRS.assign(**{header: ["like", name, "not skipped"]}))
    assert (items_of(data), items_of(data, "ignored")) == (["a", "c"], ["b"])
    assert data.left_out == {f"of no engagement ({name})": 1}


def test_dislikes_are_found_among_more_types_than_can_be_kept():
    log = pd.DataFrame({"user": 1, "item": range(21), "action": [*"abcdefghijklmnopqrst", "skip"]})
    assert len(recloop.load(log).events) == 20


def test_the_user_may_say_which_types_count():
    log = PAIRS.assign(type=["view", "skip", "buy"])
    assert items_of(recloop.load(log, ignored_types=["View"])) == ["b", "c"]
    assert items_of(recloop.load(log, ignored_types=[])) == ["a", "b", "c"]
    assert items_of(recloop.load(log, types="skip")) == ["b"]


def test_one_type_may_be_spelt_in_several_ways():
    assert recloop.load(PAIRS.assign(type=["like", "Like.", "like"])).engagement_types == ("like",)


@pytest.mark.parametrize(
    "column",
    [
        {"Quantity": [2, -1, 1]},
        {"weight": [2, -1, 0]},
        {"rating": [0, -7, 10]},
        {"label": [1, -1, 1]},
        {"click": [1, 0, 2]},
        {"is_skipped": [False, True, False]},
        {"liked": [1, 0, 1]},
        {"thumb": ["up", "down", "up"]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_returns_distrust_and_skips_are_left_out_and_counted(column):
    data = recloop.load(PAIRS.assign(**column))
    assert (items_of(data), list(data.left_out.values())) == (["a", "c"], [1])
    assert (data.matrix(weighted=True).data > 0).all()


def test_a_rating_below_zero_is_kept_as_a_negative():
    assert items_of(recloop.load(PAIRS.assign(rating=[1, -1, 1])), "ignored") == ["b"]
