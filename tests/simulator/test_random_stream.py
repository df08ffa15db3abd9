import numpy as np
from scipy import stats

from recloop.arrays import first_ids
from recloop.random_stream import RandomStream


def test_a_draw_depends_on_its_pair_and_not_on_its_company():
    luck = RandomStream.of_seed(3)
    table = luck.uniform(np.arange(5)[:, None], np.arange(7))
    assert luck.uniform([4, 1], [6, 0]).tolist() == [table[4, 6], table[1, 0]]
    np.testing.assert_allclose(luck.table(first_ids(5), first_ids(7)), table, atol=1e-7)


def test_draws_are_uniform_and_streams_are_independent():
    streams = [
        RandomStream.of_seed(0),
        RandomStream.of_seed(1),
        RandomStream.of_seed(0).at(0),
        RandomStream.of_seed(0).of("look"),
    ]
    tables = [luck.uniform(np.arange(200)[:, None], np.arange(200)) for luck in streams]
    draws = [table.ravel() for table in (*tables, tables[0].T, np.roll(tables[0], 1))]
    assert min(stats.kstest(sample, "uniform").pvalue for sample in draws) > 0.001
    assert np.abs(np.corrcoef(draws) - np.eye(len(draws))).max() < 0.02
