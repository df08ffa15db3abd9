"""Any scenario, on any small log, ends in a result or in a clear error."""

import random
from statistics import mean

import pytest

import recloop
from recloop.agents.registry import BUILT_IN
from samples import quick, random_log

USUAL = {
    "kind": ["item-to-user", "user-to-user"],
    "k": [1, 3, 50],
    "rounds": [1, 2, 5],
    "seeds": [1, 2],
    "round": ["1d", "3h"],
    "horizon": ["1h", "3d"],
    "resample": [1],
    "decompose": [True],
    "groups": [["user.taste"], ["user.gender"], ["item.genres"], ["creator.language"]],
    "track": [["homogenisation"], ["taste_shift", "taste_gap"]],
    "audience.adoption": [0, 1],
    "audience.visiting": [0.01, 0.5],
    "audience.truth": ["neighbours"],
    "audience.choice": ["logit", "rank"],
    "audience.rank_decay": [0, 20],
    "audience.like_rate": [0.01, 0.9],
    "audience.appeal": [0, 1],
    "audience.drift": [0.1, 1],
    "audience.repeats": [True],
    "audience.feed": [0, 1],
    "audience.position_bias": [0, 20],
    "catalogue.lifetime": [0, 1, 4],
    "catalogue.arrivals": [0.01, 1],
    "catalogue.replay_from": ["2000-01-04", "2001-09-14"],
    "popularity.head": [0.01, 0.8],
}
# What a setting needs beside it, to take effect.
NEEDS = {
    "audience.rank_decay": {"audience.choice": "rank"},
    "catalogue.arrivals": {"catalogue.lifetime": 2},
    "catalogue.replay_from": {"round": "1d"},
}
# The values that suit each kind of data, where not all do.
SUITED = {
    "movies": {
        "groups": [["user.taste"], ["user.gender"], ["item.genres"]],
        "audience.feed": [],
        "catalogue.replay_from": [],
    },
    "social": {
        "groups": [["user.taste"], ["creator.language"]],
        "track": [["homogenisation"]],
        "decompose": [],
        "catalogue.replay_from": [],
    },
    "bare": {
        "kind": ["item-to-user"],
        "groups": [["user.taste"]],
        "track": [["homogenisation"]],
        "audience.feed": [],
        "catalogue.replay_from": ["2001-09-14"],
    },
}
# A fixed world lives through these, which takes long unless its log is tiny.
CARELESS = {key: [*USUAL[key], "1000w"] for key in ("round", "horizon")}
WRONG = [-1, 1e30, "x", "", [], [[1]], {"a": 1}, True, float("nan")]


def some_of(choices, rng):
    keys = rng.sample([key for key in choices if choices[key]], rng.randint(1, 5))
    return {key: rng.choice(choices[key]) for key in keys}


def runs(data, changes, rng):
    """Whether the scenario gave a result, which must be sound, and not a refusal."""
    model, reranker = (rng.choice(sorted(BUILT_IN[section])) for section in ("models", "rerankers"))
    arms = [model, f"als+{reranker}"]
    if "decompose" not in changes:  # which chooses its own
        changes = {"dynamics": rng.choice(["fitted", "fixed"])} | changes
    print(arms, changes)
    try:
        results = quick(data, arms, rounds=2, set=changes)
    except recloop.InputError as error:
        print("  refused:", error)
        return False
    assert all(arm in str(results) for arm in arms)
    ginis = results.metrics.query("metric == 'gini'")
    assert set(ginis.dropna(subset="value")["arm"]) >= set(arms)
    assert ginis[["value", "raw"]].stack().dropna().between(0, 1).all()
    return True


@pytest.mark.parametrize("kind", SUITED)
def test_most_scenarios_that_suit_their_data_run(kind, request):
    finished = []
    for seed in range(25):
        if seed == 4:  # the check swallows its own errors, and takes longer than these runs
            request.getfixturevalue("_no_audience_check")
        rng = random.Random(f"{kind} {seed}")
        changes = some_of(USUAL | SUITED[kind], rng)
        for key in changes.keys() & NEEDS.keys():
            changes |= NEEDS[key]
        data = random_log(seed) if kind == "bare" else request.getfixturevalue(kind)
        finished.append(runs(data, changes, rng))
    assert mean(finished) > 0.7


def test_a_careless_scenario_on_a_tiny_log_runs_or_is_refused():
    finished = []
    for seed in range(60):
        rng = random.Random(seed)
        changes = some_of(USUAL | CARELESS, rng)
        if rng.random() < 0.3:
            key = rng.choice([*USUAL, "dynamics", "arms", "models", "data", "audience", "grid"])
            changes[key] = rng.choice(WRONG)
        sizes = [rng.choice(choices) for choices in ([1, 2, 30], [1, 3, 40], [1, 5, 400])]
        finished.append(runs(random_log(seed, *sizes), changes, rng))
    assert 0.05 < mean(finished) < 0.9
