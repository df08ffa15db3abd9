"""The ways of counting events: by item or by creator, for everyone or for one group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from recloop.arrays import NONE, Array, Floats, Ids, Mask, first_ids
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.definitions import Standing
from recloop.popularity import HEAD, PopularityOptions, band_weights, profiles

MOST_GROUPS = 100


@dataclass(frozen=True)
class View:
    """One level and group, with all that is fixed for it by the starting log.

    Its units are the items or creators that it counts.
    """

    level: str
    group: str
    members: Mask | None
    """The users whose events count, if not all."""
    unit_of: Ids
    """Each item's unit, or `NONE` if the item does not count."""
    units: Ids
    """Each unit's position in the table of items or creators."""
    weights: Floats
    """Each item's popularity, by which `raw` shares out new events."""
    start: Floats
    """Each unit's events in the starting log."""
    standing: Standing
    profiles: Floats
    """Users x 3: how each starting history divides among head, mid and tail."""
    thirds: Ids
    """Each user's third, from the least to the most given to the head."""

    def add_up(self, values: Array) -> Floats:
        """From a value for each item to its sum for each unit."""
        return _add_up(self.unit_of, values, len(self.units))

    def includes(self, events: Events) -> Mask:
        included: Mask = self.unit_of[events.items] != NONE
        return included if self.members is None else included & self.members[events.users]

    @property
    def item_bands(self) -> Ids:
        """The band of each item's unit, or `NONE`."""
        return _of_items(self.standing.bands, self.unit_of)


def make_views(
    data: Dataset, popularity: PopularityOptions, groups: Sequence[str] = ()
) -> list[View]:
    """A view of everything and one of each group, at the levels that the data has."""
    levels = {"item": first_ids(len(data.items))}
    if len(data.creators):
        levels["creator"] = data.creator_of
    return [
        _make_view(data, popularity, level, group, members, np.where(items, owner, NONE))
        for level, owner in levels.items()
        for group, members, items in _groups(data, groups)
        if (items & (owner != NONE)).any()
    ]


def _groups(data: Dataset, keys: Sequence[str]) -> Iterator[tuple[str, Mask | None, Mask]]:
    """Each group's name, its users and its items."""
    everything = np.ones(len(data.items), bool)
    yield "all", None, everything
    for key in keys:
        groups = data.groups(key)
        if len(groups) > MOST_GROUPS:
            raise InputError(
                f"groups: {key} has {len(groups):,} values; the limit is {MOST_GROUPS}"
            )
        for label, members in groups.items():
            marked, name = data.marks(key, members), f"{key}={label}"
            yield (name, marked, everything) if key.startswith("user.") else (name, None, marked)


def _make_view(
    data: Dataset,
    popularity: PopularityOptions,
    level: str,
    group: str,
    members: Mask | None,
    owner: Array,
) -> View:
    units = np.unique(owner[owner != NONE]).astype(np.int32)
    unit_of = np.where(owner != NONE, np.searchsorted(units, owner), NONE).astype(np.int32)
    events, n_users = data.events, len(data.users)
    counts = data.item_counts
    bands = popularity.split(_add_up(unit_of, counts, len(units)))
    if members is not None:
        counts = np.bincount(events.items[members[events.users]], minlength=len(counts))

    counted = first_ids(len(unit_of))[unit_of != NONE]
    had = data.matrix() @ Events(counted, unit_of[counted]).matrix((len(unit_of), len(units)))
    reach = np.bincount(had.indices, minlength=len(units)) / n_users

    shares = profiles(
        band_weights(events, data.weights(events), _of_items(bands, unit_of), n_users)
    )
    users = first_ids(n_users) if members is None else np.flatnonzero(members)
    thirds = np.zeros(n_users, np.int32)
    thirds[users[np.argsort(shares[users, HEAD], kind="stable")]] = (
        np.arange(len(users)) * 3 // len(users)
    )
    start = _add_up(unit_of, counts, len(units))
    return View(
        level,
        group,
        members,
        unit_of,
        units,
        counts * 1.0,
        start,
        Standing(bands, reach),
        shares,
        thirds,
    )


def _add_up(unit_of: Ids, values: Array, size: int) -> Floats:
    return np.bincount(unit_of + 1, values, size + 1)[1:].astype(np.float64)


def _of_items(bands: Ids, unit_of: Ids) -> Ids:
    return np.where(unit_of != NONE, bands[unit_of], NONE).astype(np.int32)
