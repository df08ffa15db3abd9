"""Which items each user may still be offered."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from recloop.arrays import NONE, Array, Counts, Floats, Ids, Mask, Singles, first_ids
from recloop.compiled import compiled
from recloop.data.dataset import Dataset
from recloop.events import Events

_LEVELS_A_DOUBLING = 4


@dataclass(frozen=True)
class Eligibility:
    """A user is eligible for every live item that is not barred to them."""

    barred: sparse.csr_matrix
    """Users x items, with an entry for each pair that is ruled out."""
    live: Ids
    """The items that exist now, in ascending order."""

    @classmethod
    def apart_from(cls, barred: sparse.csr_matrix) -> "Eligibility":
        """The whole catalogue, less the pairs that have an entry in `barred`."""
        return cls(barred, first_ids(barred.shape[1]))

    def without(self, pairs: Events) -> "Eligibility":
        return replace(self, barred=pairs.added_to(self.barred))

    def among(self, users: Ids, pairs: Events) -> "Eligibility":
        """`without` the pairs, but right for these users only. It skips the others' histories."""
        barred, new = self.barred, np.sort(pairs.pairs())
        starts, items = _merge_rows(barred.indptr, barred.indices, users, new)
        matrix = sparse.csr_matrix((np.ones(len(items), np.float32), items, starts), barred.shape)
        return replace(self, barred=matrix)

    @cached_property
    def columns(self) -> Ids:
        """Each item's place in `live`, or `NONE`."""
        columns = np.full(self.barred.shape[1], NONE, np.int32)
        columns[self.live] = first_ids(len(self.live))
        return columns

    def if_live(self, weights: Array) -> Floats:
        """`weights`, one for each item, with 0 for the items that are not live."""
        return np.where(self.columns != NONE, weights, 0.0).astype(np.float64)

    def allows(self, users: Ids, items: Ids) -> Mask:
        """For each pair, whether the user is eligible for the item."""
        barred = _are_barred(self.barred.indptr, self.barred.indices, users, items)
        allowed: Mask = (self.columns[items] != NONE) & ~barred
        return allowed

    def strike_out(self, users: Ids, scores: Singles) -> None:
        """Set barred pairs to minus infinity in `scores`, which is `users` x `live`."""
        _strike_out(self.barred.indptr, self.barred.indices, self.columns, users, scores)

    def table(self, users: Ids) -> Singles:
        """`users` x `live`: 1 where the user is eligible, and 0 where not."""
        table = np.ones((len(users), len(self.live)), np.float32)
        self.strike_out(users, table)
        return np.maximum(table, 0, out=table)

    def expected_once(
        self, users: Ids, events: Floats, weights: Array
    ) -> tuple[Floats, Floats, Floats]:
        """As `expected_counts`, but no user has an item twice, which matters once they have many.

        Between the two it returns, for each rate, the sum of the users' squared chances.
        """
        weights, barred = self.if_live(weights), self.barred
        # Items of nearly equal weight share a level, so a user's work is not by the item.
        steps = np.round(_LEVELS_A_DOUBLING * np.log2(weights.clip(1e-9))).astype(np.int64)
        levels = (np.cumsum(np.bincount(steps - steps.min()) > 0) - 1)[steps - steps.min()]
        means = np.bincount(levels, weights) / np.bincount(levels)
        sums, open_share = _expected_once(
            barred.indptr, barred.indices, users, events, levels, means
        )
        scale = (weights / means[levels].clip(1e-300))[:, None]
        return sums[..., 0].clip(0) * scale, sums[..., 1].clip(0) * scale**2, open_share

    def expected_counts(self, users: Ids, events: Floats, weights: Array) -> tuple[Floats, Floats]:
        """Share out users' events over their eligible items, in proportion to `weights`.

        `events` is users x columns, for several sets of events at once. Returns what each item
        expects (items x columns), and the share of all weight that is open to each user.
        """
        weights = self.if_live(weights)
        rates, open_share = _expected_counts(
            self.barred.indptr, self.barred.indices, users, events, weights
        )
        return np.maximum(rates, 0) * weights[:, None], open_share


@compiled
def is_barred(starts: Ids, barred: Ids, user: int, item: int) -> bool:
    """Whether the pair is in `Eligibility.barred`, given its arrays; for compiled code."""
    low, length = starts[user], starts[user + 1] - starts[user]
    if length == 0:
        return False
    while length > 1:
        half = length // 2
        low += half * (barred[low + half] <= item)
        length -= half
    return bool(barred[low] == item)


@compiled
def _are_barred(starts: Ids, barred: Ids, users: Ids, items: Ids) -> Mask:
    found = np.empty(len(users), np.bool_)
    for pair in range(len(users)):
        found[pair] = is_barred(starts, barred, users[pair], items[pair])
    return found


