"""The audience's options, real time, and the studies that vary them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recloop
from recloop import InputError
from recloop.agents.audience.neighbourhood import NeighbourhoodTaste
from recloop.arrays import first_ids
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.report.figures import standard_figures
from samples import quick, random_log, rounds_of, row, rows

DAY = 86_400
# Rounds that are long enough for most users of a `random_log` to visit.
IN_EITHER_WORLD = [{"dynamics": "fixed"}, {"round": "2d"}]


def engaged(rounds):
    return Events.join([done.feedback.engaged for done in rounds])


def test_neighbourhood_affinity_is_the_same_for_pairs_and_tables(movies):
    taste = NeighbourhoodTaste.fit(movies.events, movies.shape, RandomStream.of_seed(0))
    users, items = np.indices(movies.shape, np.int32).reshape(2, -1)
    for state in (taste, taste.drawn_towards(movies.events[:200], 0.2)):
        table = state.affinity_table(*map(first_ids, movies.shape))
        np.testing.assert_allclose(state.affinity(users, items), table.ravel(), atol=1e-5)
        np.testing.assert_allclose(state.histories.sum(axis=1), 1, rtol=1e-5)


def test_logit_takes_at_most_one_item_and_rank_exactly_one_by_its_place(movies):
    def taken(choice):
        rounds = rounds_of(movies, "random", rounds=10, audience={"choice": choice, "adoption": 1})
        return np.concatenate([done.feedback.taken for done in rounds])

    assert set(taken("logit").sum(axis=1)) == {0, 1}
    by_rank, weights = taken("rank"), np.exp(-0.5 * np.arange(10))
    assert set(by_rank.sum(axis=1)) == {1}
    assert by_rank.mean(axis=0) == pytest.approx(weights / weights.sum(), abs=0.03)


@pytest.mark.parametrize("truth", ["factors", "neighbours"])
def test_taste_that_drifts_comes_to_like_what_it_is_fed(movies, truth):
    def utility(drift):
        audience = {"truth": truth, "drift": drift, "adoption": 1}
        return row(
            quick(movies, ["oracle"], rounds=6, audience=audience).summary,
            arm="oracle",
            metric="utility",
        )["value"]

    assert utility(0.3) > utility(0)


def test_repeats_are_modelled_at_the_logs_rate_or_else_advised():
    log = random_log(0, users=60, items=400, events=1500)
    log = pd.concat([log, log])
    assert "audience.repeats=true" in str(quick(log, ["popular"], dynamics="fixed"))
    assert "audience.repeats" not in str(quick(log, ["popular"]))
    data = recloop.load(log)
    share = pytest.approx(1 - data.matrix().nnz / len(data.events), abs=0.08)
    new = engaged(rounds_of(data, "organic", dynamics="fixed", audience={"repeats": True}))
    assert np.isin(new.pairs(), data.events.pairs()).mean() == share
    new = engaged(rounds_of(data, "organic"))
    assert 1 - len(np.setdiff1d(new.pairs(), data.events.pairs())) / len(new) == share


def test_a_round_of_real_time_goes_at_the_logs_pace():
    log = recloop.load("movies").to_frame()
    # Its users come in bursts, which a few days would not average out.
    movies = recloop.load(log.assign(time=np.random.default_rng(0).permutation(log["time"])))
    rounds = rounds_of(movies, "organic", rounds=8, round="1d", dynamics="fixed")
    assert len(engaged(rounds)) / 8 == pytest.approx(
        len(movies.events) * DAY / movies.span, rel=0.1
    )
    assert (
        np.corrcoef(np.bincount(engaged(rounds).users, minlength=943), movies.user_counts)[0, 1]
        > 0.8
    )


def test_a_horizon_goes_at_the_logs_recent_pace(movies):
    times = movies.events.times
    recent = np.count_nonzero(times > times.max() - 60 * DAY)
    assert len(engaged(rounds_of(movies, "organic", horizon="60d"))) == pytest.approx(
        recent, rel=0.2
    )


@pytest.mark.parametrize("key", ["round", "horizon"])
def test_real_time_needs_a_log_with_times(movies, key):
    with pytest.raises(InputError, match=f"{key} .* needs times"):
        quick(movies.to_frame().drop(columns="time"), ["als"], **{key: "7d"})


@pytest.mark.parametrize("settings", IN_EITHER_WORLD)
def test_an_unavailable_item_is_never_listed_nor_counted_as_neglected(settings):
    items = pd.DataFrame(
        {"item": [0, 1, "new"], "available_from": [None, None, 3], "available_until": [2, 0, None]}
    )
    data = recloop.load(random_log(0), items=items, catalogue="table")
    rounds = rounds_of(data, "random", k=40, **settings)
    listed = [
        set(data.items.index[done.lists.slots().items]) & {"0", "1", "new"} for done in rounds[:4]
    ]
    assert listed == [{"0"}, {"0"}, {"new"}, {"new"}]
    metrics = quick(data, ["random"], k=40, rounds=1, **settings).metrics
    assert (rows(metrics, arm="random", metric="coverage")["value"].iloc[[0, 1]] == 1).all()


@pytest.mark.parametrize("settings", IN_EITHER_WORLD)
def test_a_new_item_joins_a_factor_model_and_can_be_listed(settings):
    items = pd.DataFrame({"item": [0, "new"], "available_from": [None, 3]})
    data = recloop.load(random_log(0), items=items, catalogue="table")
    rounds, new = rounds_of(data, "als", **settings), len(data.items) - 1
    listed = [(done.lists.items == new).any() for done in rounds]
    assert (any(listed[:2]), any(listed[2:])) == (False, True)


def turning_over():
    rng = np.random.default_rng(0)
    days = np.sort(rng.uniform(0, 100, 4000))
    return pd.DataFrame(
        {
            "user": rng.integers(80, size=4000),
            "item": (3 * days - rng.exponential(10, 4000)).astype(int),
            "time": 1_600_041_600 + days * DAY,
        }
    )


def test_arrivals_are_replayed_from_a_date():
    log = turning_over()
    assert "catalogue.lifetime" in str(quick(log, ["popular"], dynamics="fixed"))
    assert "catalogue.lifetime" not in str(quick(log, ["popular"]))
    data, cut = recloop.load(log), 1_600_041_600 + 50 * DAY
    rounds = rounds_of(data, "random", round="5d", catalogue={"replay_from": "2020-11-03"})
    for done in rounds:
        known = log.loc[log["time"] < cut + 5 * DAY * done.visit.number, "item"]
        assert set(data.items.index[done.visit.eligibility.live]) == set(known.astype(str))


def test_the_parts_of_the_bias_add_up(movies, monkeypatch):
    def only_its_own(results):
        return [drawing for drawing in standard_figures(results) if drawing[0] == "decomposition"]

    monkeypatch.setattr("recloop.report.figures.standard_figures", only_its_own)
    results = quick(movies, ["als+cp", "popular"], decompose=True, out="here")
    parts = results.decompose().query("arm == 'als+cp'").set_index("part")["change"]
    gini = rows(results.summary, basis="exposure", metric="gini").set_index("arm")["vs_raw"]
    assert parts["all"] == pytest.approx(gini["als+cp"]) == pytest.approx(parts.iloc[:3].sum())
    assert parts["feedback loop"] != 0
    assert list(gini.index) == ["als+cp", "popular", "organic"]
    pd.testing.assert_frame_equal(recloop.Results.open("here").decompose(), results.decompose())
    assert Path("here/figures/decomposition.png").exists()
    assert "feedback loop" in str(results)


def test_a_stress_test_says_what_holds_and_what_flips(movies, monkeypatch):
    def only_the_first(results):
        return list(standard_figures(results))[:1]

    monkeypatch.setattr("recloop.report.figures.standard_figures", only_the_first)
    # Two seeds of so small a world are conclusive only if everyone visits in every round.
    results = quick(
        movies, ["random", "popular"], rounds=2, dynamics="fixed", stress=True, out="here"
    )
    flips = results.flips()
    assert row(flips, arm="popular", basis="exposure", metric="gini")["holds"]
    flipped = flips[~flips["holds"]].iloc[0]
    assumption, verdict = flipped["flipped_by"].split("; ")[0].split(": ")
    place = flipped[["arm", "level", "basis", "group", "metric"]]
    assert (
        row(results.summary, **place, assumption=assumption)["verdict"]
        == verdict
        != flipped["verdict"]
    )
    assert "popular: amplified holds in all" in str(results)
    assert len(pd.read_csv("here/stress.csv")) == len(flips)


def test_who_pays_follows_the_definitions(movies):
    track = ["taste_shift", "homogenisation"]
    settings = {"rounds": 6, "dynamics": "fixed"}
    results = quick(movies, ["als"], groups=["user.taste", "user.gender"], track=track, **settings)
    new = engaged(rounds_of(movies, "als", **settings)).matrix(movies.shape).toarray()
    had, women = movies.matrix().toarray(), (movies.users["gender"] == "F").to_numpy()
    genres = movies.items["genres"].str.get_dummies("|").to_numpy()
    genres = genres / genres.sum(axis=1, keepdims=True)
    shifts = stats.entropy(had @ genres, (had + new) @ genres, axis=1)
    found = {"arm": "als", "seed": 0, "round": 6, "group": "user.gender=F"}
    assert row(results.metrics, **found, metric="taste_shift")["value"] == pytest.approx(
        shifts[women].mean()
    )
    cosines = had @ had.T / np.sqrt(had.sum(axis=1)) - 1e6 * np.eye(len(had))
    both, sizes = new @ new.T, new.sum(axis=1)
    nearest = np.isclose(cosines, cosines.max(axis=1, keepdims=True))
    overlaps = np.ma.array(both / (sizes[:, None] + sizes - both).clip(1), mask=~nearest)[women]
    value = row(results.metrics, **found, metric="homogenisation")["value"]
    # Several users may be equally near.
    assert overlaps.min(axis=1).mean() - 1e-6 <= value <= overlaps.max(axis=1).mean() + 1e-6
    assert "user.taste=niche" in set(results.summary["group"])
    assert "Who pays, by user.gender" in str(results)


def test_people_who_have_not_arrived_are_neither_listed_nor_counted():
    log = turning_over().rename(columns={"user": "source", "item": "target"})
    settings = {"kind": "user-to-user", "round": "5d", "catalogue": {"replay_from": "2020-11-03"}}
    before = log[log["time"] < 1_600_041_600 + 50 * DAY].query("source != target")
    starts = [
        row(
            quick(data, ["random"], **options).metrics,
            arm="random",
            seed=0,
            round=0,
            level="creator",
            metric="gini",
        )["value"]
        for data, options in ((log, settings), (before, {"kind": "user-to-user"}))
    ]
    assert starts[0] == pytest.approx(starts[1])


def test_new_items_with_no_creator_still_have_a_head_and_a_tail(movies):
    log, turnover = movies.to_frame().drop(columns="creator"), {"lifetime": 3}
    summary = quick(log, ["random", "popular"], catalogue=turnover, rounds=5).summary
    tail = rows(summary, basis="exposure", metric="tail_share").set_index("arm")["value"]
    assert tail["popular"] < tail["random"] < 1


def test_leaving_users_out_leaves_arp_as_it_was(movies):
    arps = [
        row(results.summary, arm="popular", metric="arp")["value"]
        for results in (
            quick(movies, ["popular"], resample=own, dynamics="fixed") for own in (0, 1)
        )
    ]
    assert arps[1] == pytest.approx(arps[0], rel=0.08)
