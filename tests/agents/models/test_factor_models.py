from dataclasses import replace

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares

from recloop.agents.models.als import ALS
from recloop.agents.models.bpr import BPR
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from samples import add_round


@pytest.mark.parametrize("factors", [5, 32])
def test_a_fit_and_a_warm_sweep_give_the_factors_of_implicit(movies, factors):
    model, log = (
        ALS(ALS.Options(factors=factors, weighted=True), RandomStream.of_seed(0)),
        Log(movies),
    )
    model.fit(log)
    twin = AlternatingLeastSquares(
        factors, regularization=20, alpha=4, iterations=10, random_state=model.luck.generator()
    )
    twin.fit(log.matrix(weighted=True), show_progress=False)
    # Over many sweeps, rounding rotates the factors, which leaves the scores as they are.
    np.testing.assert_allclose(
        *(fit.user_factors @ fit.item_factors.T for fit in (model, twin)), atol=0.01
    )
    twin.user_factors, twin.item_factors = model.user_factors.copy(), model.item_factors.copy()
    twin.iterations = 1
    new = movies.events[:500]
    add_round(log, replace(new, items=np.roll(new.items, 7)))
    model.fit(log)
    twin.fit(log.matrix(weighted=True), show_progress=False)
    np.testing.assert_allclose(model.user_factors, twin.user_factors, atol=2e-4)
    np.testing.assert_allclose(model.item_factors, twin.item_factors, atol=2e-4)


@pytest.mark.parametrize("builder", [ALS, BPR])
def test_a_user_with_no_history_gets_the_most_popular_items(movies, builder):
    log = Log(replace(movies, events=movies.events[movies.events.users != 3]))
    model = builder(builder.Options(), RandomStream.of_seed(0))
    model.fit(log)
    assert (model.score(first_ids(5), first_ids(len(movies.items)))[3] == log.item_counts).all()
