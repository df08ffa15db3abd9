import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recloop import InputError
from recloop.metrics import gini
from recloop.results.comparison import verdicts
from samples import quick, row, rows


@pytest.fixture(scope="module")
def results(movies):
    return quick(movies, ["als", "als+xq", "oracle"], baseline="als", seeds=4, dynamics="fixed")


def test_intervals_are_paired_t_intervals(results):
    last = rows(results.metrics, basis="exposure", metric="gini", round=4)
    own = last[last["arm"] == "als+xq"]
    summary = row(results.summary, arm="als+xq", basis="exposure", metric="gini")
    others = {
        "vs_raw": own["raw"],
        "vs_organic": last.loc[last["arm"] == "organic", "value"],
        "vs_baseline": last.loc[last["arm"] == "als", "value"],
    }
    for column, other in others.items():
        expected = stats.ttest_rel(own["value"].to_numpy(), other.to_numpy()).confidence_interval()
        assert tuple(summary[[f"{column}_low", f"{column}_high"]]) == pytest.approx(expected)
    compared = row(results.compare("als+xq", "als"), basis="exposure", metric="gini")
    assert compared["low"] == pytest.approx(summary["vs_baseline_low"])


def test_engagement_is_compared_at_the_smaller_size(results):
    rng, differences = np.random.default_rng(0), []
    keys = {(cell.arm, cell.seed): cell.key for cell in results.experiment.cells}
    for seed in range(4):
        more, fewer = (
            results.open_run(keys[arm, seed]).counts("item", "engagement")["new"].astype(int)
            for arm in ("oracle", "organic")
        )
        assert more.sum() > fewer.sum()
        differences += [
            gini(kept) - gini(fewer)
            for kept in rng.multivariate_hypergeometric(more, fewer.sum(), 200)
        ]
    found = row(results.summary, arm="oracle", basis="engagement", metric="gini")["vs_organic"]
    assert found == pytest.approx(np.mean(differences), abs=0.002)


@pytest.mark.parametrize(
    ("low", "high", "direction", "verdict"),
    [
        (0.005, 0.03, 1, "amplified"),
        (0.005, 0.03, -1, "reduced"),
        (-0.03, -0.005, 1, "reduced"),
        (0.001, 0.009, 1, "unchanged"),
        (0.001, 0.012, 1, "inconclusive"),
        (-0.01, 0.09, 1, "inconclusive"),
    ],
)
def test_a_verdict_needs_both_an_interval_and_a_margin(low, high, direction, verdict):
    difference = pd.DataFrame({"mean": [(low + high) / 2], "low": low, "high": high})
    assert verdicts(difference, pd.Series([0.01]), pd.Series([direction]))[0] == verdict


def test_one_seed_is_always_inconclusive(movies):
    assert set(quick(movies, ["popular"], seeds=1).summary["verdict"].dropna()) == {"inconclusive"}


def test_a_metric_that_is_no_function_of_counts_has_no_raw(results):
    found = rows(results.summary, metric="upd")
    assert len(found) == len(results.arms)
    assert found[["raw", "verdict"]].isna().all(axis=None)


def test_comparing_an_unknown_arm_names_the_nearest(results):
    with pytest.raises(InputError, match=r'Did you mean "als\+xq"'):
        results.compare("als+qx", "als")
