import numpy as np
import pytest
from implicit.cpu.als import AlternatingLeastSquares

from recloop.agents.models.als import ALS
from recloop.agents.models.bpr import BPR
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.random_stream import RandomStream


def scores(builder, data, **options):
    model = builder(builder.Options(**options), RandomStream.of_seed(0))
    model.fit(Log(data))
    return model.score(*map(first_ids, data.shape))


def test_als_weighs_each_event_by_its_items_inverse_popularity(movies):
    model, log = ALS(ALS.Options(debias=0.5), RandomStream.of_seed(0)), Log(movies)
    model.fit(log)
    weights = movies.item_counts[movies.events.items] ** -0.5
    weighted = movies.events.matrix(movies.shape, (weights / weights.mean()).astype(np.float32))
    twin = AlternatingLeastSquares(32, regularization=20, alpha=4, iterations=1, num_threads=1)
    twin.user_factors, twin.item_factors = model.user_factors.copy(), model.item_factors.copy()
    model.fit(log)
    twin.fit(weighted, show_progress=False)
    np.testing.assert_allclose(model.item_factors, twin.item_factors, atol=2e-4)


@pytest.mark.parametrize("builder", [ALS, BPR])
def test_debiasing_lists_less_popular_items(movies, builder):
    def popularity(debias):
        return movies.item_counts[
            np.argsort(-scores(builder, movies, debias=debias))[:, :10]
        ].mean()

    assert popularity(0.8) < 0.9 * popularity(0)
