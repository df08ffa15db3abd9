"""The ways of counting events: by item or by creator, for everyone or for one group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Array, Floats, Ids, Mask, first_ids
from recloop.core.catalogue import Catalogue
from recloop.core.people import lists_people
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.definitions import PopularityBands, allowances
from recloop.popularity import HEAD, PopularityOptions, band_weights, profiles

MOST_GROUPS = 100


@dataclass(frozen=True)
class Segment:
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
    published: Mask
    """The units that are in the catalogue at the start."""
    weights: Floats
    """Each item's popularity, by which `raw` shares out new events."""
    start: Floats
    """Each unit's events in the starting log."""
    at_start: PopularityBands
    allowances: dict[str, float]
    """By metric, how far `raw` may be too biased, because the counts are sparse."""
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
        return _of_items(self.at_start.bands, self.unit_of)


def make_segments(
    data: Dataset,
    popularity: PopularityOptions,
    groups: Sequence[str] = (),
    levels: Sequence[str] = ("item", "creator"),
    catalogue: Catalogue | None = None,
) -> list[Segment]:
    """A segment of everything and one of each group, at those of the levels that the data has."""
    owners = {"item": first_ids(len(data.items)), "creator": data.creator_of}
    catalogue = catalogue or Catalogue.fixed(data)
    return [
        _make_segment(
            catalogue, popularity, level, group, members, np.where(items, owners[level], NONE)
        )
        for level in levels
        for group, members, items in _groups(data, groups)
        if (items & (owners[level] != NONE)).any()
    ]


def levels_of(data: Dataset, of_people: bool) -> list[str]:
    """The levels at which lists are measured, with that of what they hold first."""
    if of_people:
        return ["creator"]
    return ["item"] if data.bare or len(data.creators) == 0 else ["item", "creator"]


def with_taste_groups(data: Dataset, popularity: PopularityOptions) -> Dataset:
    """With `user.taste`: a third each of niche, diverse and blockbuster users, by head share."""
    if "taste" in data.users:
        return data
    thirds = make_segments(data, popularity, levels=["item"])[0].thirds
    return replace(
        data, users=data.users.assign(taste=np.array(["niche", "diverse", "blockbuster"])[thirds])
    )


def check_groups(data: Dataset, key: str) -> dict[str, pd.Index]:
    groups = data.groups(key)
    if len(groups) > MOST_GROUPS:
        raise InputError(f"groups: {key} has {len(groups):,} values; the limit is {MOST_GROUPS}")
    return groups


def _groups(data: Dataset, keys: Sequence[str]) -> Iterator[tuple[str, Mask | None, Mask]]:
    """Each group's name, its users and its items."""
    everything = np.ones(len(data.items), bool)
    yield "all", None, everything
    for key in keys:
        for label, members in check_groups(data, key).items():
            marked, name = data.marks(key, members), f"{key}={label}"
            yield (name, marked, everything) if key.startswith("user.") else (name, None, marked)


def _make_segment(
    catalogue: Catalogue,
    popularity: PopularityOptions,
    level: str,
    group: str,
    members: Mask | None,
    owner: Array,
) -> Segment:
    data = catalogue.data
    units, unit_of = _number(owner)
    at_start = _popularity_bands(data, popularity, unit_of, len(units))
    if (level == "item" or lists_people(data)) and catalogue.new.any():
        _band_new_items(at_start, catalogue, popularity, owner, units)

    events, n_users, counts = data.events, len(data.users), data.item_counts
    users = first_ids(n_users)[data.user_counts > 0]
    if members is not None:
        users = users[members[users]]
        counts = np.bincount(events.items[members[events.users]], minlength=len(counts))
    shares = profiles(
        band_weights(events, data.weights(events), _of_items(at_start.bands, unit_of), n_users)
    )
    thirds = np.ones(n_users, np.int32)
    by_head_share = users[np.argsort(shares[users, HEAD], kind="stable")]
    thirds[by_head_share] = np.arange(len(users)) * 3 // max(len(users), 1)

    published = data.item_counts > 0
    published[catalogue.is_live(0)] = True
    start = _add_up(unit_of, counts, len(units))
    listed = _add_up(unit_of, published, len(units)) > 0
    return Segment(
        level=level,
        group=group,
        members=members,
        unit_of=unit_of,
        units=units,
        published=listed,
        weights=counts[catalogue.template_item] * 1.0,
        start=start,
        at_start=at_start,
        allowances=allowances(start[listed], at_start[np.flatnonzero(listed)]),
        profiles=shares,
        thirds=thirds,
    )


def _band_new_items(
    at_start: PopularityBands,
    catalogue: Catalogue,
    popularity: PopularityOptions,
    owner: Array,
    units: Ids,
) -> None:
    """A new item has no past, so it takes its creator's band and reach, or else its template's."""
    data, new = catalogue.data, np.flatnonzero(catalogue.new[units])
    templates = np.searchsorted(units, catalogue.template_item[units[new]]).clip(max=len(units) - 1)
    creators, creator_of = _number(np.where(owner != NONE, data.creator_of, NONE))
    theirs = _popularity_bands(data, popularity, creator_of, len(creators))
    made_by = creator_of[units[new]]
    for own, of_creators in ((at_start.bands, theirs.bands), (at_start.reach, theirs.reach)):
        own[new] = own[templates]
        own[new[made_by != NONE]] = of_creators[made_by[made_by != NONE]]


def _number(owner: Array) -> tuple[Ids, Ids]:
    """The distinct owners, and each item's place among them."""
    units = np.unique(owner[owner != NONE]).astype(np.int32)
    return units, np.where(owner != NONE, np.searchsorted(units, owner), NONE).astype(np.int32)


def _popularity_bands(
    data: Dataset, popularity: PopularityOptions, unit_of: Ids, size: int
) -> PopularityBands:
    counted = first_ids(len(unit_of))[unit_of != NONE]
    had = data.matrix() @ Events(counted, unit_of[counted]).matrix((len(unit_of), size))
    reach = np.bincount(had.indices, minlength=size) / np.count_nonzero(data.user_counts)
    return PopularityBands(popularity.split(_add_up(unit_of, data.item_counts, size)), reach)


def _add_up(unit_of: Ids, values: Array, size: int) -> Floats:
    return np.bincount(unit_of + 1, values, size + 1)[1:].astype(np.float64)


def _of_items(bands: Ids, unit_of: Ids) -> Ids:
    return np.where(unit_of != NONE, bands[unit_of], NONE).astype(np.int32)
