"""Each compiled re-ranker against a twin that tries every remaining candidate at every step."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from recloop import InputError
from recloop.agents.registry import find
from recloop.arrays import NONE, first_ids
from recloop.core.log import Log
from recloop.metrics import gini
from recloop.random_stream import RandomStream
from recloop.ranking.lists import Candidates
from samples import quick, random_log

K = 8


def rerank(name, data, candidates, **options):
    builder = find("rerankers", name)
    reranker = builder(builder.Options(**options), RandomStream.of_seed(0))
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


def assert_greedy(lists, users, gain):
    for found, (items, *case) in zip(lists.items, users, strict=True):
        chosen = []
        for _ in range(min(K, len(items))):
            left = [place for place in range(len(items)) if place not in chosen]
            chosen.append(left[np.argmax([gain(chosen, place, *case) for place in left])])
        assert found.tolist() == [*items[chosen], *[NONE] * (K - len(chosen))]


def calibrated(weight):
    def gain(chosen, place, scores, bands, profile):
        listed = [*chosen, place]
        divergence = jensenshannon(profile, np.bincount(bands[listed], minlength=3), base=2) ** 2
        return (1 - weight) * scores[listed].sum() - weight * divergence

    return gain


@pytest.mark.parametrize("weight", [0.5, 0.9, 0.99])
def test_cp(movies, candidates, weight):
    lists = rerank("cp", movies, candidates, weight=weight)
    assert_greedy(lists, cases(movies, candidates), calibrated(weight))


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
        rerank(name, movies, candidates, weight=weight, **options), cases(movies, candidates), gain
    )


@pytest.mark.parametrize(("protected", "lowest"), [("mid+tail", 1), ("tail", 2)])
@pytest.mark.parametrize("p", [0.5, 0.9])
def test_fair(movies, candidates, protected, lowest, p):
    def gain(chosen, place, scores, bands, profile):
        due = (bands[chosen] >= lowest).sum() < stats.binom.ppf(0.1, len(chosen) + 1, p)
        return scores[place] + 2 * (due and bands[place] >= lowest)

    lists = rerank("fair", movies, candidates, protected=protected, p=p, adjusted=False)
    assert_greedy(lists, cases(movies, candidates), gain)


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


@pytest.mark.parametrize("exponent", [0, 0.25, 2])
@pytest.mark.parametrize("level", ["item", "creator"])
def test_discount(movies, candidates, exponent, level):
    lists = rerank("discount", movies, candidates, exponent=exponent, level=level)
    counts, made_by = movies.item_counts, movies.creator_of
    if level == "creator":
        theirs = np.array([counts[made_by == creator].sum() for creator in made_by])
        counts = np.where(made_by == NONE, counts, theirs)
    for found, (items, scores, *_) in zip(lists.items, cases(movies, candidates), strict=True):
        order = np.argsort(-scores / (counts[items] + 1) ** exponent, kind="stable")
        assert found[found != NONE].tolist() == items[order[:K]].tolist()


def test_the_discount_can_rise_from_round_to_round(movies, candidates):
    builder = find("rerankers", "discount")
    rising = builder(builder.Options(exponent=1, rise_over=2), RandomStream.of_seed(0))
    rising.fit(Log(movies))
    for round, exponent in enumerate((0.5, 1, 1), 1):
        steady = rerank("discount", movies, candidates, exponent=exponent)
        assert (rising.rerank(replace(candidates, round=round), K).items == steady.items).all()


@pytest.mark.parametrize("stakes", [False, True])
@pytest.mark.parametrize("passes", [1, 3])
def test_hybrid(movies, candidates, stakes, passes):
    options = {"weight": 0.8, "price": 0.3, "stakes": stakes}
    earlier = [rerank("hybrid", movies, candidates, passes=n, **options) for n in range(1, passes)]
    seen = [candidates.items[:, :K], *(lists.items for lists in earlier)]
    slots = [np.bincount(items[items != NONE], minlength=len(movies.items)) for items in seen]
    prices = 0.3 * np.mean(np.log1p(slots), axis=0)
    raw = [
        s[i != NONE].astype(float) for i, s in zip(candidates.items, candidates.scores, strict=True)
    ]
    floor = min(scores.min() for scores in raw[2:])
    ranges = [np.ptp((scores - floor) ** 2) for scores in raw[2:]]
    factors = [1, 1, *np.clip(ranges / np.median(ranges), 0.25, 4)] if stakes else [1] * len(raw)
    priced = [
        (items, factor * scores - prices[items], *rest)
        for factor, (items, scores, *rest) in zip(factors, cases(movies, candidates), strict=True)
    ]
    lists = rerank("hybrid", movies, candidates, passes=passes, **options)
    assert_greedy(lists, priced, calibrated(0.8))


def test_hybrid_is_cp_with_no_price_and_the_model_with_no_weight_either(movies, candidates):
    free = rerank("hybrid", movies, candidates, price=0, weight=0.9, stakes=False)
    assert (free.items == rerank("cp", movies, candidates).items).all()
    plain = rerank("hybrid", movies, candidates, price=0, weight=0)
    assert (plain.items == candidates.items[:, :K]).all()


@pytest.mark.parametrize("name", ["cp", "xq", "xquad", "fair", "discount", "hybrid"])
def test_balancing_creators_is_balancing_items_where_each_made_one(movies, candidates, name):
    alone = replace(movies, creators=movies.items, creator_of=first_ids(len(movies.items)))
    by_item, by_creator = (rerank(name, alone, candidates, level=v) for v in ("item", "creator"))
    assert (by_item.items == by_creator.items).all()
    assert (rerank(name, movies, candidates, level="creator").items != by_item.items).any()


def test_a_price_on_creators_spreads_exposure_among_creators(movies, candidates):
    def creator_gini(level):
        lists = rerank("hybrid", movies, candidates, price=0.5, level=level)
        creators = movies.creator_of[lists.slots().items]
        return gini(np.bincount(creators[creators != NONE], minlength=len(movies.creators)))

    assert creator_gini("creator") < creator_gini("item") - 0.02


def test_balancing_creators_needs_creators():
    with pytest.raises(InputError, match="names no creators"):
        quick(random_log(0), ["als+fair"], set={"rerankers.fair.level": "creator"})


@pytest.mark.parametrize("name", ["discount", "hybrid"])
def test_a_round_with_no_visitors_gives_no_lists(movies, candidates, name):
    nobody = Candidates(candidates.users[:0], candidates.items[:0], candidates.scores[:0])
    assert rerank(name, movies, nobody).items.shape == (0, K)
