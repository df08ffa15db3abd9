"""Built-ins and plug-ins are one kind of thing, each on its own schedule."""

from itertools import groupby
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.agents.registry import BUILT_IN
from samples import SMALL_FLAGS, quick, rounds_of, row, rows

pytestmark = pytest.mark.usefixtures("_no_figures", "_no_audience_check")

ALS, CP = recloop.built_in("als"), recloop.built_in("cp")


def assert_same_runs(results, *arms):
    first, *others = (rows(results.metrics, arm=arm).drop(columns="arm") for arm in arms)
    assert len(first) > 0
    for other in others:
        pd.testing.assert_frame_equal(other, first, check_exact=True)


def lists_of(data, arm, **settings):
    return [done.lists.items.tolist() for done in rounds_of(data, arm, **settings)]


def test_a_built_in_can_be_passed_as_a_class_subclassed_or_wrapped(movies):
    class Sub(ALS):
        pass

    class SubCP(CP):
        pass

    class Wrapped(recloop.Model):
        def fit(self, log):
            self.inner = getattr(self, "inner", None) or ALS(luck=self.luck)
            self.inner.fit(log)

        def fold_in(self, engaged):
            self.inner.fold_in(engaged)

        def score(self, users, items):
            return self.inner.score(users, items)

    results = quick(movies, [(ALS, CP), (Sub, SubCP), (Wrapped, "cp")])
    assert_same_runs(results, "als+cp", "Sub+SubCP", "Wrapped+cp")


def test_a_subclass_keeps_pruning_unless_it_scores_in_its_own_way():
    class Kept(ALS):
        bounds: ClassVar = []

        def score_bound(self, users, items):
            self.bounds.append(len(items))
            return super().score_bound(users, items)

    class Contrary(Kept):
        def score(self, users, items):
            return -super().score(users, items)

    data = recloop.load("movies", set={"world": {"users": 200, "items": 9000, "events": 40_000}})
    assert (Kept.thread_safe, Contrary.thread_safe) == (True, False)
    quick(data, [Contrary], rounds=1, seeds=1)
    assert not Kept.bounds
    assert_same_runs(quick(data, ["als", Kept], rounds=1, seeds=1), "als", "Kept")
    assert Kept.bounds


def test_a_reranker_has_its_own_schedule_and_everyone_observes_every_round(movies):
    calls = []

    class Noting:
        def fit(self, log):
            calls.append((type(self).__name__, "fit", log.round))

        def observe(self, impressions):
            assert impressions.ranks[impressions.listed].max() == 10
            calls.append((type(self).__name__, "observe", impressions.round))

    class Frozen(Noting, recloop.Model):
        def score(self, users, items):
            return np.zeros((len(users), len(items)))

    class Eager(Noting, recloop.Reranker):
        def rerank(self, candidates, k):
            calls.append((type(self).__name__, "rerank", candidates.round))
            return candidates.items[:, :k]

    class Slow(Eager):
        pass

    changes = {"models.Frozen.retrain_every": 0, "rerankers.Slow.retrain_every": 2}
    quick(movies, [(Frozen, Eager, Slow)], seeds=1, set=changes)

    def rounds(who, what):
        return [number for name, method, number in calls if (name, method) == (who, what)]

    fits = [rounds(who, "fit") for who in ("Frozen", "Eager", "Slow")]
    assert fits == [[0], [0, 1, 2, 3], [0, 2]]
    assert rounds("Frozen", "observe") == rounds("Slow", "observe") == [1, 2, 3, 4]
    assert [number for number, _ in groupby(rounds("Eager", "rerank"))] == [1, 2, 3, 4]


def test_a_built_in_reranker_learns_under_a_frozen_model(movies):
    frozen = {"models.als.retrain_every": 0}
    learning, fixed = (
        lists_of(movies, "als+discount", **frozen, **{"rerankers.discount.retrain_every": every})
        for every in (1, 0)
    )
    assert [own == other for own, other in zip(learning, fixed, strict=True)] == [True] + [
        False
    ] * 5


def test_in_a_chain_each_reranker_starts_from_the_list_before_it(movies):
    alone = {name: lists_of(movies, f"als+{name}") for name in ("cp", "fair")}
    assert lists_of(movies, "als+fair+cp", rerankers={"cp": {"weight": 0}}) == alone["fair"]
    assert lists_of(movies, "als+xq+cp", rerankers={"xq": {"weight": 0}}) == alone["cp"]
    both = lists_of(movies, "als+fair+cp")
    assert all(both[0] != own[0] for own in alone.values())


def test_from_no_history_als_knows_nothing_and_then_learns():
    results = quick("movies", ["als", "random"], history=0, rounds=12, dynamics="fixed")
    utility = rows(results.metrics, metric="utility").pivot_table("value", "round", "arm")
    assert utility["als"][1] == pytest.approx(utility["random"][1], abs=0.01)
    assert utility["als"][1] + 0.05 < utility["als"][4] < utility["als"][12]


