from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import recloop
from recloop.agents.registry import find
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.pruning import exact_candidates
from recloop.ranking.retrieval import RETRIEVED, best_candidates
from recloop.ranking.top_k import top_candidates
from samples import quick

LUCK = RandomStream.of_seed(0)


@pytest.fixture(scope="module")
def wide():
    return recloop.load(set={"world.users": 1500, "world.items": 6500, "world.events": 60_000})


def question(name, data):
    builder = find("models", name)
    model = builder(builder.Options(), LUCK)
    model.fit(Log(replace(data, events=data.events[data.events.users > 5])))
    live = first_ids(len(data.items))[10:]
    return model, first_ids(len(data.users)), Eligibility(data.matrix(), live), 10, LUCK


def gini(best, data):
    return recloop.metrics.gini(np.bincount(best.items.ravel(), minlength=len(data.items)))


@pytest.mark.parametrize("name", ["als", "bpr", "popular", "svdpp"])
def test_pruning_changes_no_list(wide, name):
    model, *asked = question(name, wide)
    pruned, scored = exact_candidates(model, *asked)
    assert (pruned.items == top_candidates(model.score, *asked).items).all()
    assert name in ("bpr", "svdpp") or scored < np.prod(wide.shape) / 2


@pytest.mark.parametrize("name", ["als", "sklearn"])
def test_retrieval_keeps_the_gini_of_exact_scoring(wide, name):
    model, *asked = question(name, wide)
    model = SimpleNamespace(
        score=model.score, bounded=False, shortlisting=False
    )  # pruning is cheaper
    exact, (best, retrieved) = (
        top_candidates(model.score, *asked),
        best_candidates(model, *asked, 0),
    )
    assert retrieved > 1400
    assert asked[1].allows(np.repeat(best.users, 10), best.items.ravel()).all()
    assert (best.items[:, :, None] == exact.items[:, None]).any(axis=2).mean() > 0.98
    assert gini(best, wide) == pytest.approx(gini(exact, wide), abs=0.01)


@pytest.mark.parametrize("name", ["random", "personal-average"])
def test_a_model_that_no_pool_can_serve_is_scored_exactly(wide, name):
    model, *asked = question(name, wide)
    best, retrieved = best_candidates(model, *asked, 0)
    assert retrieved == 0
    assert (best.items == top_candidates(model.score, *asked).items).all()


def test_a_run_says_when_it_used_retrieval():
    # Enough users for cohorts that are much alike; with few, exact scoring is rightly chosen.
    wide = recloop.load(set={"world.users": 6000, "world.items": 4000, "world.events": 300_000})
    for size, said in ((0, True), (1e9, False)):
        results = quick(
            wide,
            ["xgboost"],
            seeds=1,
            rounds=1,
            dynamics="fixed",
            set={"models.xgboost.retrieve_above": size},
        )
        assert (RETRIEVED in " ".join(str(results).split())) == said
