"""The vote of the nearest rows."""

from collections.abc import Callable
from importlib.util import find_spec
from itertools import product
from typing import Any, Literal

import numpy as np
from pydantic import Field

from recloop.agents.base import require
from recloop.agents.features.examples import Examples
from recloop.agents.models.classifier import FeatureModel, FeatureOptions
from recloop.arrays import Array, Counts, Singles
from recloop.compiled import compiled
from recloop.data.dataset import Dataset
from recloop.random_stream import RandomStream

Search = Callable[[Singles], Counts]
"""From queries to the places of their nearest points, nearest first."""

_TREE_COLUMNS = 10  # with more, a k-d tree visits most of its points
_ANNOY_POINTS = 200_000  # with fewer, brute force is as quick
_ANNOY_TREES = 10
_TILE = 512  # points whose products with a few queries stay in the CPU's cache
_RECALL = 0.9


class NearestNeighbours(FeatureModel):
    """The vote of the k training rows whose features are nearest."""

    class Options(FeatureOptions):
        k: int = Field(3, ge=1, le=100, description="How many neighbours vote")
        search: Literal["auto", "exact", "annoy"] = Field(
            "auto", description="auto takes Annoy where it is installed and faster"
        )

    libraries = ("annoy",)
    options: Options
    threshold = 0.5
    """Where a yes or a no is wanted, the majority decides."""

    def check(self, data: Dataset) -> None:
        if self.options.search == "annoy":
            require("annoy", 'search = "annoy"', ".[annoy]")

    def learn(self, examples: Examples, warm: bool) -> None:
        self._centre, self._scale = examples.standard_form()
        self._points = (examples.rows - self._centre) / self._scale
        self._known = {row.tobytes(): place for place, row in enumerate(examples.rows)}
        self._copies = np.minimum(np.round(examples.totals), self.options.k).astype(np.int64)
        self._search: Search | None = None
        # The copies of a row are equally near, so luck puts them in order.
        self._ballots = np.zeros((len(examples.rows), self.options.k + 1), np.int64)
        names = (examples.fingerprints >> np.uint64(2)).astype(np.int64)
        for turn in range(self.options.k):
            so_far = self._ballots[:, turn]
            chance = (examples.positives - so_far) / np.maximum(examples.totals - turn, 1)
            self._ballots[:, turn + 1] = so_far + (self.luck.uniform(names, turn) < chance)

    def chances(self, rows: Singles) -> Array:
        """The votes, with the base rate as one more, so that no chance is 0 or 1."""
        k = self.options.k
        same = np.array([self._known.get(row.tobytes(), -1) for row in rows])
        nearest = np.repeat(same[:, None], min(k, len(self._points)), axis=1)
        # A row that occurred k times needs no search.
        unsettled = (same < 0) | (self._copies[same] < k)
        if unsettled.any():
            self._search = self._search or build_search(
                self._points, nearest.shape[1], self.options.search, self.luck.of("search")
            )
            nearest[unsettled] = self._search((rows[unsettled] - self._centre) / self._scale)
        voters = np.minimum(np.cumsum(self._copies[nearest], axis=1), k)
        votes = self._ballots[nearest, np.diff(voters, axis=1, prepend=0)].sum(axis=1)
        return (votes + self.examples.base_rate) / (voters[:, -1] + 1)

    def __getstate__(self) -> dict[str, Any]:
        """Annoy's index cannot be copied. It is built again when it is needed."""
        return vars(self) | {"_search": None}


def build_search(points: Singles, k: int, method: str, luck: RandomStream) -> Search:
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
    # A point's product with the query, less half its squared length, falls as distance grows.
    table = np.vstack([points.T, -(points**2).sum(axis=1) / 2])

    def search(queries: Singles) -> Counts:
        queries = np.column_stack([queries, np.ones(len(queries), np.float32)])
        places = np.zeros((len(queries), k), np.int64)
        best = np.full(places.shape, -np.inf, np.float32)
        for first, start in product(
            range(0, len(points), _TILE), range(0, len(queries), _TILE // 4)
        ):
            rows = slice(start, start + _TILE // 4)
            _keep_nearest(
                queries[rows] @ table[:, first : first + _TILE], first, best[rows], places[rows]
            )
        return places

    return search


@compiled
def _keep_nearest(nearness: Singles, first: int, best: Singles, places: Counts) -> None:
    """Merge the points from `first` on into each row's best. The earlier of equals stays."""
    last = best.shape[1] - 1
    for row in range(len(nearness)):
        bar, nearer = best[row, last], 0
        for point in range(nearness.shape[1]):
            nearer += nearness[row, point] > bar
        for point in range(nearness.shape[1] if nearer else 0):
            value, rank = nearness[row, point], last
            if value > best[row, last]:
                while rank and value > best[row, rank - 1]:
                    best[row, rank], places[row, rank] = best[row, rank - 1], places[row, rank - 1]
                    rank -= 1
                best[row, rank], places[row, rank] = value, first + point


def _annoy(points: Singles, k: int, luck: RandomStream) -> Search:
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
