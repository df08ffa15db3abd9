import pytest

import recloop
from recloop.metrics.facts import facts
from recloop.popularity import PopularityOptions


@pytest.mark.parametrize(
    "world",
    [
        {},
        {"seed": 1},
        {"seed": 2},
        {"users": 100, "items": 200},
        {"users": 5000, "items": 300},
        {"users": 200, "items": 8000},
    ],
    ids=str,
)
def test_the_world_has_its_size_and_the_bias_of_movielens(world):
    found = facts(recloop.load("movies", set={"world": world}), PopularityOptions())
    assert (found["users"], found["items"]) == (world.get("users", 943), world.get("items", 1682))
    assert (found["gini"], found["creator_gini"]) == pytest.approx((0.629, 0.718), abs=0.03)
    assert found["synthetic"]
    assert found["repeats"] == 0


def test_an_impossible_size_is_refused():
    with pytest.raises(recloop.InputError, match=r"Set world\.events"):
        recloop.load("movies", set={"world.events": 50})
