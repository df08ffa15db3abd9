from dataclasses import replace

import numpy as np
import pytest

import recloop
from recloop.agents.audience import browsing
from recloop.agents.audience.audience import FittedAudience
from recloop.agents.audience.fortune import Fortune
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.portrait import Portrait
from recloop.agents.audience.routine import Routine
from recloop.arrays import first_ids
from recloop.catalogue import Catalogue
from recloop.contracts import Visit
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics import gini
from recloop.metrics.tally import Tally
from samples import rounds_of


@pytest.fixture(scope="module")
def portrait(movies):
    everyone = Routine(np.ones(len(movies.users)))
    fitted = Portrait.fit(Catalogue.fixed(movies), everyone, AudienceOptions(), feeds=False)
    return replace(
        fitted, preferences=replace(fitted.preferences, fortune=Fortune.none(len(movies.items)))
    )


def visits(movies, count):
    eligibility, everyone = Eligibility.apart_from(movies.matrix()), first_ids(len(movies.users))
    return [Visit(1, everyone, eligibility, Luck.of_seed(seed).at(1)) for seed in range(count)]


def first_rounds(movies, portrait, count, **options):
    for seed, visit in enumerate(visits(movies, count)):
        audience = FittedAudience(portrait, AudienceOptions(**options), Luck.of_seed(seed))
        lists = audience.browse(visit, 10)
        yield lists, audience.respond(visit, lists)


@pytest.mark.parametrize("passes", [12, 0], ids=["proposals", "race"])
def test_browsing_follows_visibility_times_liking(movies, portrait, passes, monkeypatch):
    monkeypatch.setattr(browsing, "_PASSES", passes)
    preferences = portrait.preferences
    everyone, items = map(first_ids, movies.shape)
    rates = (
        preferences.visibility
        * preferences.liking_table(everyone, items)
        * (movies.matrix().toarray() == 0)
    )
    expected = 200 * (rates / rates.sum(axis=1, keepdims=True)).sum(axis=0)
    firsts = [
        browsing.browse(visit, 3, preferences.visibility, preferences).items[:, 0]
        for visit in visits(movies, 200)
    ]
    found = np.bincount(np.concatenate(firsts), minlength=len(items))
    assert ((found - expected) ** 2 / expected).mean() < 1.25


def test_the_engagements_that_result_match_the_log():
    movies = recloop.load("movies")
    engaged = Events.join(
        [done.feedback.engaged for done in rounds_of(movies, "organic", rounds=20)]
    )
    counts = np.bincount(engaged.items, minlength=len(movies.items))
    log_at_that_size = Tally.thinned(movies.item_counts, len(engaged))
    assert gini(counts) == pytest.approx(log_at_that_size.gini, abs=0.03)
    assert np.corrcoef(counts, movies.item_counts)[0, 1] > 0.9
    assert set(engaged.ratings) == set(movies.events.ratings)
    assert engaged.ratings.mean() == pytest.approx(movies.events.ratings.mean(), abs=0.1)


def test_adoption_attention_and_liking_have_their_stated_rates(movies, portrait):
    rounds = list(first_rounds(movies, portrait, 40, adoption=0.7))
    assert np.mean([feedback.followed for _, feedback in rounds]) == pytest.approx(0.7, abs=0.02)
    taken = np.concatenate([feedback.taken[feedback.followed] for _, feedback in rounds])
    assert taken.mean(axis=0) == pytest.approx(0.3 / np.log2(2 + np.arange(10)), abs=0.03)


def test_a_share_of_users_visit(portrait):
    audience = FittedAudience(portrait, AudienceOptions(visiting=0.2), Luck.of_seed(0))
    visitors = [audience.visitors(Luck.of_seed(0).at(number)) for number in range(50)]
    assert np.mean([len(users) for users in visitors]) == pytest.approx(30, abs=2)
    assert len(np.unique(np.concatenate(visitors))) == 150
