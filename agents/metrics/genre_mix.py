"""How users' mixes of genres move (Mansoury et al. 2020)."""

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.special import rel_entr

from recloop.agents.base import Metric
from recloop.arrays import Floats
from recloop.core.contracts import Round
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.metrics.segments import MOST_GROUPS
from recloop.options import Options as NoOptions


class GenreMix(Metric):
    """Keeps each user's events by genre. An item of several genres is shared among them."""

    class Options(NoOptions):
        genres: str = Field("item.genres", description="The attribute that holds the genres")

    options: Options

    def check(self, data: Dataset) -> None:
        key = self.options.genres
        if key.startswith("user.") or not 0 < len(data.groups(key)) <= MOST_GROUPS:
            raise InputError(
                f"genres = {key}: should describe items, with 1 to {MOST_GROUPS} values"
            )

    def attributes(self, data: Dataset) -> set[str]:
        return {self.options.genres.partition(".")[2]}

    def fit(self, log: Log) -> None:
        key = self.options.genres
        marks = np.column_stack(
            [log.data.marks(key, items) for items in log.data.groups(key).values()]
        )
        self._genres = sparse.csr_matrix(marks / marks.sum(axis=1, keepdims=True).clip(1))
        self._shape = log.data.shape
        self.start = (log.matrix() @ self._genres).toarray()
        self._now = self.start.copy()

    def after(self, done: Round) -> Floats:
        self._now += (done.feedback.engaged.matrix(self._shape) @ self._genres).toarray()
        return self._now


class TasteShift(GenreMix):
    """The KL divergence of a user's starting mix of genres from their mix now."""

    def per_user(self, done: Round) -> Floats:
        return _divergence(self.start, self.after(done))


class TasteGap(GenreMix):
    """The KL divergence of a user's mix of genres from everyone's. It falls as users grow alike."""

    def per_user(self, done: Round) -> Floats:
        now = self.after(done)
        return _divergence(now, now.sum(axis=0, keepdims=True))


def _divergence(firsts: Floats, seconds: Floats) -> Floats:
    """In nats, row by row. NaN for a user with no genres."""
    with np.errstate(invalid="ignore"):
        shares = [rows / rows.sum(axis=1, keepdims=True) for rows in (firsts, seconds)]
    return rel_entr(*shares).sum(axis=1)
