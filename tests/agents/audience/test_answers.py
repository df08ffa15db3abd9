"""What a trial, known likes and a log of impressions tell the audience."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import recloop
from recloop.agents.audience.belief import believing, from_the_log, learn_from
from recloop.agents.audience.blend import BlendedTaste
from recloop.agents.audience.constants import UNWALKED, WALK_ITEM_PRIOR, WALK_USER_PRIOR
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.position import fit_position_bias
from recloop.agents.audience.preferences import Slopes
from recloop.agents.audience.walks import WalkTaste
from recloop.arrays import first_ids
from recloop.data.trial import Trial
from recloop.events import Events
from recloop.random_stream import RandomStream
from samples import quick, row, world_with_known_liking

pytestmark = pytest.mark.usefixtures("_no_audience_check")
LUCK = RandomStream.of_seed(0)


@pytest.fixture(scope="module")
def world():
    """A log, the true chances of liking, and everyone's real answers."""
    events, liking = world_with_known_liking(300, 200)
    liking *= 0.3
    answers = np.random.default_rng(1).random(liking.shape) < liking
    answers[events.users, events.items] = True
    return pd.DataFrame({"user": events.users, "item": events.items}), liking, answers


def trial_of(answers, size, seed=0):
    rng = np.random.default_rng(seed)
    users, items = (rng.integers(length, size=size) for length in answers.shape)
    return pd.DataFrame({"user": users, "item": items, "engaged": answers[users, items]})


def likes_of(answers):
    return pd.DataFrame(np.argwhere(answers), columns=["user", "item"])


def believed(log, **data):
    """The audience's liking of the pairs outside the log, and those pairs' own ids."""
    env = recloop.Environment(data=recloop.load(log, **data), rounds=1, dynamics="fixed")
    users, items = np.nonzero(env.log.matrix().toarray() == 0)
    ids = (own.index.astype(int) for own in (env.log.data.users, env.log.data.items))
    return env.liking(users, items), tuple(
        own[at] for own, at in zip(ids, (users, items), strict=True)
    )


def test_walks_match_a_dense_eigendecomposition():
    events, liking = world_with_known_liking(200, 40)
    log = events.matrix(liking.shape).toarray().astype(float)
    steps = log.T @ (log / log.sum(axis=1, keepdims=True).clip(1))
    np.fill_diagonal(steps, 0)
    leaving = steps.sum(axis=1)
    scale = (leaving + WALK_ITEM_PRIOR) ** -0.5
    beyond = (steps - np.outer(leaving, leaving) / leaving.sum()) * np.outer(scale, scale)
    values, vectors = np.linalg.eigh(beyond)
    lifts = (vectors * values.clip(0)) @ vectors.T * np.outer(scale, scale) * leaving.sum()
    excess = log @ lifts / (log.sum(axis=1, keepdims=True) + WALK_USER_PRIOR)
    expected = np.log((1 + (1 - UNWALKED) * excess).clip(UNWALKED))
    taste, (users, items) = WalkTaste.fit(events, liking.shape, LUCK), map(first_ids, liking.shape)
    assert expected.std() > 0.03
    assert taste.affinity_table(users, items) == pytest.approx(expected, abs=1e-3)
    assert taste.affinity(users[:40], items) == pytest.approx(np.diag(expected), abs=1e-3)


def test_a_trial_recovers_the_slopes_that_made_it():
    events, liking = world_with_known_liking()
    shape, options, rng = liking.shape, AudienceOptions(), np.random.default_rng(0)
    weights = np.bincount(events.items, minlength=shape[1]) + 0.5
    prior = from_the_log(
        BlendedTaste.fit(events, shape, LUCK), 8, events, shape[0], weights, options
    )
    true = Slopes(-2.5, 0.9, -0.2, 0.5, 0.3, 13.0)
    shown = Events(*(rng.integers(size, size=150_000, dtype=np.int32) for size in shape))
    looked = rng.choice([0.4, 1.0], len(shown))
    engaged = rng.random(len(shown)) < looked * expit(prior.signs(shown.users, shown.items) @ true)
    belief, effects = learn_from(prior, shown, engaged, looked, options)
    errors = np.sqrt(np.diag(belief.covariance))
    assert (np.abs(np.subtract(belief.slopes, true))[1:] < 3 * errors[1:]).all()
    assert errors[1] < 0.05
    assert errors[-1] < 1
    drawn = believing(prior, belief, effects).with_hidden(LUCK)
    predicted = looked * drawn.liking(shown.users, shown.items)
    assert predicted.mean() == pytest.approx(engaged.mean(), rel=0.04)
    held = learn_from(prior, shown, engaged, looked, AudienceOptions(appeal=1.15))[0]
    assert held.slopes.popularity == pytest.approx(prior.belief.slopes.popularity, abs=0.01)


