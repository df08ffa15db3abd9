"""Any scenario, on any small log, ends in a result or in a clear error."""

import random

import pytest

import recloop
from recloop.agents.registry import BUILT_IN
from samples import quick, random_log

USUAL = {
    "kind": ["item-to-user", "user-to-user"],
    "k": [1, 3, 50],
    "rounds": [1, 2, 5],
    "seeds": [1, 2],
    "round": ["1d", "1000w", "3h"],
    "resample": [1],
    "decompose": [True],
    "groups": [["user.taste"], ["user.gender"], ["item.genres"], ["creator.language"]],
    "track": [["homogenisation"], ["taste_shift", "taste_gap"]],
    "audience.adoption": [0, 1],
    "audience.visiting": [0.01, 0.5],
    "audience.truth": ["neighbours"],
    "audience.choice": ["logit", "rank"],
    "audience.like_rate": [0.01, 0.9],
    "audience.appeal": [0, 1],
    "audience.drift": [0.1, 1],
    "audience.repeats": [True],
    "audience.feed": [0, 1],
    "audience.position_bias": [0, 20],
    "catalogue.lifetime": [0, 1, 4],
    "catalogue.replay_from": ["2000-01-04", "2001-09-14"],
    "popularity.head": [0.01, 0.8],
}
WRONG = [-1, 1e30, "x", "", [], [[1]], {"a": 1}, True, float("nan")]


@pytest.mark.parametrize("seed", range(120))
def test_a_generated_scenario_ends_in_a_result_or_a_clear_error(seed, movies, social):
    rng = random.Random(seed)
    changes = {key: rng.choice(USUAL[key]) for key in rng.sample(sorted(USUAL), rng.randint(1, 5))}
    if rng.random() < 0.2:
        changes[rng.choice([*USUAL, "arms", "models", "data", "audience", "grid"])] = rng.choice(
            WRONG
        )
    sizes = [rng.choice(choices) for choices in ([1, 2, 30], [1, 3, 40], [1, 5, 400])]
    data = rng.choice([movies, social, *[random_log(seed, *sizes)] * 3])
    model, reranker = (rng.choice(sorted(BUILT_IN[section])) for section in ("models", "rerankers"))
    try:
        results = quick(data, [model, f"als+{reranker}"], rounds=2, set=changes)
    except recloop.InputError as error:
        message = str(error)
    else:
        message = str(results)
        ginis = results.metrics.query("metric == 'gini'")[["value", "raw"]].fillna(0)
        assert ((ginis >= 0) & (ginis <= 1)).all(axis=None)
    assert len(message) > 15
