"""Engagements that need no page: going back to a favourite, or following through the graph."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from recloop.agents.audience.constants import TRIADS_SAMPLED
from recloop.arrays import NONE, Array, Counts, Floats, Ids, Mask, first_ids, places_in_runs
from recloop.core.contracts import Visit
from recloop.core.people import lists_people
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility

MOTIVES = 4
DISCOVERY, REPEAT, FOLLOW_BACK, FRIEND_OF_FRIEND = range(MOTIVES)


def motives_of(data: Dataset, events: Events, luck: RandomStream) -> Array:
    """The motive of each of the data set's events, which are given oldest first."""
    motives = np.full(len(events), DISCOVERY, np.int8)
    among_people = data.people and lists_people(data)
    if not (data.repeats or among_people):
        return motives
    firsts = np.sort(np.unique(events.pairs(), return_index=True)[1])
    motives[:] = REPEAT
    motives[firsts] = DISCOVERY
    if among_people:
        ties = events[firsts]
        back = are_follow_backs(ties)
        # Some ties close a triangle by chance, and browsing will bring those by itself.
        share = _triadic_closure(ties, ~back, len(data.users), luck)
        motives[firsts[luck.uniform(ties.users, ties.items) < share]] = FRIEND_OF_FRIEND
        motives[firsts[back]] = FOLLOW_BACK
    return motives


def are_follow_backs(ties: Events) -> Mask:
    """Which of these distinct ties, oldest first, return an earlier one."""
    _, own, reverse = np.intersect1d(
        ties.pairs(), Events(ties.items, ties.users).pairs(), True, return_indices=True
    )
    back = np.zeros(len(ties), bool)
    back[own[reverse < own]] = True
    return back


def _triadic_closure(ties: Events, among: Mask, size: int, luck: RandomStream) -> float:
    """The share of later ties that go to a friend of a friend, beyond what chance would send."""
    later = np.flatnonzero(among)[among.sum() // 2 :]
    sample = later[:: 1 + len(later) // TRIADS_SAMPLED]
    if len(sample) == 0:
        return 0.0
    made_at = ties.matrix((size, size), np.arange(1.0, len(ties) + 1))
    received_at = made_at.T.tocsr()

    def before(rows: sparse.csr_matrix) -> sparse.csr_matrix:
        rows.data = 1.0 * (rows.data <= sample.repeat(np.diff(rows.indptr)))
        return rows

    followees, targets = before(made_at[ties.users[sample]]), ties.items[sample]
    real, by_chance = (
        np.mean(followees.multiply(before(received_at[ends])).sum(axis=1) > 0)
        for ends in (targets, luck.generator().permutation(targets))
    )
    return float(max(real - by_chance, 0) / max(1 - by_chance, 1e-9))


def follow_motives(
    visit: Visit, demand: Counts, history: sparse.csr_matrix, attention: Floats
) -> tuple[Events, Counts]:
    """The visitors' engagements of every motive but discovery, and the follows that each lacks.

    `demand` is visitors x motives, and `history` holds every engagement so far.
    """
    users, missing, found = visit.users, demand[:, FOLLOW_BACK:].sum(axis=1), []
    # Each past engagement draws its share of the attention that its item has now.
    counts = np.bincount(history.indices, history.data, len(attention))
    pull = visit.eligibility.if_live(attention) / counts.clip(1)
    untried = replace(visit.eligibility, barred=history)
    for motive, find in ((FOLLOW_BACK, _follow_backs), (FRIEND_OF_FRIEND, _friends_of_friends)):
        if demand[:, motive].any():
            luck = visit.luck.of(f"motive {motive}")
            found.append(find(users, demand[:, motive], history, untried, pull, luck))
            missing -= np.bincount(np.searchsorted(users, found[-1].users), minlength=len(users))
            untried = untried.among(users, found[-1])
    found.append(_repeats(users, demand[:, REPEAT], history, pull, visit.luck.of("habit")))
    # What some gave beyond their demand makes up for what others lack.
    lacking = first_ids(len(users)).repeat(missing.clip(0))
    turns = np.argsort(visit.luck.of("lacking").uniform(users[lacking], places_in_runs(lacking)))
    return Events.join(found), np.bincount(lacking[turns[: missing.sum()]], minlength=len(users))


def _repeats(
    users: Ids, wanted: Counts, history: sparse.csr_matrix, pull: Floats, luck: RandomStream
) -> Events:
    """Items drawn from each user's history, by how often they had them times `pull`."""
    returning = users.repeat(wanted)
    items = _draw(history, pull, returning, luck.uniform(returning, places_in_runs(returning)))
    return Events(returning, items)[items != NONE]


def _follow_backs(
    users: Ids,
    wanted: Counts,
    ties: sparse.csr_matrix,
    untried: Eligibility,
    pull: Floats,
    luck: RandomStream,
) -> Events:
    """`wanted` of each user's followers whom they do not follow yet, drawn by `pull`.

    Where a user has too few, those who have more return the more ties.
    """
    rows, followers = ties[:, users].T.nonzero()
    pending = Events(users[rows], followers.astype(np.int32))
    pending = pending[untried.allows(pending.users, pending.items)]
    races = -np.log1p(-luck.uniform(pending.users, pending.items)) / (pull[pending.items] + 1e-12)
    order = np.lexsort((races, pending.users))
    pending, races = pending[order], races[order]
    beyond = places_in_runs(pending.users) - wanted[np.searchsorted(users, pending.users)]
    return pending[np.lexsort((races, beyond.clip(-1)))[: wanted.sum()]]


def _friends_of_friends(
    users: Ids,
    wanted: Counts,
    ties: sparse.csr_matrix,
    untried: Eligibility,
    pull: Floats,
    luck: RandomStream,
) -> Events:
    """Where walks of two steps from each user end, if that is on someone new to them."""
    walkers = users.repeat(wanted)
    numbers, ends = places_in_runs(walkers), walkers
    for step in range(2):
        ends = _draw(ties, pull, ends, luck.at(step).uniform(walkers, numbers))
        walkers, numbers, ends = (own[ends != NONE] for own in (walkers, numbers, ends))
    return Events(walkers, ends)[untried.allows(walkers, ends)].distinct()


def _draw(matrix: sparse.csr_matrix, weights: Floats, rows: Ids, points: Floats) -> Ids:
    """For each of the rows, a column in proportion to its entry times its weight, or `NONE`."""
    distinct, places = np.unique(rows, return_inverse=True)
    own = matrix[distinct]
    reached = np.append(0, np.cumsum(own.data * weights[own.indices]))
    low, high = reached[own.indptr[places]], reached[own.indptr[places + 1]]
    entries = np.searchsorted(reached, low + points * (high - low), side="right") - 1
    found = first_ids(len(rows))[entries < own.indptr[places + 1]]
    columns = np.full(len(rows), NONE, np.int32)
    columns[found] = own.indices[entries[found]]
    return columns