def test_a_trial_brings_liking_nearer_to_the_truth(world):
    log, liking, answers = world
    assumed, pairs = believed(log)
    calibrated, _ = believed(log, trial=trial_of(answers, 20_000))
    assert calibrated.mean() == pytest.approx(answers[pairs].mean(), rel=0.12)
    errors = [np.abs(own - liking[pairs]).mean() for own in (calibrated, assumed)]
    assert errors[0] < 0.9 * errors[1]


def test_a_trial_that_the_log_has_recorded_still_calibrates(world):
    log, _, answers = world
    trial = trial_of(answers, 6000)
    recorded = pd.concat([log, trial.loc[trial["engaged"], ["user", "item"]]]).drop_duplicates()
    calibrated, _ = believed(recorded, trial=trial)
    assert calibrated.mean() == pytest.approx(trial["engaged"].mean(), rel=0.3)


def test_propensities_undo_a_trial_that_favoured_liked_pairs(world):
    log, liking, answers = world
    chances = np.where(liking > np.median(liking), 0.6, 0.06)
    users, items = np.nonzero(np.random.default_rng(0).random(liking.shape) < chances)
    trial = pd.DataFrame({"user": users, "item": items, "engaged": answers[users, items]})
    naive, pairs = believed(log, trial=trial)
    weighted, _ = believed(log, trial=trial.assign(propensity=chances[users, items]))
    assert weighted.mean() == pytest.approx(answers[pairs].mean(), rel=0.12)
    assert naive.mean() > 1.25 * weighted.mean()


def test_each_seed_draws_tastes_that_the_log_does_not_show(world):
    env, tables = recloop.Environment(data=world[0], rounds=1, dynamics="fixed"), []
    users, items = map(np.arange, env.log.data.shape)
    for seed in (0, 1, 0):
        env.reset(seed)
        liking = env.liking(users[:, None], items)
        tables.append(np.log(liking / (1 - liking)))
    change = tables[1] - tables[0]
    assert np.array_equal(tables[0], tables[2])
    assert change.mean(axis=0).std() > 0.3
    assert (change - change.mean(axis=0)).std() > 0.1


@pytest.mark.parametrize("dynamics", ["fixed", "fitted"])
def test_known_likes_decide_every_engagement_and_browsing_stays_as_logged(world, dynamics):
    log, _, answers = world
    # Beyond the log, these users like all items alike, and yet they come across the hits.
    answers = np.random.default_rng(0).random(answers.shape) < 0.2
    answers[log["user"], log["item"]] = True
    data = recloop.load(log, likes=likes_of(answers))
    results = quick(data, ["als"], dynamics=dynamics, rounds=10)
    events = results.events("als").query("~user.str.startswith('new')")
    assert set(events["source"]) == {"list", "browsing"}
    assert answers[events["user"].astype(int), events["item"].astype(int)].all()
    shown = results.impressions("als").query("adopted and ~user.str.startswith('new')")
    liked = answers[shown["user"].astype(int), shown["item"].astype(int)]
    assert shown["engaged"][liked].mean() > 0.3
    tails = [
        row(own.summary, arm="organic", basis="engagement", metric="tail_share")["value"]
        for own in (results, quick(log, ["organic"], dynamics=dynamics, rounds=10))
    ]
    assert tails[0] == pytest.approx(tails[1], abs=0.12)  # the tail holds over half of the likes


def test_no_model_is_shown_the_answers(world):
    class Nosy(recloop.Model):
        def fit(self, log):
            assert log.data.likes is None
            assert log.data.trial is None

        def score(self, users, items):
            return np.zeros((len(users), len(items)))

    class Snooping(recloop.built_in("discount")):
        def fit(self, log):
            Nosy().fit(log)
            super().fit(log)

    log, _, answers = world
    for more in ({"likes": likes_of(answers)}, {"trial": trial_of(answers, 2000)}):
        data, models = recloop.load(log, **more), {"nosy": {"type": Nosy}}
        assert quick(data, ["nosy"], models=models, rounds=1).arms == ["nosy", "organic"]
        lists = log.assign(score=1.0).drop_duplicates()
        assert len(recloop.rerank(data, lists, Snooping))
        assert len(recloop.evaluate(data=data, arms=["nosy"], models=models, progress=False).table)


