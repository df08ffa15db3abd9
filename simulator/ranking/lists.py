"""Ranked lists of items, one for each user."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from recloop.arrays import NONE, Array, Floats, Ids, Mask, Singles
from recloop.compiled import compiled
from recloop.events import Events


@dataclass(frozen=True)
class Lists:
    """Row r is the list of `users[r]`, best first. A short list is padded with `NONE`."""

    users: Ids
    items: Ids
    remarks: Mapping[str, int] = field(default_factory=dict)
    """What the user should be told: the end of a sentence "x% of lists ...", and how many did."""
    organic: bool = False
    """Whether these are the users' own pages, which no recommender made."""

    @classmethod
    def join(cls, parts: Sequence["Lists"]) -> "Lists":
        if len(parts) == 1:
            return parts[0]
        remarks: Counter[str] = Counter()
        for part in parts:
            remarks.update(part.remarks)
        users, items = zip(*((part.users, part.items) for part in parts), strict=True)
        return cls(np.concatenate(users), np.concatenate(items), remarks, parts[0].organic)

    @property
    def filled(self) -> Mask:
        filled: Mask = self.items != NONE
        return filled

    def slots(self, where: Mask | None = None) -> Events:
        """The filled slots as pairs; with `where`, only the ones that it marks."""
        chosen = self.filled if where is None else self.filled & where
        return Events(np.repeat(self.users, chosen.sum(axis=1)), self.items[chosen])


@dataclass(frozen=True)
class Candidates:
    """A model's best eligible items for each user, best first, with their scores."""

    users: Ids
    items: Ids
    scores: Singles
    round: int | None = None
    """The round that they are for. None outside the loop."""

    @classmethod
    def none(cls, users: Ids, count: int) -> "Candidates":
        """Rows of padding, to be filled."""
        shape = len(users), count
        return cls(users, np.full(shape, NONE, np.int32), np.zeros(shape, np.float32))

    def first(self, count: int) -> "Candidates":
        cut = np.ascontiguousarray
        return replace(self, items=cut(self.items[:, :count]), scores=cut(self.scores[:, :count]))

    def without(self, lists: Lists, rows: Array) -> "Candidates":
        """These rows, less the items on their lists."""
        items, scores = _without(self.items, self.scores, lists.items, rows)
        return replace(self, users=self.users[rows], items=items, scores=scores)

    def led_by(self, lists: Lists) -> "Candidates":
        """With each user's list moved to the front. Each place keeps its score."""
        rows = np.arange(len(self.users))
        keys = np.tile(np.arange(self.items.shape[1]), (len(rows), 1))
        for rank, listed in enumerate(lists.items.T, -lists.items.shape[1]):
            places = (self.items == listed[:, None]).argmax(axis=1)
            keys[rows[listed != NONE], places[listed != NONE]] = rank
        return replace(self, items=np.take_along_axis(self.items, keys.argsort(axis=1), axis=1))

    def scaled_scores(self) -> Floats:
        """Each user's scores stretched to 0..1. Equal scores, and padding, become 0."""
        return _scale(self.items, self.scores)

    def pick(self, places: Ids, remarks: Mapping[str, int] | None = None) -> Lists:
        """The lists made of the candidates at these places; `NONE` leaves a slot empty."""
        items = np.take_along_axis(self.items, places, axis=1)
        items[places == NONE] = NONE
        return Lists(self.users, items, remarks or {})


@dataclass(frozen=True)
class Rescaling:
    """Keeps the order, in single precision, of scores such as Unix times or tiny likelihoods."""

    offset: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, scores: Array) -> "Rescaling":
        finite = scores[np.isfinite(scores)].astype(np.float64)
        if len(finite) == 0:
            return cls()
        low, middle, high = np.quantile(finite, [0.25, 0.5, 0.75])
        offset = float(middle) if abs(middle) > 10 * (high - low) else 0.0
        largest = float(np.abs(finite - offset).max())
        return cls(offset, largest if 0 < largest < 1e-20 else 1.0)

    def __call__(self, scores: Array) -> Singles:
        return np.array(np.subtract(scores, self.offset, dtype=np.float64) / self.unit, np.float32)


@compiled
def _without(items: Ids, scores: Singles, listed: Ids, rows: Array) -> tuple[Ids, Singles]:
    k = listed.shape[1]
    kept = np.full((len(rows), items.shape[1] - k), NONE, np.int32)
    kept_scores = np.zeros(kept.shape, np.float32)
    for index, row in enumerate(rows):
        length = 0
        for place in range(items.shape[1]):
            if length < kept.shape[1] and (
                place - length == k or items[row, place] not in listed[row]
            ):
                kept[index, length], kept_scores[index, length] = (
                    items[row, place],
                    scores[row, place],
                )
                length += 1
    return kept, kept_scores


@compiled
def _scale(items: Ids, scores: Singles) -> Floats:
    scaled = np.zeros(scores.shape)
    for row in range(len(scores)):
        length = items.shape[1]
        while length and items[row, length - 1] == NONE:
            length -= 1
        if length and scores[row, 0] > scores[row, length - 1]:
            lowest = np.float64(scores[row, length - 1])
            spread = scores[row, 0] - lowest
            for place in range(length):
                scaled[row, place] = (scores[row, place] - lowest) / spread
    return scaled
