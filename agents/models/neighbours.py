"""Three ways to find the nearest points: a k-d tree, brute force and Annoy."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from recloop.arrays import Array, Counts, Singles
from recloop.compiled import compiled
from recloop.luck import Luck

Search = Callable[[Singles], Counts]
"""From queries to the places of their nearest points, nearest first."""

_TREE_COLUMNS = 10  # with more, a k-d tree visits most of its points
_ANNOY_POINTS = 200_000  # with fewer, brute force is as quick
_ANNOY_TREES = 10
_RECALL = 0.9


def build_search(points: Singles, k: int, method: str, luck: Luck) -> Search:
    """`method` is "exact", "annoy", or "auto" for whichever is faster and at hand."""
    from scipy.spatial import KDTree

    narrow = points.shape[1] <= _TREE_COLUMNS
    annoy_wins = not narrow and len(points) > _ANNOY_POINTS and find_spec("annoy")
    if method == "annoy" or (method == "auto" and annoy_wins):
        return _annoy(points, k, luck)
    if not narrow:
        return _brute_force(points, k)
    tree = KDTree(points, balanced_tree=False)
    return lambda queries: tree.query(queries, range(1, k + 1))[1]


def _brute_force(points: Singles, k: int) -> Search:
    table, halves = np.ascontiguousarray(points.T), (points**2).sum(axis=1) / 2

    def search(queries: Singles) -> Counts:
        blocks = np.split(queries, range(64, len(queries), 64))
        return np.vstack([_nearest(block @ table, halves, k) for block in blocks])

    return search


@compiled
def _nearest(products: Singles, halves: Singles, k: int) -> Counts:
    """Half a point's squared length, less its product with the query, sorts as distance does."""
    places = np.zeros((len(products), k), np.int64)
    for row in range(len(products)):
        best = np.full(k, np.inf, np.float32)
        for point in range(len(halves)):
            distance, rank = halves[point] - products[row, point], k - 1
            if distance < best[rank]:
                while rank and distance < best[rank - 1]:
                    best[rank], places[row, rank] = best[rank - 1], places[row, rank - 1]
                    rank -= 1
                best[rank], places[row, rank] = distance, point
    return places


def _annoy(points: Singles, k: int, luck: Luck) -> Search:
    """Annoy's default effort can miss most neighbours, so it is doubled until it finds them."""
    from annoy import AnnoyIndex

    index = AnnoyIndex(points.shape[1], "euclidean")
    index.set_seed(int(luck.key) % 2**31)
    for place, point in enumerate(points):
        index.add_item(place, point.tolist())
    index.build(_ANNOY_TREES, n_jobs=1)
    exact, effort = _brute_force(points, k), k * _ANNOY_TREES

    def search(queries: Singles) -> Counts:
        found = [index.get_nns_by_vector(query.tolist(), k, effort) for query in queries]
        return np.array(
            [near if len(near) == k else exact(queries[[row]])[0] for row, near in enumerate(found)]
        )

    def distances(places: Counts) -> Array:
        return np.linalg.norm(points[places] - trials[:, None], axis=2)

    # Each trial takes its columns from two points, so that it is seldom a point itself.
    generator = luck.generator()
    first, second = points[generator.integers(len(points), size=(2, 100))]
    trials: Singles = np.where(generator.random(first.shape) < 0.5, first, second)
    furthest = distances(exact(trials))[:, -1:] + 1e-4
    while (distances(search(trials)) <= furthest).mean() < _RECALL:
        effort *= 2
        if effort > _ANNOY_TREES * len(points):
            return exact
    return search
