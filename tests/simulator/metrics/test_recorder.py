"""A whole run's metrics against the definitions, worked out slowly with pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon

from recloop.metrics import gini
from recloop.popularity import PopularityOptions
from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import make_recorder, replicate, start
from samples import shared_fit


@pytest.fixture(scope="module")
def run(movies):
    settings = {"arms": ["als+cp"], "rounds": 8, "groups": ["user.gender", "item.genres"]}
    scenario = build_scenario(settings, {"dynamics": "fixed", "audience.visiting": 0.8})
    fit, rounds = shared_fit(scenario, movies), []
    replicate(fit, scenario, resolve_arms(scenario)[0], 0, rounds.append)
    recorder = make_recorder(fit, scenario, start(fit, scenario, 0)[0])
    for done in rounds:
        recorder.record(done)
    return {(own.segment.level, own.segment.group): own for own in recorder.histories}, rounds


def owners(movies, level):
    return np.arange(len(movies.items)) if level == "item" else movies.creator_of


def counts(owner, events):
    return np.bincount(owner[events.items], minlength=owner.max() + 1)


@pytest.mark.parametrize("level", ["item", "creator"])
def test_list_metrics_follow_their_definitions(movies, run, level):
    histories, rounds = run
    owner, done = owners(movies, level), rounds[2]
    bands = PopularityOptions().split(counts(owner, movies.events))
    log = pd.DataFrame({"user": movies.events.users, "unit": owner[movies.events.items]})
    profiles = pd.crosstab(
        log["user"],
        bands[log["unit"]],
        movies.events.ratings * 1.0,
        aggfunc="sum",
        normalize="index",
    )
    thirds = (profiles[0].rank(method="first") - 1) * 3 // len(profiles)
    lists = owner[done.lists.items]
    distances = pd.Series(
        {
            user: jensenshannon(profiles.loc[user], np.bincount(bands[units], minlength=3))
            for user, units in zip(done.lists.users, lists, strict=True)
        }
    )
    reach = log.groupby("unit")["user"].nunique().to_numpy() / len(movies.users)
    expected = {
        "events": lists.size,
        "gini": gini(np.bincount(lists.ravel(), minlength=len(bands))),
        "tail_share": (bands[lists] == 2).mean(),
        "aplt": (bands[lists] > 0).mean(),
        "aclt": np.isin(np.flatnonzero(bands > 0), lists).mean(),
        "coverage": len(np.unique(lists)) / len(bands),
        "arp": reach[lists].mean(),
        "upd": (distances**2 / np.log(2)).groupby(thirds).mean().mean(),
        "upd_distance": distances.groupby(thirds).mean().mean(),
        "engagement_rate": done.feedback.taken[done.feedback.adopted].mean(),
    }
    readings = histories[level, "all"].rounds[3]["exposure"]
    assert {name: readings[name].value for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("level", ["item", "creator"])
def test_raw_matches_a_sampler_of_eligible_items(movies, run, level):
    histories, rounds = run
    owner, rng, done = owners(movies, level), np.random.default_rng(0), rounds[-1]
    weights = (done.visit.eligibility.barred.toarray() == 0) * movies.item_counts
    shares = weights / weights.sum(axis=1, keepdims=True)
    for basis, events in (("exposure", done.lists.slots()), ("engagement", done.feedback.engaged)):
        sizes = np.bincount(events.users, minlength=len(shares))
        sampled = [
            gini(np.bincount(owner, rng.multinomial(sizes, shares).sum(axis=0))) for _ in range(150)
        ]
        raw = histories[level, "all"].rounds[-1][basis]["gini"].raw
        assert raw == pytest.approx(np.mean(sampled), abs=0.005)


def test_the_outcome_pools_the_last_quarter_and_averages_utility(movies, run):
    histories, rounds = run
    history, owner = histories["item", "all"], owners(movies, "item")
    engaged = [counts(owner, done.feedback.engaged) for done in rounds]
    outcome = history.outcome()
    assert outcome["engagement"]["gini"].value == pytest.approx(gini(sum(engaged[6:])))
    assert outcome["total"]["gini"].value == pytest.approx(gini(movies.item_counts + sum(engaged)))
    new = np.sum(engaged)
    assert outcome["total"]["gini"].margin == pytest.approx(0.01 * new / (new + len(movies.events)))
    utilities = [readings["exposure"]["utility"].value for readings in history.rounds[1:]]
    assert outcome["exposure"]["utility"].value == pytest.approx(np.mean(utilities))


def test_a_user_group_restricts_events_and_an_item_group_the_catalogue(movies, run):
    histories, rounds = run
    owner, slots = owners(movies, "item"), rounds[0].lists.slots()
    women = (movies.users["gender"] == "F").to_numpy()
    dramas = movies.items["genres"].str.contains("Drama").to_numpy()
    found = [
        histories["item", group].rounds[1]["exposure"]["gini"].value
        for group in ("user.gender=F", "item.genres=Drama")
    ]
    assert found == pytest.approx(
        [gini(counts(owner, slots[women[slots.users]])), gini(counts(owner, slots)[dramas])]
    )
