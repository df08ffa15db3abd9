"""What must come out of the loop, if its measurements are sound."""

import numpy as np
import pytest

import recloop
from recloop.agents.base import Model
from recloop.agents.models import MODELS
from recloop.scenarios.config import arms
from samples import quick, row, rows

ARMS = ["random", "popular", "als", "als+cp", "als+xq", "als+fair", "oracle"]


class Proportional(Model):
    """Samples eligible items by their popularity in the starting log."""

    def fit(self, log):
        self.counts, self.draws = log.data.item_counts, self.luck.at(log.round)

    def score(self, users, items):
        return self.counts[items] / -np.log(self.draws.table(users, items).clip(1e-9))


@pytest.fixture(
    scope="module",
    params=[("movies", "fitted"), ("ml-100k", "fitted"), ("ml-1m", "fixed")],
    ids="-".join,
)
def world(request):
    name, dynamics = request.param
    source = name if name == "movies" else request.getfixturevalue("real_data") / name
    return {"data": recloop.load(source), "dynamics": dynamics, "rounds": 20}


@pytest.fixture(scope="module")
def results(world):
    seeds = 3 if world["dynamics"] == "fitted" else 2
    return quick(**world, arms=ARMS, seeds=seeds, baseline="als")


def test_popular_amplifies_and_random_never_does(results):
    assert (
        row(results.summary, arm="popular", basis="exposure", metric="gini")["verdict"]
        == "amplified"
    )
    verdicts = rows(results.summary, arm="random", metric="gini").set_index("basis")["verdict"]
    assert verdicts["exposure"] == "reduced"
    assert "amplified" not in set(verdicts)


def test_sampling_by_raw_popularity_leaves_bias_unchanged(world, monkeypatch):
    find = arms.find
    monkeypatch.setitem(MODELS, "proportional", "")
    monkeypatch.setattr(
        arms,
        "find",
        lambda section, name: Proportional if name == "proportional" else find(section, name),
    )
    # Seeds differ in who comes, so it takes several to show that there is no difference.
    results = quick(**world, arms=["proportional"], seeds=8 if world["dynamics"] == "fitted" else 2)
    found = row(results.summary, arm="proportional", basis="exposure", metric="gini")
    assert abs(found["vs_raw"]) < 0.005
    assert found["verdict"] == "unchanged" or results.scenario["seeds"] == 2


def test_engagement_has_not_dried_up(results):
    events = rows(results.metrics, basis="engagement", metric="events").pivot_table(
        "value", "round", "arm"
    )
    assert (events.loc[20] > 0.6 * events.loc[1]).all()


def test_rerankers_move_the_metric_that_they_aim_at(results):
    assert row(results.summary, arm="als+cp", metric="upd")["vs_baseline"] < -0.01
    for arm in ("als+xq", "als+fair"):
        assert row(results.summary, arm=arm, metric="aplt")["vs_baseline"] > 0


def test_als_beats_the_trivial_models_and_the_oracle_beats_als(results):
    utility = rows(results.summary, metric="utility").set_index("arm")["value"]
    assert utility["oracle"] > utility["als"] > max(utility["popular"], utility["random"])


def test_warm_starts_give_the_bias_of_a_cold_refit(real_data):
    data, models = (
        recloop.load(real_data / "ml-100k"),
        {"cold": {"type": "als", "warm_start": False}},
    )
    results = quick(
        data,
        ["als+cp", "cold+cp"],
        rounds=20,
        seeds=3,
        models=models,
        audience={"adoption": 1},
        dynamics="fixed",
    )
    for metric, tolerance in (("gini", 0.01), ("tail_share", 0.01)):
        curves = rows(results.metrics, basis="exposure", metric=metric).pivot_table(
            "value", "round", "arm"
        )
        assert (curves["als+cp"] - curves["cold+cp"]).abs().max() < tolerance
