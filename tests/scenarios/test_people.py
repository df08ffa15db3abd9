"""Recommending people, and posts that come and go."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.agents.registry import BUILT_IN
from recloop.core.people import by_creator
from recloop.events import Events
from recloop.metrics import gini
from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import replicate
from recloop.scenarios.synthetic.social import LANGUAGES
from recloop.scenarios.synthetic.social_posts import MIX
from samples import quick, rounds_of, row, rows, shared_fit

PEOPLE = {"kind": "user-to-user"}


def bare_log():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"source": rng.integers(80, size=900), "target": (90 * rng.random(900) ** 3).astype(int)}
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_social_world_has_the_raw_figures_of_twitter(seed):
    data = recloop.load("social", set={"world.seed": seed})
    mix = {
        name: 100 * (data.events.types >> bit & 1).mean()
        for bit, name in enumerate(data.engagement_types)
    }
    assert mix == pytest.approx(MIX, abs=1)
    log = data.to_frame()
    for language, posts in log.groupby(data.items["language"][log["item"]].to_numpy()):
        found = [gini(posts[level].value_counts()) for level in ("creator", "item")]
        assert found == pytest.approx(LANGUAGES[language][1:], abs=0.03)
    languages = data.users["language"].to_numpy()
    assert (languages[data.follows.users] == languages[data.follows.items]).mean() > 0.85
    assert np.bincount(data.follows.items).max() > 20 * len(data.follows) / len(data.users)


@pytest.mark.parametrize("kind", ["item-to-user", "user-to-user"])
@pytest.mark.parametrize("world", ["movies", "social"])
def test_every_model_and_reranker_runs_in_every_cell(request, world, kind):
    arms = [*BUILT_IN["models"], *(f"als+{reranker}" for reranker in BUILT_IN["rerankers"])]
    data = request.getfixturevalue(world)
    models = {"sklearn": {"estimator": "sklearn.linear_model:LogisticRegression"}}
    settings = {"kind": kind, "rounds": 2, "round": {"movies": "2d", "social": "4h"}[world]}
    results = quick(data, arms, seeds=1, models=models, **settings)
    listed = rows(
        results.metrics, level=results.experiment.level, basis="exposure", metric="events"
    ).query("arm != 'organic'")
    first, second = (listed.loc[listed["round"] == number, "value"] for number in (1, 2))
    pages = len(rounds_of(data, "organic", **settings)[0].lists.users)
    # A long visit can run through all the posts that are live, and its last list is then short.
    assert first.tolist() == [pytest.approx(10 * pages, rel=0.01)] * len(arms)
    assert first.nunique() == 1
    assert (second > 0).tolist() == [True] * len(arms)
    assert set(results.summary["level"]) == {"item", "creator"}


@pytest.mark.parametrize("arm", ["organic", "popular", "friends-of-friends"])
def test_nobody_is_offered_themselves_or_someone_they_follow(social, arm):
    follows = set(social.follows.pairs())
    for done in rounds_of(social, arm, **PEOPLE):
        listed = done.lists.slots()
        assert (listed.users != listed.items).all()
        assert not follows & set(listed.pairs())
        follows |= set(done.feedback.engaged.pairs())


def test_follows_and_what_is_then_read_both_train_the_model(social):
    environment = recloop.Environment(data=social, rounds=1, **PEOPLE)
    while not environment.done:
        environment.step(environment.top(environment.log.item_counts))
    outcome, posts = environment.last_round, environment.state.items.catalogue.data
    follows, read = outcome.feedback.engaged, by_creator(posts, outcome.reading[1].engaged)
    assert min(len(follows), len(read)) > 0
    assert (environment.log.engaged[1].pairs() == Events.join([follows, read]).pairs()).all()


@pytest.mark.parametrize(("dynamics", "gain"), [("fixed", 2), ("fitted", 1.25)])
def test_a_follow_brings_that_persons_posts(social, dynamics, gain):
    world = PEOPLE | {"dynamics": dynamics}
    posts = recloop.Environment(data=social, rounds=6, **world).state.items.catalogue.data

    def after_following(feed):
        scenario = build_scenario(
            {"arms": ["random"], "rounds": 6}, world, {"audience": {"feed": feed, "adoption": 1}}
        )
        fit, followed = shared_fit(scenario, social), []
        for seed in range(6):  # one has only a dozen such engagements
            rounds = []
            replicate(fit, scenario, resolve_arms(scenario)[0], seed, rounds.append)
            follows = Events.join([done.feedback.engaged for done in rounds]).pairs()
            read = by_creator(posts, Events.join([done.reading[1].engaged for done in rounds[2:]]))
            followed.extend(np.isin(read.pairs(), follows))
        return np.mean(followed)

    assert after_following(0.9) > gain * after_following(0)


def test_at_creator_level_the_total_counts_follows(social):
    results = quick(social, ["als"], **PEOPLE, groups=["creator.language"])
    followers = np.bincount(social.follows.items, minlength=len(social.users))
    start = {"arm": "als", "seed": 0, "round": 0, "level": "creator", "metric": "gini"}
    assert row(results.metrics, **start)["value"] == pytest.approx(gini(followers))
    japanese = row(results.metrics, **start, group="creator.language=ja")["value"]
    assert japanese == pytest.approx(gini(followers[social.users["language"] == "ja"]))
    assert set(rows(results.metrics)["basis"]) == {"engagement", "total"}


def test_a_bare_log_lists_every_person_and_has_no_item_level():
    log = bare_log()
    results = quick(log, ["popular", "friends-of-friends"], **PEOPLE)
    assert set(results.summary["level"]) == {"creator"}
    pairs = log[log["source"] != log["target"]].drop_duplicates()
    counts = pairs["target"].value_counts().reindex(np.unique(pairs), fill_value=0)
    assert row(results.metrics, arm="popular", seed=0, round=0, level="creator", metric="gini")[
        "value"
    ] == pytest.approx(gini(counts))


def test_films_are_not_taken_for_people(movies):
    with pytest.raises(recloop.InputError, match=r"data\.creators"):
        quick(
            movies.to_frame().drop(columns="creator"),
            ["als"],
            **PEOPLE,
            set={"data.items": movies.items.reset_index(names="item")},
        )


def test_posts_appear_and_expire_and_nobody_gets_their_own(social):
    rounds = rounds_of(social, "random")
    live = [set(done.visit.eligibility.live) for done in rounds]
    assert live[0] & live[2]
    assert not live[0] & live[3]
    for done, items in zip(rounds, live, strict=True):
        assert set(done.lists.slots().items) | set(done.feedback.looked.items) <= items
    old = rounds[0].lists.slots()
    old = old[old.items < len(social.items)]
    assert (social.creator_of[old.items] != old.users).all()


@pytest.mark.parametrize(
    ("arm", "age"), [("xgboost", 0), ("mlp", 0), ("als", 1), ("bpr", 1), ("svdpp", 1)]
)
def test_feature_models_list_brand_new_posts_and_factor_models_engaged_ones(social, arm, age):
    rounds = rounds_of(social, arm)
    born = np.setdiff1d(
        rounds[-1 - age].visit.eligibility.live, rounds[-2 - age].visit.eligibility.live
    )
    if age:
        born = np.intersect1d(born, rounds[-2].feedback.engaged.items)
    assert np.isin(rounds[-1].lists.items, born).mean() > 0.05


def test_a_retweet_spreads_the_post(social):
    rounds = rounds_of(social, "organic", dynamics="fixed", audience={"feed": 1, "follow_rate": 0})
    follows = social.follows.matrix((len(social.users),) * 2)
    reached = {}
    for name in ("like", "retweet"):
        bit, hits = 1 << social.engagement_types.index(name), []
        for before, after in pairwise(rounds):
            shared = before.feedback.engaged[before.feedback.engaged.types == bit]
            seen = after.lists.slots().matrix(after.visit.eligibility.barred.shape)
            hits += [
                (follows[:, user].T @ seen[:, item]).sum() / max(follows[:, user].nnz, 1)
                for user, item in zip(shared.users[:40], shared.items[:40], strict=True)
            ]
        reached[name] = np.mean(hits)
    assert reached["retweet"] > 1.2 * reached["like"]


def test_friends_of_friends_counts_followees_or_walks_three_steps(social, movies):
    once = {"dynamics": "fixed", "rounds": 1}
    first = rounds_of(social, "friends-of-friends", **PEOPLE, **once)[0].lists
    follows = social.follows.matrix((len(social.users),) * 2).toarray()
    mutual = np.where(follows + np.eye(len(follows)) > 0, -1, follows @ follows)
    assert (np.take_along_axis(mutual, first.items, 1) == -np.sort(-mutual)[:, :10]).all()

    first, had = rounds_of(movies, "friends-of-friends", **once)[0].lists, movies.matrix().toarray()
    out, back = had / had.sum(axis=1, keepdims=True), (had / had.sum(axis=0)).T
    walk = np.where(had > 0, -1, out @ back @ out)
    np.testing.assert_allclose(
        np.take_along_axis(walk, first.items, 1), -np.sort(-walk)[:, :10], rtol=1e-4
    )


def test_the_folder_has_the_figures_of_a_social_study(social):
    words = {
        "en": "the match tonight",
        "es": "el partido genial",
        "pt": "o jogo ontem",
        "ja": "サッカー 試合",
    }
    texts = social.items["language"].map(words).where(np.arange(len(social.items)) % 40 == 0, "x")
    results = quick(
        replace(social, items=social.items.assign(text=texts)),
        ["als"],
        groups=["creator.language"],
        out="here",
    )
    assert "partido" in results.experiment.data["words"]["es"]
    assert {"levels", "groups-1", "engagement-mix", "words"} <= {
        path.stem for path in Path("here/figures").iterdir()
    }
    assert row(results.summary, arm="als", metric="like_share")["value"] == pytest.approx(
        0.75, abs=0.05
    )


def test_twitch_starts_from_its_degree_ginis(real_data):
    changes = {"data.users": real_data / "twitch/users.csv", "audience.visiting": 0.05}
    results = quick(
        real_data / "twitch/friends.csv.gz",
        ["popular", "random"],
        **PEOPLE,
        dynamics="fixed",
        rounds=1,
        groups=["creator.language"],
        set=changes,
    )
    start = (
        results.metrics.query("round == 0 and metric == 'gini' and group != 'all'")
        .groupby("group")["value"]
        .first()
    )
    assert start.tolist() == pytest.approx([0.6304, 0.6106, 0.6273, 0.6069], abs=5e-5)
    verdicts = rows(results.summary, level="creator", basis="exposure", metric="gini")["verdict"]
    assert verdicts[:2].tolist() == ["amplified", "reduced"]