def test_history_changes_what_models_know_and_nothing_else(movies):
    whole, half = (quick(movies, ["popular"], history=share) for share in (1, 0.5))
    for results in (whole, half):
        assert (
            row(results.metrics, arm="popular", seed=0, round=0, metric="events")["value"] == 5000
        )
    pd.testing.assert_frame_equal(*(rows(own.metrics, arm="organic") for own in (whole, half)))
    times = recloop.Environment(data=movies, history=0.5).log.events.times
    assert (len(times), times.min()) == (2500, np.sort(movies.events.times)[2500])


@pytest.mark.parametrize("kind", ["item-to-user", "user-to-user"])
def test_every_built_in_can_start_from_nothing(social, movies, kind):
    arms = [*BUILT_IN["models"], *(f"als+{name}" for name in BUILT_IN["rerankers"])]
    data = movies if kind == "item-to-user" else social
    results = quick(data, arms, history=0, rounds=3, seeds=1, kind=kind)
    table = results.metrics.query("level == @results.experiment.level and arm != 'organic'")
    slots = table.query("basis == 'exposure' and metric == 'events'")["value"]
    assert len(slots) == 3 * len(arms)
    assert ((slots > 0) & (slots % 10 == 0)).all()
    assert "were short" not in " ".join(str(results).split())


class Retire(recloop.Process):
    class Options(recloop.Process.Options):
        chance: float = 0.3

    def update(self, state, round):
        everyone = np.arange(len(state.active))
        state.active &= self.luck.at(round).uniform(everyone) >= self.options.chance
        state.listed.live[:round] = False


def test_a_process_changes_its_own_run_alike_in_every_arm(movies):
    one, two = (quick(movies, ["als"], processes=[Retire], jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.metrics, two.metrics, check_exact=True)
    visitors = rows(one.metrics, metric="active_users")
    visitors = visitors.pivot_table("value", "round", ["arm", "seed"])
    assert visitors["als"].equals(visitors["organic"])
    closed = quick(movies, ["popular"], processes=[Retire], dynamics="fixed").metrics
    slots = rows(closed, basis="exposure", metric="events")
    slots = slots.pivot_table("value", "round", ["arm", "seed"])
    assert slots["popular"].equals(slots["organic"])
    assert slots["popular"].mean(axis=1).tolist() == pytest.approx(
        1500 * 0.7 ** np.arange(1, 5), rel=0.2
    )
    assert not set(one.impressions("als").query("round == 4")["item"]) & set(movies.items.index[:4])
    recloop.testing.check_process(Retire, chance=0.9)


def test_a_process_in_a_file_can_be_swept_and_stored(cli):
    Path("leave.py").write_text(
        "import recloop\nclass Leave(recloop.Process):\n"
        "    class Options(recloop.Process.Options):\n        users: int = 1\n"
        "    def update(self, state, round):\n        state.active[: self.options.users] = False"
    )
    Path("s.toml").write_text(
        'dynamics = "fixed"\nrounds = 1\nseeds = 1\n[processes.leave]\ntype = "leave:Leave"'
    )
    grid = ["--grid", "processes.leave.users=50,100"]
    assert cli("sweep", "s.toml", *grid, *SMALL_FLAGS, "--jobs", 1, "--out", "here")[0] == 0
    again = recloop.run("here/scenario.toml", jobs=1, progress=False)
    assert rows(again.summary, arm="als", basis="exposure", metric="events")["value"].tolist() == [
        1000,
        500,
    ]


def test_a_process_that_breaks_the_state_is_named():
    def update(self, state, round):
        state.active = np.flatnonzero(state.active)

    with pytest.raises(InputError, match=r"Broken.*masks"):
        recloop.testing.check_process(type("Broken", (recloop.Process,), {"update": update}))


def test_a_metric_can_see_the_truth(movies):
    class Liking(recloop.Metric):
        def per_user(self, done):
            slots, everyone = done.lists.slots(), len(done.active)
            sums = np.bincount(slots.users, self.truth.liking(slots.users, slots.items), everyone)
            return sums * done.active.sum() / len(slots)  # so that their mean is that of the slots

    table = quick(movies, ["als"], track=[Liking]).metrics
    own, utility = (rows(table, metric=metric)["value"] for metric in ("Liking", "utility"))
    assert own.tolist() == pytest.approx(utility.tolist())


def test_with_little_history_a_warm_start_keeps_up_with_cold_refits(movies):
    cold = {"cold": {"type": "bpr", "warm_start": False}}
    metrics = quick(
        movies, ["bpr", "cold"], models=cold, history=0.2, rounds=6, dynamics="fixed"
    ).metrics
    ginis = rows(metrics, level="item", basis="exposure", metric="gini")
    by_round = ginis.pivot_table("value", "round", "arm")
    assert (by_round["bpr"] - by_round["cold"]).abs().max() < 0.02
