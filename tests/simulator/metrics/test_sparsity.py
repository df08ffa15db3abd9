import numpy as np
import pytest

import recloop
from recloop.metrics.definitions import split_half_gap
from samples import quick, random_log, row


class ByCounts(recloop.Model):
    """Samples by the log's own noisy counts, or by the chances that they were drawn from."""

    class Options(recloop.Model.Options):
        true: bool = False

    def fit(self, log):
        ids = log.data.items.index.astype(int).to_numpy()
        self.weights = (
            np.sqrt(ids + 1) - np.sqrt(ids) if self.options.true else log.data.item_counts
        )

    def score(self, users, items):
        return self.weights[items] / self.rng.exponential(size=(len(users), len(items)))


@pytest.mark.parametrize("true", [False, True])
def test_on_a_sparse_log_an_unbiased_recommender_neither_amplifies_nor_reduces(true):
    sparse = recloop.load(random_log(0, users=300, items=800, events=8000))
    assert split_half_gap(sparse.item_counts) > 0.03
    results = quick(
        sparse,
        [ByCounts, "popular"],
        seeds=5,
        dynamics="fixed",
        models={"ByCounts": {"true": true}},
    )
    found = {
        arm: row(results.summary, arm=arm, basis="exposure", metric="gini") for arm in results.arms
    }
    assert found["ByCounts"]["verdict"] in ("unchanged", "inconclusive")
    assert (found["ByCounts"]["vs_raw"] < -0.02) == true
    assert found["popular"]["verdict"] == "amplified"
    assert "Verdicts correct for it" in " ".join(str(results).split())


def test_a_dense_log_needs_no_correction():
    assert split_half_gap(recloop.load("movies").item_counts) < 0.01


def test_with_too_few_visitors_nothing_is_called_unchanged():
    results = quick("movies", ["popular"], rounds=1, seeds=5, audience={"visiting": 0.003})
    found = row(results.summary, arm="popular", basis="exposure", metric="gini")
    assert found["verdict"] in ("amplified", "inconclusive")
    assert "little room" in " ".join(str(results).split())
