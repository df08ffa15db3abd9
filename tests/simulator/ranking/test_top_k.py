import numpy as np
import pytest
from scipy import sparse

from recloop.agents.models.friends import FriendsOfFriends
from recloop.agents.models.personal_average import PersonalAverage
from recloop.agents.models.random import Random
from recloop.arrays import NONE, first_ids
from recloop.core.log import Log
from recloop.core.people import follow_log
from recloop.errors import InputError
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility, starting_eligibility
from recloop.ranking.retrieval import from_shortlists
from recloop.ranking.top_k import top_candidates


def everything(users, items):
    return Eligibility.apart_from(sparse.csr_matrix((users, items), dtype=np.float32))


@pytest.mark.parametrize("seed", range(40))
def test_candidates_match_a_full_sort(seed):
    rng, luck = np.random.default_rng(seed), RandomStream.of_seed(seed)
    n_items, count = rng.choice([1, 7, 90, 700, 3000]), rng.choice([1, 10, 100])
    scores = rng.normal(size=(50, n_items)).round(rng.choice([0, 1, 7])).astype(np.float32)
    scores[rng.random(scores.shape) < 0.05] = -np.inf
    barred = rng.random(scores.shape) < rng.random((50, 1)) ** 0.5
    live = first_ids(n_items)[rng.random(n_items) < 0.9]
    eligibility = Eligibility(sparse.csr_matrix(barred), live)
    users = first_ids(50)[::2].copy()

    found = top_candidates(lambda u, i: scores[np.ix_(u, i)], users, eligibility, count, luck)

    for place, user in enumerate(users):
        ties = luck.uniform(user, np.arange(n_items))
        allowed = [item for item in live if not barred[user, item] and scores[user, item] > -np.inf]
        best = sorted(allowed, key=lambda item: (-scores[user, item], -ties[item]))[:count]
        assert found.items[place].tolist() == best + [NONE] * (count - len(best))
        assert found.scores[place, : len(best)].tolist() == scores[user, best].tolist()


def test_ties_favour_no_id():
    found = top_candidates(
        lambda u, i: np.zeros((len(u), len(i))),
        first_ids(2000),
        everything(2000, 50),
        5,
        RandomStream.of_seed(0),
    )
    assert np.ptp(np.bincount(found.items.ravel())) < 90


@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf])
def test_a_score_that_is_no_number_is_refused(value):
    scores = np.array([[1, value, 3]])
    with pytest.raises(InputError, match="NaN or infinity"):
        top_candidates(
            lambda u, i: scores, first_ids(1), everything(1, 3), 2, RandomStream.of_seed(0)
        )


@pytest.mark.parametrize("people", [False, True])
def test_a_shortlist_of_friends_gives_the_lists_of_scoring_everything(social, movies, people):
    data = follow_log(social) if people else movies
    model = FriendsOfFriends(FriendsOfFriends.Options(), RandomStream.of_seed(0))
    model.fit(Log(data))
    asked = first_ids(len(data.users)), starting_eligibility(data), 30, RandomStream.of_seed(1)
    np.testing.assert_allclose(
        from_shortlists(model, *asked).scores, top_candidates(model.score, *asked).scores, rtol=1e-5
    )


@pytest.mark.parametrize("builder", [Random, PersonalAverage])
def test_random_shortlists_are_eligible_and_even(movies, builder):
    model, eligibility = (
        builder(builder.Options(), RandomStream.of_seed(0)),
        starting_eligibility(movies),
    )
    users, counts = first_ids(len(movies.users)), 0
    for seed in range(30):
        model.luck = RandomStream.of_seed(seed)
        model.fit(Log(movies))
        items = from_shortlists(
            model, users, eligibility, 10, RandomStream.of_seed(seed)
        ).items.ravel()
        assert eligibility.allows(np.repeat(users, 10), items).all()
        counts += np.bincount(items, minlength=len(movies.items))
    table = eligibility.table(users)
    expected = 300 * (table / table.sum(axis=1, keepdims=True)).sum(axis=0)
    assert ((counts - expected) ** 2 / expected).mean() < 1.25
