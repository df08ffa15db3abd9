import numpy as np
from scipy import sparse

from recloop.arrays import first_ids
from recloop.events import Events
from recloop.ranking.eligibility import Eligibility


def example():
    rng = np.random.default_rng(0)
    barred = rng.random((20, 30)) < np.linspace(0, 1, 20)[:, None]
    live = first_ids(30)[rng.random(30) < 0.8]
    return Eligibility(sparse.csr_matrix(barred), live), ~barred & np.isin(np.arange(30), live)


def test_a_pair_is_allowed_if_the_item_is_live_and_not_barred():
    eligibility, allowed = example()
    users, items = np.indices(allowed.shape, np.int32).reshape(2, -1)
    assert (eligibility.allows(users, items) == allowed.ravel()).all()
    later = eligibility.without(Events(users, items)[::3])
    assert (later.allows(users, items) == allowed.ravel() & (np.arange(600) % 3 > 0)).all()


def test_events_are_spread_over_what_each_user_is_eligible_for():
    eligibility, allowed = example()
    rng = np.random.default_rng(1)
    weights, events = rng.random(30), rng.integers(0, 5, (20, 2)) * 1.0
    rates, _ = eligibility.expected_counts(first_ids(20), events, weights)
    shares = allowed * weights / np.maximum(allowed @ weights, 1e-300)[:, None]
    np.testing.assert_allclose(rates, shares.T @ events, atol=1e-12)
