"""The vote of the nearest rows."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from recloop.agents.component import require
from recloop.agents.features.examples import Examples
from recloop.agents.models.classifier import FeatureModel, FeatureOptions
from recloop.agents.models.neighbours import Search, build_search
from recloop.arrays import Array, Singles
from recloop.data.dataset import Dataset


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
