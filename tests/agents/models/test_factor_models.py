from dataclasses import replace

import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares

from recloop.agents.models.als import ALS
from recloop.agents.models.bpr import BPR
from recloop.arrays import first_ids
from recloop.log import Log
from recloop.luck import Luck


@pytest.mark.parametrize("factors", [5, 32])
def test_a_warm_sweep_takes_the_same_step_as_implicit(movies, factors):
    model, log = ALS(ALS.Options(factors=factors, weighted=True), Luck.of_seed(0)), Log(movies)
    model.fit(log)
    twin = AlternatingLeastSquares(factors, regularization=20, alpha=4, iterations=1, num_threads=1)
    twin.user_factors, twin.item_factors = model.user_factors.copy(), model.item_factors.copy()
    new = movies.events[:500]
    log.append(replace(new, items=np.roll(new.items, 7)), new[:0])
    model.fit(log)
    twin.fit(log.matrix(weighted=True), show_progress=False)
    np.testing.assert_allclose(model.user_factors, twin.user_factors, atol=2e-4)
    np.testing.assert_allclose(model.item_factors, twin.item_factors, atol=2e-4)


@pytest.mark.parametrize("builder", [ALS, BPR])
def test_a_user_with_no_history_gets_the_most_popular_items(movies, builder):
    log = Log(replace(movies, events=movies.events[movies.events.users != 3]))
    model = builder(builder.Options(), Luck.of_seed(0))
    model.fit(log)
    assert (model.score(first_ids(5), first_ids(len(movies.items)))[3] == log.item_counts).all()
