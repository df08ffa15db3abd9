"""Each compiled re-ranker against a twin that tries every remaining candidate at every step."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from recloop import InputError
from recloop.agents.registry import find
from recloop.arrays import NONE, first_ids
from recloop.lists import Candidates
from recloop.log import Log
from recloop.luck import Luck

K = 8


def rerank(name, data, candidates, **options):
    builder = find("rerankers", name)
    reranker = builder(builder.Options(**options), Luck.of_seed(0))
    reranker.fit(Log(data))
    return reranker.rerank(candidates, K)


@pytest.fixture(scope="module")
def candidates(movies):
    rng = np.random.default_rng(0)
    shares = movies.item_counts / movies.item_counts.sum()
    items = np.array(
        [rng.choice(len(shares), 20, replace=False, p=shares) for _ in range(30)], np.int32
    )
    items[np.arange(20) >= np.array([0, 1, 5, 12] + [20] * 26)[:, None]] = NONE
    return Candidates(first_ids(30), items, -np.sort(rng.normal(size=(30, 20))).astype(np.float32))


def cases(data, candidates):
    """For each user: their items, scaled scores, bands and profile."""
    bands = Log(data).bands()
    for user, items, scores in zip(
        candidates.users, candidates.items, candidates.scores, strict=True
    ):
        items, scores = items[items != NONE], scores[items != NONE].astype(float)
        scaled = (scores - scores.min()) / np.ptp(scores) if len(scores) > 1 else 0 * scores
        own = data.events[data.events.users == user]
        profile = np.bincount(bands[own.items], own.ratings, 3)
        yield items, scaled, bands[items], profile / profile.sum()


def assert_greedy(lists, data, candidates, gain):
    for found, (items, *case) in zip(lists.items, cases(data, candidates), strict=True):
        chosen = []
        for _ in range(min(K, len(items))):
            left = [place for place in range(len(items)) if place not in chosen]
            chosen.append(left[np.argmax([gain(chosen, place, *case) for place in left])])
        assert found.tolist() == [*items[chosen], *[NONE] * (K - len(chosen))]


@pytest.mark.parametrize("weight", [0.5, 0.9, 0.99])
def test_cp(movies, candidates, weight):
    def gain(chosen, place, scores, bands, profile):
        listed = [*chosen, place]
        divergence = jensenshannon(profile, np.bincount(bands[listed], minlength=3), base=2) ** 2
        return (1 - weight) * scores[listed].sum() - weight * divergence

    assert_greedy(rerank("cp", movies, candidates, weight=weight), movies, candidates, gain)


@pytest.mark.parametrize("weight", [0.3, 0.8, 1])
@pytest.mark.parametrize("form", ["smooth", "binary", "xq"])
def test_xquad_and_xq(movies, candidates, weight, form):
    def gain(chosen, place, scores, bands, profile):
        head = bands[place] == 0
        share = np.mean((bands[chosen] == 0) == head) if chosen else 0
        need = {"smooth": 1 - share, "binary": share == 0, "xq": not head}[form]
        return (1 - weight) * scores[place] + weight * (
            profile[0] if head else 1 - profile[0]
        ) * need

    name, options = ("xq", {}) if form == "xq" else ("xquad", {"variant": form})
    assert_greedy(
        rerank(name, movies, candidates, weight=weight, **options), movies, candidates, gain
    )


@pytest.mark.parametrize(("protected", "lowest"), [("mid+tail", 1), ("tail", 2)])
@pytest.mark.parametrize("p", [0.5, 0.9])
def test_fair(movies, candidates, protected, lowest, p):
    def gain(chosen, place, scores, bands, profile):
        due = (bands[chosen] >= lowest).sum() < stats.binom.ppf(0.1, len(chosen) + 1, p)
        return scores[place] + 2 * (due and bands[place] >= lowest)

    lists = rerank("fair", movies, candidates, protected=protected, p=p, adjusted=False)
    assert_greedy(lists, movies, candidates, gain)


@pytest.mark.parametrize("name", ["cp", "xq", "xquad"])
def test_weight_zero_gives_the_models_own_list(movies, candidates, name):
    assert (rerank(name, movies, candidates, weight=0).items == candidates.items[:, :K]).all()


def test_fair_protects_an_attribute_and_reports_its_shortfall(movies, candidates):
    lists = rerank("fair", movies, candidates, protected="item.genres=Drama")
    drama = np.append(movies.items["genres"].str.contains("Drama"), False)
    assert drama[lists.items].sum() > drama[candidates.items[:, :K]].sum()
    assert sum(lists.remarks.values()) > 0
    assert any("all 0" in remark for remark in rerank("fair", movies, candidates, p=0.05).remarks)
    with pytest.raises(InputError, match='Did you mean "Drama"'):
        rerank("fair", movies, candidates, protected="item.genres=Drame")