def impressions(bias, order="noisy", pages=3000, rate=0.3):
    """Pages of 10 from a ranker that puts good items first, and whose long pages do worse."""
    rng = np.random.default_rng(0)
    quality, rows = rng.uniform(0.1, 1, 80), []
    for page in range(pages):
        length = rng.choice([5, 10])
        items = rng.choice(80, length, replace=False)
        items = items[np.argsort(-quality[items] + rng.normal(0, 0.3, length))]
        items = {"rigid": np.arange(length), "random": rng.permutation(items)}.get(order, items)
        ranks = 1 + np.arange(length)
        clicks = (
            rng.random(length) < rate * 10 / length * quality[items] * np.log2(1 + ranks) ** -bias
        )
        ranks = rng.permutation(ranks) if order == "shuffled" else ranks
        rows.append(np.column_stack([[page % 700] * length, items, [page] * length, ranks, clicks]))
    table = pd.DataFrame(np.vstack(rows), columns=["user", "item", "time", "rank", "click"])
    return table.assign(time=10**9 + 600 * table["time"])


@pytest.mark.parametrize(
    ("bias", "order", "expected"),
    [
        (0.5, "noisy", 0.5),
        (1.5, "noisy", 1.5),
        (0, "noisy", None),
        (1, "shuffled", None),
        (1, "rigid", None),
    ],
)
def test_position_bias_is_fitted_where_ranks_allow_it(bias, order, expected):
    table = impressions(bias, order)
    columns = (table[name].to_numpy(np.int32) for name in ("user", "item"))
    shown = Events(*columns, times=table["time"].to_numpy(float), ranks=table["rank"].to_numpy())
    found = fit_position_bias(Trial(shown, table["click"].to_numpy(bool)))
    assert found == (expected and pytest.approx(expected, abs=0.15))


def test_impressions_set_the_like_rate_and_position_bias_unless_the_scenario_does():
    table = impressions(1.5, pages=1500, rate=0.15)
    results = quick(table, ["organic"], dynamics="fixed", rounds=2)
    rate = row(results.summary, arm="organic", metric="engagement_rate")["value"]
    assert rate == pytest.approx(table["click"].mean(), rel=0.2)
    assert "audience.position_bias is 1." in repr(results)
    assert "audience.like_rate is" in repr(results)
    audience = {"like_rate": 0.6, "position_bias": 0}
    results = quick(table, ["organic"], dynamics="fixed", rounds=2, audience=audience)
    assert row(results.summary, arm="organic", metric="engagement_rate")["value"] > 0.45
    assert "audience.like_rate is" not in repr(results)


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_short_visits_do_not_dilute_the_logged_rate(rate):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(500, size=(20_000, 2)), columns=["user", "item"])
    results = quick(
        table.assign(click=rng.random(len(table)) < rate), ["organic"], rounds=5, seeds=6
    )
    found = row(results.summary, arm="organic", metric="engagement_rate")["value"]
    assert found == pytest.approx(rate, rel=0.25)


def test_a_tiny_trial_does_not_overrule_the_defaults(world):
    trial = pd.DataFrame({"user": [0, 1], "item": [5, 6], "engaged": [True, False]})
    assert believed(world[0], trial=trial)[0].mean() < 0.6
    assert "the defaults still weigh" in " ".join(
        repr(quick(recloop.load(world[0], trial=trial), ["random"], rounds=1)).split()
    )


def test_validate_holds_predicted_response_against_real(world):
    log, _, answers = world
    table = recloop.validate(data=recloop.load(log, trial=trial_of(answers, 30_000))).table
    rates = table.set_index("metric")
    assert rates.loc["response", "simulated"] == pytest.approx(
        rates.loc["response", "real"], rel=0.2
    )
    assert (
        rates.loc["response_highest_fifth", "real"] > 2 * rates.loc["response_lowest_fifth", "real"]
    )
    rates = recloop.validate(
        data=impressions(1.5, "random", pages=1500), dynamics="fixed"
    ).table.set_index("metric")
    for name in ("response", "response_rank_1", "response_rank_4_to_10"):
        assert rates.loc[name, "simulated"] == pytest.approx(rates.loc[name, "real"], rel=0.35)


@pytest.mark.parametrize("dynamics", ["fixed", "fitted"])
def test_the_control_engages_with_news_at_the_logged_rate(real_data, dynamics):
    results = quick(real_data / "mind/impressions.csv.gz", ["organic"], dynamics=dynamics)
    rate = row(results.summary, arm="organic", metric="engagement_rate")["value"]
    assert rate == pytest.approx(0.04, rel=0.25)
    assert "position_bias keeps its default" in " ".join(repr(results).split())
