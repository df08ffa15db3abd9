"""What a fix is said to cost, and the twin by which bias is decomposed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.agents.audience.belief import believing
from recloop.agents.audience.preferences import Slopes
from recloop.events import Events
from samples import quick, rows, world_with_known_liking

pytestmark = pytest.mark.usefixtures("_no_audience_check", "_no_figures")
FIXED = {"dynamics": "fixed", "audience": {"adoption": 1.0}}


@pytest.fixture(scope="module")
def world():
    """A log with prices that fall with popularity, and a trial of the same users."""
    events, liking = world_with_known_liking(400, 300)
    rng = np.random.default_rng(1)
    prices = 100 / np.bincount(events.items).clip(1)
    log = pd.DataFrame({"user": events.users, "item": events.items, "price": prices[events.items]})
    users, items = (rng.integers(size, size=20_000) for size in liking.shape)
    engaged = rng.random(len(users)) < 0.4 * liking[users, items]
    return log, pd.DataFrame({"user": users, "item": items, "engaged": engaged})


def costs(results):
    return results.trade_off().set_index("case")


def from_lists(results, arm):
    seeds = range(results.scenario["seeds"])
    return pd.concat(results.events(arm, seed) for seed in seeds).query("source == 'list'")


@pytest.mark.parametrize("dynamics", ["fixed", "fitted"])
def test_a_cost_is_the_loss_in_what_the_lists_bring_against_the_same_model(world, dynamics):
    results = quick(world[0], ["als", "als+xq", "random", "random+xq"], dynamics=dynamics)
    table = costs(results)
    assert table["against"].to_dict() == {
        **dict.fromkeys(["als", "als+xq", "organic"], "als"),
        **dict.fromkeys(["random", "random+xq"], "random"),
    }
    brought = [len(from_lists(results, arm)) for arm in ("als+xq", "als")]
    assert table.loc["als+xq", "cost"] == pytest.approx(1 - brought[0] / brought[1])
    last = rows(results.metrics, arm="als", basis="total", metric="list_events", round=4)
    assert last["value"].sum() == brought[1]
    ends = table[["cost_best", "cost_low", "cost", "cost_high", "cost_worst"]].to_numpy()
    assert (np.diff(ends) >= -1e-12).all()
    assert not ends[table.index == "als"].any()
    # Although it costs nothing against itself, and has the least bias.
    assert not results.best()["arm"].str.startswith("random").any()


def test_a_named_baseline_is_the_reference_of_all(world):
    table = costs(quick(world[0], ["popular", "als", "als+cp"], baseline="popular"))
    assert set(table["against"]) == {"popular"}


def test_with_a_value_costs_are_in_that(world):
    log = world[0]
    results = quick(recloop.load(log, columns={"value": "price"}), ["als", "als+xq"], **FIXED)
    prices = log.groupby(log["item"].astype(str))["price"].mean()
    sums = [from_lists(results, arm)["item"].map(prices).sum() for arm in ("als+xq", "als")]
    assert costs(results).loc["als+xq", "cost"] == pytest.approx(1 - sums[0] / sums[1], abs=1e-5)
    assert sums[0] > sums[1]
    assert costs(quick(log, ["als", "als+xq"], **FIXED)).loc["als+xq", "cost"] > 0
    assert "value that the lists bring" in repr(results)


def test_the_plain_model_is_run_unseen_if_it_is_no_arm(world, tmp_path):
    arms = ["als+cp", "als+xq"]
    quick(world[0], arms, out=tmp_path / "study", **FIXED)
    stored = recloop.Results.open(tmp_path / "study")
    whole = quick(world[0], ["als", *arms], **FIXED)
    assert set(stored.summary["arm"]) == {*arms, "organic"}
    columns = ["against", "cost", "cost_worst", "offline_loss"]
    pd.testing.assert_frame_equal(costs(stored).loc[arms, columns], costs(whole).loc[arms, columns])
    assert list(stored.best(0)["arm"]) == list(whole.best(0)["arm"]) == ["als"]


def test_each_fix_in_a_grid_is_held_against_its_own_model_options(world):
    grid = {"models.als.factors": [2, 16], "rerankers.xq.weight": [0, 0.5]}
    results = quick(world[0], ["als+xq"], grid=grid, **FIXED)
    table = results.trade_off().query("arm == 'als+xq'")
    assert list(table["against"]) == [f"als, als.factors={n}" for n in (2, 2, 16, 16)]
    assert list(table["cost"] == 0) == [True, False, True, False]
    part = results.at({"models.als.factors": 16}).trade_off().query("arm == 'als+xq'")
    assert list(part["cost"]) == list(table["cost"][2:])


def test_the_offline_loss_is_that_of_evaluate(world):
    arms = ["als", "als+xq"]
    precision = recloop.evaluate(data=world[0], arms=arms, progress=False).table
    precision = precision.query("metric == 'precision' and group == 'all'").set_index("arm")[
        "value"
    ]
    loss = costs(quick(world[0], arms, **FIXED)).loc["als+xq", "offline_loss"]
    assert loss == pytest.approx(1 - precision["als+xq"] / precision["als"])


def test_the_sensitivity_is_that_of_scoring_the_same_lists_under_another_liking(world):
    env = recloop.Environment(data=world[0], rounds=1, dynamics="fixed")
    parameters = env.state.listed.audience.parameters
    known, doubt, rng = parameters.preferences, parameters.doubt, np.random.default_rng(0)
    slots = Events(*(rng.integers(size, size=5000, dtype=np.int32) for size in env.log.data.shape))
    liking = known.liking(slots.users, slots.items)
    stated = doubt.sensitivity(known, slots, liking * (1 - liking))[: len(Slopes._fields)]
    offset = known.appeal - believing(known, known.belief, 0).appeal
    totals = []
    for slopes in rng.multivariate_normal(np.zeros(6), known.belief.covariance, 400) * 0.05:
        belief = replace(known.belief, slopes=Slopes(*(slopes + known.belief.slopes)))
        totals.append(believing(known, belief, offset).liking(slots.users, slots.items).sum())
    assert np.linalg.norm(stated) == pytest.approx(np.std(totals) / 0.05, rel=0.1)


def test_a_trial_narrows_the_range_and_known_likes_leave_only_noise(world):
    log, trial = world
    likes = trial.query("engaged")[["user", "item"]]
    beyond = []
    for more in ({}, {"trial": trial}, {"likes": likes}):
        results = quick(recloop.load(log, **more), ["als", "als+discount"], seeds=3, **FIXED)
        own = costs(results).loc["als+discount"]
        beyond.append((own.cost_worst - own.cost) ** 2 - (own.cost_high - own.cost) ** 2)
    assert beyond[0] > 1.5 * beyond[1] > 0
    assert beyond[2] == pytest.approx(0, abs=1e-12)


def test_a_fix_is_within_budget_only_if_its_range_is(world, cli):
    settings = {"seeds": 6, "rounds": 6, "rerankers": {"discount": {"exponent": 1}}, **FIXED}
    results = quick(world[0], ["als", "als+discount"], **settings)
    own = costs(results).loc["als+discount"]
    assert 0 < own.cost < own.cost_high < own.cost_worst
    assert list(results.best(own.cost_worst + 0.001)["arm"]) == ["als+discount"]
    budget = (own.cost_high + own.cost_worst) / 2
    assert list(results.best(budget)["arm"]) == ["als"]
    unsure = quick(world[0], ["als", "als+discount"], budget=budget, **settings)
    own = costs(unsure).loc["als+discount"]
    assert own.budget == "unsure"
    assert own.trial_pairs >= 1000
    assert own.test_slots >= 1000
    assert "may not be within the budget" in " ".join(repr(unsure).split())


def test_a_cost_that_cannot_be_measured_is_never_called_within_budget(world, tmp_path):
    quick(world[0], ["als"], out=tmp_path / "study", **FIXED)
    quick(world[0], ["popular+xq"], out=tmp_path / "study", **FIXED)
    for results, reason in (
        (recloop.Results.open(tmp_path / "study"), "add the arm popular"),
        (quick(world[0], ["als", "popular+xq"], audience={"choice": "rank"}), "any list"),
        (quick(world[0], ["als", "popular+xq"], audience={"adoption": 0}), "bring nothing"),
    ):
        assert costs(results).loc["popular+xq", "budget"] == "unknown"
        assert reason in " ".join(repr(results).split())
    assert results.best()["case"].empty


def test_max_cost_sets_the_budget_of_the_folder_and_repeats_no_run(world, cli, tmp_path):
    world[0].to_csv("log.csv", index=False)
    flags = ["run", "--data", "log.csv", "--arm", "als", "--arm", "als+xq", "--rounds", 3]
    flags += ["--seeds", 4, "--set", "dynamics=fixed", "--out", "study"]
    assert cli(*flags, "--max-cost", 0)[0] == 0
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("study/runs/*")}
    assert pd.read_csv("study/trade-off.csv").loc[1, "budget"] != "within"
    assert "at most 90%" in cli(*flags, "--max-cost", 0.9)[1]
    assert "at most 90%" in (tmp_path / "study/report.html").read_text()
    assert pd.read_csv("study/trade-off.csv").loc[1, "budget"] == "within"
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.glob("study/runs/*")}


@pytest.mark.parametrize("dynamics", ["fixed", "fitted"])
@pytest.mark.parametrize("name", ["movies", "social"])
def test_where_nobody_follows_a_list_there_is_no_loop(request, name, dynamics):
    arms = ["als+hybrid", "bpr", "slow", "popular", "random", "oracle", "knn", "personal-average"]
    kind = "user-to-user" if name == "social" else "item-to-user"
    settings = {"models": {"slow": {"type": "als", "retrain_every": 2}}, "kind": kind, "seeds": 1}
    results = quick(
        request.getfixturevalue(name),
        arms,
        decompose=True,
        dynamics=dynamics,
        rounds=3,
        audience={"adoption": 0},
        **settings,
    )
    assert results.arms == [*arms, "organic"]
    for basis in ("exposure", "total"):
        loop = results.decompose(basis=basis).query("part == 'feedback loop'")
        assert list(loop["arm"]) == arms
        assert not loop["change"].any()


def test_a_twin_learns_from_the_controls_events_and_never_from_its_own_lists(world):
    seen = []

    class Spy(recloop.built_in("popular")):
        def fit(self, log):
            super().fit(log)
            seen.append((log.round, log.item_counts.tolist()))

    results = quick(
        world[0], ["spy"], models={"spy": {"type": Spy}}, decompose=True, seeds=1, **FIXED
    )
    control, own = (results.events(arm).query("round < 4") for arm in ("organic", "spy"))
    start = recloop.load(world[0])

    def counts(events):
        new = events["item"].value_counts().reindex(start.items.index, fill_value=0)
        return (start.item_counts + new).tolist()

    assert counts(own) != counts(control)
    assert {str(own) for number, own in seen if number == 3} == {
        str(counts(own)),
        str(counts(control)),
    }
    assert results.decompose().query("part == 'feedback loop'")["change"].item() != 0
