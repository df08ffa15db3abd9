import numpy as np
import pytest
from scipy import stats

import recloop
from recloop import InputError
from recloop.results.tradeoff import on_front
from samples import quick, rows

PRICE = "rerankers.hybrid.price"


def sweep(data, grid, arms, **settings):
    return quick(data, arms, grid=grid, **{"baseline": "als", "seeds": 4} | settings)


@pytest.fixture(scope="module")
def results(movies):
    return sweep(movies, {PRICE: [0.05, 0.3, 5]}, ["als", "als+hybrid", "random", "oracle"])


@pytest.mark.parametrize("budget", [0, 0.02, 0.1, 1])
def test_the_pick_is_made_on_some_seeds_and_reported_on_the_others(results, movies, budget):
    def by_seed(basis, metric):
        last = rows(results.metrics, basis=basis, metric=metric, round=4)
        last = last[~last["arm"].isin(["organic", "oracle"])]
        return last.pivot_table("value", ["arm", PRICE], "seed")

    gini, events = by_seed("exposure", "gini"), by_seed("total", "events") - len(movies.events)
    plain = events.loc["als", 5]
    brought = by_seed("total", "list_events")
    table = results.trade_off().query("possible")
    within = table[table["cost_worst"] <= budget].fillna({PRICE: 5})
    allowed = gini.index.isin(list(zip(within["arm"], within[PRICE], strict=True)))
    winner = gini.loc[allowed, [0, 1]].mean(axis=1).idxmin()
    (pick,) = results.best(budget).to_dict("records")
    assert pick["arm"] == winner[0]
    assert pick["arm"] != "als+hybrid" or pick[PRICE] == winner[1]
    assert pick["value"] == pytest.approx(gini.loc[winner, [2, 3]].mean())
    cost = events.loc[winner, [2, 3]].mean() / plain[[2, 3]].mean() - 1
    assert pick["engagement"] == pytest.approx(cost)
    kept = brought.loc[winner] / brought.loc["als", 5].mean()
    assert pick["cost"] == pytest.approx(1 - kept.mean())
    held = brought.loc[winner, [2, 3]].sum() >= (1 - budget) * brought.loc[("als", 5), [2, 3]].sum()
    assert pick["held"] == held
    if pick["arm"] != "als":
        paired = stats.ttest_rel(gini.loc[winner, [2, 3]], gini.loc[("als", 5), [2, 3]])
        ends = pick["change_low"], pick["change_high"]
        assert ends == pytest.approx(paired.confidence_interval())


def test_a_metric_that_should_be_high_is_picked_high(results):
    assert results.best(1, "coverage")["arm"].item() == "random"
    with pytest.raises(InputError, match="no measure of bias"):
        results.best(metric="utility")


def test_neither_the_control_nor_the_oracle_is_on_the_front(results):
    table = results.trade_off()
    assert len(table) == 7
    front = set(table.loc[table["utility_front"], "arm"])
    assert "random" in front
    assert not front & {"organic", "oracle"}


def test_a_tie_on_one_count_is_decided_by_the_other():
    bias, gain = np.array([1, 1, 2, 2, np.nan]), np.array([1, 2, 2, 3, 9])
    assert on_front(bias, gain).tolist() == [False, True, False, True, False]


def test_a_baseline_that_the_grid_changes_is_taken_at_its_most_engaging(movies):
    table = sweep(movies, {"models.als.explore": [8, 0]}, ["als"], seeds=2).trade_off()
    assert set(table["against"]) == {"als, als.explore=0"}
    assert table["engagement"][0] < -0.05


def test_each_setting_of_the_audience_gets_its_own_pick(movies):
    results = sweep(movies, {"audience.adoption": [0.5, 1]}, ["als", "als+cp"], seeds=2)
    assert results.best()["audience.adoption"].tolist() == [0.5, 1]
    assert quick(movies, ["als", "als+cp"], seeds=1).best().empty


def test_a_heat_map_holds_the_summarys_values(movies):
    grid = {"k": [5, 3], "models.als.factors": [2, 4, 8], "audience.adoption": [0.5, 1]}
    results = recloop.sweep(
        grid=grid, data=movies, arms=["als"], rounds=1, seeds=1, jobs=1, out=False
    )
    figure = results.plot_grid("coverage", keys=["models.als.factors", "k"])
    wanted = rows(results.summary, arm="als", basis="exposure", metric="coverage")
    table = wanted[wanted["audience.adoption"] == 0.5].pivot_table(
        "value", "k", "models.als.factors"
    )
    np.testing.assert_allclose(figure.axes[0].images[0].get_array(), table)
    with pytest.raises(InputError, match="one or two keys"):
        results.plot_grid()


def test_a_figure_by_round_has_a_curve_for_each_case(results):
    curves = {line.get_gid(): line.get_ydata() for line in results.plot().axes[0].lines}
    own = rows(results.metrics, arm="als+hybrid", basis="exposure", metric="gini")
    means = own[own[PRICE] == 0.3].groupby("round")["value"].mean()
    np.testing.assert_allclose(curves["als+hybrid, hybrid.price=0.3"], means)
    assert {"als", "organic", "raw"} <= set(curves)
