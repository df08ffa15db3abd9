from itertools import product

import numpy as np
import pytest

from recloop.agents.rerankers.fair import minimum_table, rejection_chance


@pytest.mark.parametrize(
    ("k", "p", "adjusted", "table", "failure"),
    [
        (10, 0.5, False, "0001112233", 0.128906),
        (10, 0.5, True, "0000111223", 0.075195),
        (10, 0.7, False, "0112233455", 0.183818),
        (10, 0.7, True, "0011223445", 0.088916),
        (10, 0.9, False, "0123445678", 0.113238),
        (10, 0.9, True, "0123345678", 0.096019),
        (20, 0.25, False, "00000000111111222223", 0.146887),
        (20, 0.25, True, "00000000011111122222", 0.089722),
    ],
)
def test_tables_match_the_reference_values(k, p, adjusted, table, failure):
    found = minimum_table(k, p, 0.1, adjusted)
    assert "".join(map(str, found)) == table
    assert rejection_chance(found, p) == pytest.approx(failure, abs=1e-6)


def test_the_rejection_chance_matches_enumerating_every_ranking():
    table, rankings = minimum_table(9, 0.6, 0.2, False), np.array(list(product([0, 1], repeat=9)))
    chances = np.where(rankings, 0.6, 0.4).prod(axis=1)
    rejected = (rankings.cumsum(axis=1) < table).any(axis=1)
    assert rejection_chance(table, 0.6) == pytest.approx(chances[rejected].sum())