@compiled
def _strike_out(starts: Ids, barred: Ids, columns: Ids, users: Ids, scores: Singles) -> None:
    for row, user in enumerate(users):
        for item in barred[starts[user] : starts[user + 1]]:
            if columns[item] != NONE:
                scores[row, columns[item]] = -np.inf


@compiled
def _expected_counts(
    starts: Ids, barred: Ids, users: Ids, events: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    # Every item is credited with every user, and barred pairs are taken back: that is one pass
    # over the log, where a pass over the eligible pairs would be users x items.
    total = weights.sum()
    taken_back = np.zeros((events.shape[1], len(weights)))
    credited = np.zeros(events.shape[1])
    open_share = np.zeros(len(users))
    for row, user in enumerate(users):
        theirs = barred[starts[user] : starts[user + 1]]
        closed = 0.0
        for item in theirs:
            closed += weights[item]
        if total - closed <= 1e-12 * total:
            continue
        open_share[row] = 1 - closed / total
        for column in range(events.shape[1]):
            rate = events[row, column] / (total - closed)
            if rate > 0:
                credited[column] += rate
                for item in theirs:
                    taken_back[column, item] += rate
    for column in range(events.shape[1]):
        for item in range(len(weights)):
            taken_back[column, item] = credited[column] - taken_back[column, item]
    return taken_back.T, open_share


@compiled
def _expected_once(
    starts: Ids, barred: Ids, users: Ids, events: Floats, levels: Counts, weights: Floats
) -> tuple[Floats, Floats]:
    """Sampling without replacement, by Rosén's (1972) approximation.

    An open item of weight w is drawn with chance 1 - exp(-w t), for the t that fits the user.
    """
    sizes = np.bincount(levels) * (weights > 0) * 1.0
    total = (sizes * weights).sum()
    credited = np.zeros((len(weights), events.shape[1], 2))
    sums = np.zeros((len(levels), events.shape[1], 2))
    open_share, free, chances = np.zeros(len(users)), sizes.copy(), sizes.copy()
    for row, user in enumerate(users):
        theirs = barred[starts[user] : starts[user + 1]]
        free[:] = sizes
        for item in theirs:
            free[levels[item]] -= weights[levels[item]] > 0
        mass = (free * weights).sum()
        if mass <= 0:
            continue
        open_share[row] = mass / total
        for column in range(events.shape[1]):
            wanted = min(events[row, column], free.sum() - 1e-3)
            if wanted <= 0:
                continue
            time = wanted / mass
            for _ in range(50):  # Newton's method
                drawn = slope = 0.0
                for level, weight in enumerate(weights):
                    chances[level] = -np.expm1(-weight * time)
                    drawn += free[level] * chances[level]
                    slope += free[level] * weight * (1 - chances[level])
                if drawn > 0.99 * wanted:
                    break
                time += (wanted - drawn) / slope
            for level in range(len(weights)):
                chances[level] *= wanted / drawn
                credited[level, column, 0] += chances[level]
                credited[level, column, 1] += chances[level] ** 2
            for item in theirs:
                sums[item, column, 0] -= chances[levels[item]]
                sums[item, column, 1] -= chances[levels[item]] ** 2
    return sums + credited[levels], open_share


@compiled
def _merge_rows(starts: Ids, barred: Ids, users: Ids, pairs: Counts) -> tuple[Ids, Ids]:
    """The rows of these users, with the sorted `pairs` merged in. All other rows are empty."""
    new_starts = np.zeros(len(starts), np.int32)
    items = np.empty((starts[users + 1] - starts[users]).sum() + len(pairs), np.int32)
    length = pair = 0
    for user in users:
        first, old, end = length, starts[user], starts[user + 1]
        while pair < len(pairs) and pairs[pair] >> 32 < user:
            pair += 1
        while (more := pair < len(pairs) and pairs[pair] >> 32 == user) or old < end:
            if more and (old == end or pairs[pair] & 0xFFFFFFFF < barred[old]):
                item, pair = pairs[pair] & 0xFFFFFFFF, pair + 1
            else:
                item, old = barred[old], old + 1
            if length == first or items[length - 1] != item:
                items[length], length = item, length + 1
        new_starts[user + 1] = length - first
    return np.cumsum(new_starts).astype(np.int32), items[:length]


def starting_eligibility(data: Dataset, repeats: bool = False) -> Eligibility:
    """Nobody is offered their own items or, without `repeats`, the ones in their history."""
    had = data.events[:0].matrix(data.shape) if repeats else data.matrix()
    if not data.people:
        return Eligibility.apart_from(had)
    owned = np.flatnonzero(data.creator_of != NONE).astype(np.int32)
    return Eligibility.apart_from(had).without(Events(data.creator_of[owned], owned))
