"""The fast ways to serve several pages, beside plain ones."""

import numpy as np
import pytest

from recloop.arrays import first_ids
from recloop.events import Events
from recloop.metrics.counts import CountStatistics, gini
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Candidates, Lists


def pairs(rng, count, shape):
    return Events(*(rng.integers(size, size=count, dtype=np.int32) for size in shape))


@pytest.mark.parametrize("seed", range(5))
def test_eligibility_among_some_users_is_that_of_all_for_them(seed):
    rng, shape = np.random.default_rng(seed), (12, 15)
    start, more = Eligibility.apart_from(pairs(rng, 40, shape).matrix(shape)), pairs(rng, 30, shape)
    users = first_ids(12)[rng.random(12) < 0.5]
    assert np.array_equal(start.among(users, more).table(users), start.without(more).table(users))


def test_raw_for_distinct_draws_is_what_drawing_without_replacement_gives():
    rng, shape = np.random.default_rng(0), (30, 200)
    weights, wanted = rng.pareto(1.5, 200) + 0.05, rng.integers(0, 100, 30)
    weights[:5] = 0
    eligibility = Eligibility(pairs(rng, 900, shape).matrix(shape), first_ids(200)[:-10])
    rates, squares, _ = eligibility.expected_once(first_ids(30), wanted[:, None] * 1.0, weights)
    chances = np.pad(eligibility.table(first_ids(30)), ((0, 0), (0, 10))) * weights
    turns = (rng.exponential(size=(400, *shape)) / (chances + 1e-30)).argsort().argsort()
    drawn = (turns < wanted[:, None]).sum(axis=1)
    assert rates[:, 0] == pytest.approx(drawn.mean(axis=0), rel=0.1, abs=0.3)
    expected = CountStatistics.expected(rates[:, 0], None, squares[:, 0]).gini
    assert expected == pytest.approx(np.mean([gini(own) for own in drawn]), abs=0.005)


def test_the_next_pages_candidates_are_the_rest_in_order():
    rng = np.random.default_rng(0)
    items = rng.permuted(np.tile(first_ids(30), (6, 1)), axis=1)
    candidates = Candidates(first_ids(6), items, -np.tile(np.arange(30, dtype=np.float32), (6, 1)))
    lists = Lists(first_ids(6), rng.permuted(items[:, :12], axis=1)[:, :4].copy())
    rest = candidates.without(lists, np.array([1, 4]))
    for row, user in enumerate(rest.users):
        kept = ~np.isin(items[user], lists.items[user])
        assert rest.items[row].tolist() == items[user][kept].tolist()
        assert rest.scores[row].tolist() == candidates.scores[user][kept].tolist()
