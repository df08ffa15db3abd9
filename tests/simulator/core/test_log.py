import numpy as np
import pytest

import recloop
from recloop.core.log import Log
from samples import add_round, random_log


@pytest.mark.parametrize("weighted", [False, True])
def test_matrices_keep_up_with_the_events(weighted):
    data = recloop.load(random_log(0))
    log = Log(data)
    for size in (5, 0, 40):
        add_round(log, data.events[:size])
        events, dense = log.events, np.zeros(data.shape)
        np.add.at(dense, (events.users, events.items), events.ratings if weighted else 1)
        assert (log.matrix(weighted=weighted).toarray() == dense).all()
        assert (log.matrix(weighted=weighted, by_item=True).toarray() == dense.T).all()
    assert data.matrix().sum() == len(data.events)


def test_ratings_of_zero_or_below_keep_a_positive_weight():
    data = recloop.load(random_log(0).eval("rating = rating - 3"))
    assert data.weights(data.events).min() == 1
    assert data.matrix(weighted=True).nnz == data.matrix().nnz
