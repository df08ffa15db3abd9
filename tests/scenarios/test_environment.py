"""The loop driven from outside, and the rows that any run can give."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.core.environment import Environment
from recloop.metrics import gini
from samples import SMALL_FLAGS, quick, random_log, rows

pytestmark = pytest.mark.usefixtures("_no_figures", "_no_audience_check")


def by_popularity(environment, seeds):
    for seed in seeds:
        environment.reset(seed=seed)
        while not environment.done:
            scores = np.tile(environment.log.item_counts, (len(environment.visit.users), 1))
            environment.step(environment.top(scores))
    return environment.results()


@pytest.mark.parametrize(
    ("world", "settings"),
    [
        ("movies", {"groups": ["user.gender"], "audience": {"visiting": 0.5}}),
        ("movies", {"dynamics": "fixed", "audience": {"visiting": 0.5}}),
        ("social", {}),
        ("social", {"kind": "user-to-user"}),
    ],
)
def test_popularity_scores_by_hand_give_the_metrics_of_popular(world, settings, request):
    data = request.getfixturevalue(world)
    own = by_popularity(recloop.Environment(data=data, rounds=4, **settings), (0, 1))
    built_in = quick(data, ["popular"], **settings)
    for table in ("metrics", "summary"):
        found = getattr(own, table).replace({"arm": {"mine": "popular"}})
        pd.testing.assert_frame_equal(found, getattr(built_in, table), check_exact=True)
    pd.testing.assert_frame_equal(own.events("mine", 1), built_in.events("popular", 1))


def test_named_arms_run_beside_yours_at_any_seed_and_all_can_be_saved(movies):
    results = by_popularity(recloop.Environment(data=movies, arms=["popular"], rounds=2), (7, 3))
    assert (results.compare("mine", "popular")["difference"].dropna() == 0).all()
    assert set(results.metrics["seed"]) == {3, 7}
    assert recloop.Results.open(results.save("here")).arms == ["mine", "popular", "organic"]
    pd.testing.assert_frame_equal(results.impressions("mine", 7), results.impressions("popular", 7))


def test_a_change_to_the_log_does_not_reach_the_next_run(movies):
    environment = recloop.Environment(data=movies, rounds=2)
    environment.log.item_counts[:] = 0
    environment.reset()
    known, invented = np.split(environment.log.item_counts, [len(movies.items)])
    assert (known == movies.item_counts).all()
    assert not invented.any()


def test_the_truth_is_what_utility_averages(movies):
    environment = recloop.Environment(data=movies, rounds=1)
    likings = []
    while not environment.done:
        lists = environment.top(environment.log.item_counts)
        likings.extend(environment.liking(environment.visit.users[:, None], lists).ravel())
        environment.step(lists)
    utility = rows(environment.results().metrics, arm="mine", metric="utility")["value"]
    assert utility.item() == pytest.approx(np.mean(likings))


def test_a_mistake_is_named_and_loses_no_round(movies):
    environment = recloop.Environment(data=movies, rounds=1)
    good = environment.top(environment.log.item_counts)
    seen, visitor = good.copy(), environment.visit.users[0]
    seen[0, 0] = movies.events.items[movies.events.users == visitor][0]
    for call, cause in [
        (lambda: environment.step(seen), "ineligible"),
        (lambda: environment.step(good[1:]), "shape"),
        (lambda: environment.step(good[:, [0] * 10]), "duplicates"),
        (lambda: environment.top(np.full(len(environment.log.data.items), np.nan)), "NaN"),
        (lambda: environment.liking([0], [10**6]), "positions"),
        (environment.results, "0 of 1 rounds"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
    environment.step(good)
    while not environment.done:
        environment.step(environment.top(environment.log.item_counts))
    with pytest.raises(InputError, match="reset"):
        environment.step(good)


@pytest.mark.parametrize(
    "settings", [{}, {"dynamics": "fixed", "round": "60d", "audience": {"repeats": True}}]
)
def test_the_rows_of_a_run_give_its_metrics(movies, settings):
    results = quick(movies, ["als+cp"], **settings)
    impressions, events = results.impressions("als+cp", 1), results.events("als+cp", 1)
    environment = recloop.Environment(data=movies, rounds=4, seed=1, **settings)
    live = environment.log.data.items.index[environment.state.listed.catalogue.is_live(3)]

    def value(basis, metric):
        found = rows(results.metrics, arm="als+cp", seed=1, round=3, basis=basis, metric=metric)
        return pytest.approx(found["value"].item())

    def gini_of(table):
        assert table["item"].isin(live).all()
        return gini(table["item"].value_counts().reindex(live, fill_value=0))

    listed = impressions.query("round == 3 and source == 'list'")
    assert gini_of(listed) == value("exposure", "gini")
    assert listed["engaged"].sum() == value("engagement", "list_events")
    if results.scenario["dynamics"] == "fixed":  # otherwise it goes by looks, which no row shows
        assert listed.query("adopted")["engaged"].mean() == value("exposure", "engagement_rate")
    assert gini_of(events.query("round == 3")) == value("engagement", "gini")
    assert (listed["rank"] == listed.groupby("user").cumcount() % 10 + 1).all()
    columns = ["round", "time", "user", "item", "source"]
    engaged, events = (
        own[columns].sort_values(columns, ignore_index=True)
        for own in (impressions.query("engaged"), events)
    )
    pd.testing.assert_frame_equal(engaged, events)
    assert set(events["source"]) == {"list", "browsing"}


def test_a_stored_run_gives_its_rows_unless_its_data_has_changed():
    random_log(0).to_csv("log.csv", index=False)
    results = quick("log.csv", ["als"], grid={"k": [3, 5]}, out="here")
    opened = recloop.Results.open("here")
    with pytest.raises(InputError, match=r"\.at\("):
        opened.events("als", 0)
    found, expected = (own.at({"k": 3}).impressions("als", 1) for own in (opened, results))
    pd.testing.assert_frame_equal(found, expected)
    assert found["rank"].max() == 3
    random_log(1).to_csv("log.csv", index=False)
    with pytest.raises(InputError, match="no longer gives"):
        opened.at({"k": 3}).events("als", 0)


@pytest.mark.parametrize("dynamics", ["fitted", "fixed"])
@pytest.mark.parametrize("length", [None, "7d"])
def test_the_log_keeps_its_times(movies, length, dynamics):
    environment = recloop.Environment(data=movies, rounds=3, round=length, dynamics=dynamics)
    while not environment.done:
        environment.step(environment.top(environment.log.item_counts))
    end, log = movies.events.times.max(), environment.log
    steps = np.diff([end, *(own.time for own in log.impressions)])
    assert steps == pytest.approx(7 * 86_400 if length else steps[0])
    assert (np.diff(log.events.times) >= 0).all()
    if not length:  # then a round lasts as long as the log took for as many events
        pace = len(movies.events) / movies.span
        assert steps[0] * pace == pytest.approx(len(log.engaged[1]), rel=0.5)


def test_the_loop_is_within_seven_calls_of_the_command(cli, monkeypatch):
    real, calls = Environment.reset, []

    def reset(self, seed):
        calls[:] = [frame.function for frame in inspect.stack()[1:]]
        real(self, seed)

    monkeypatch.setattr(Environment, "reset", reset)
    assert cli("run", *SMALL_FLAGS, "--rounds", 1, "--seeds", 1, "--jobs", 1)[0] == 0
    chain = calls[: calls.index("run") + 2][::-1]
    assert chain == [
        "run",
        "run",
        "execute",
        "run_with_retries",
        "dispatch",
        "run_task",
        "replicate",
    ]
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    assert all(f"`{name}`" in page for name in chain)


def test_a_folder_takes_further_seeds_and_says_which_it_has(movies):
    environment = recloop.Environment(data=movies, rounds=2, out="here")
    by_popularity(environment, (7, 8))
    by_popularity(environment, (9,))
    stored = recloop.Results.open("here")
    assert set(stored.metrics["seed"]) == {7, 8, 9}
    assert (stored.scenario["seed"], stored.scenario["seeds"]) == (7, 3)


def test_tiny_scores_keep_their_order(movies):
    environment = recloop.Environment(data=movies, rounds=2)
    counts = environment.log.item_counts
    assert np.array_equal(environment.top(counts * 1e-50), environment.top(counts))
