from dataclasses import replace

import numpy as np
import pytest

import recloop
from recloop.agents.audience import browsing
from recloop.agents.audience.constants import MOST_LIFT
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.parameters import ActivityModel, AudienceParameters
from recloop.agents.audience.preferences import VisibilityNoise
from recloop.arrays import first_ids
from recloop.core.catalogue import Catalogue
from recloop.core.contracts import Visit
from recloop.core.log import Log
from recloop.events import Events
from recloop.metrics import gini
from recloop.metrics.counts import CountStatistics
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import make_state
from samples import rounds_of


@pytest.fixture(scope="module")
def parameters(movies):
    everyone = ActivityModel(np.ones(len(movies.users)))
    fitted = AudienceParameters.fit(
        Catalogue.fixed(movies), everyone, AudienceOptions(like_rate=0.3), feeds=False
    )
    return replace(
        fitted,
        preferences=replace(fitted.preferences, noise=VisibilityNoise.none(len(movies.items))),
    )


def visits(movies, count):
    eligibility, everyone = Eligibility.apart_from(movies.matrix()), first_ids(len(movies.users))
    return [
        Visit(1, everyone, eligibility, RandomStream.of_seed(seed).at(1)) for seed in range(count)
    ]


def audience_of(parameters, seed, **options):
    scenario, log = build_scenario({"audience": options}), Log(parameters.catalogue.data)
    return make_state(scenario, [parameters], [parameters.catalogue], log, seed).listed.audience


def first_rounds(movies, parameters, count, **options):
    for seed, visit in enumerate(visits(movies, count)):
        audience = audience_of(parameters, seed, **options)
        lists = audience.browse(visit, 10)
        yield lists, audience.respond(visit, lists)


@pytest.mark.parametrize("passes", [12, 0], ids=["proposals", "race"])
def test_browsing_follows_visibility_times_liking(movies, parameters, passes, monkeypatch):
    monkeypatch.setattr(browsing, "BROWSE_PASSES", passes)
    preferences = parameters.preferences
    everyone, items = map(first_ids, movies.shape)
    plain = np.exp(preferences.leniency[:, None] + preferences.appeal)
    found = np.minimum(preferences.liking_table(everyone, items), MOST_LIFT * plain)
    rates = preferences.visibility * found * (movies.matrix().toarray() == 0)
    finding = browsing.Finding(preferences, preferences)
    expected = 200 * (rates / rates.sum(axis=1, keepdims=True)).sum(axis=0)
    firsts = [
        finding.browse(visit, 3, preferences.visibility).items[:, 0]
        for visit in visits(movies, 200)
    ]
    found = np.bincount(np.concatenate(firsts), minlength=len(items))
    assert ((found - expected) ** 2 / expected).mean() < 1.25


def test_the_engagements_that_result_match_the_log():
    movies = recloop.load("movies")
    # With times, the audience would follow what was popular of late.
    movies = replace(movies, events=replace(movies.events, times=None))
    rounds = rounds_of(movies, "organic", rounds=20, dynamics="fixed")
    engaged = Events.join([done.feedback.engaged for done in rounds])
    counts = np.bincount(engaged.items, minlength=len(movies.items))
    log_at_that_size = CountStatistics.thinned(movies.item_counts, len(engaged))
    assert gini(counts) == pytest.approx(log_at_that_size.gini, abs=0.03)
    assert np.corrcoef(counts, movies.item_counts)[0, 1] > 0.9
    assert set(engaged.ratings) == set(movies.events.ratings)
    assert engaged.ratings.mean() == pytest.approx(movies.events.ratings.mean(), abs=0.1)


def test_adoption_attention_and_liking_have_their_stated_rates(movies, parameters):
    rounds = list(first_rounds(movies, parameters, 40, adoption=0.7))
    assert np.mean([feedback.adopted for _, feedback in rounds]) == pytest.approx(0.7, abs=0.02)
    taken = np.concatenate([feedback.taken[feedback.adopted] for _, feedback in rounds])
    assert taken.mean(axis=0) == pytest.approx(0.3 / np.log2(2 + np.arange(10)), abs=0.03)


def test_a_share_of_users_visit(parameters):
    audience = audience_of(parameters, 0, visiting=0.2)
    visitors = [audience.visitors(RandomStream.of_seed(0).at(number)) for number in range(50)]
    assert np.mean([len(users) for users in visitors]) == pytest.approx(30, abs=2)
    assert len(np.unique(np.concatenate(visitors))) == 150
