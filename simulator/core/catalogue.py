"""When each item exists: by dates in the item table, by replaying a log, or as posts turn over."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd
from pydantic import Field

from recloop.arrays import NONE, Floats, Ids, Mask, first_ids
from recloop.data.dataset import Dataset
from recloop.data.io.cells import read_seconds
from recloop.data.io.table import Table
from recloop.errors import InputError
from recloop.events import Events
from recloop.options import Options
from recloop.random_stream import RandomStream

FOREVER = np.iinfo(np.int32).max
MOST_ITEMS = 20_000_000
DATE_COLUMNS = ("available_from", "available_until")
_POST_LIFETIME = 3
_LUCK = RandomStream.of_seed(0).of("turnover")


@dataclass(frozen=True)
class Catalogue:
    """A data set that holds every item there will be, and the rounds in which each is live."""

    data: Dataset
    first_round: Ids
    last_round: Ids
    template_item: Ids
    """The starting item that each takes after, in taste and popularity: itself, unless new."""
    renewed: bool = False
    """Whether items are soon replaced, as posts are."""
    template_user: Ids | None = None
    """The same for each user, if any are still to come."""

    @classmethod
    def fixed(cls, data: Dataset) -> "Catalogue":
        size = len(data.items)
        return cls(
            data, np.zeros(size, np.int32), np.full(size, FOREVER, np.int32), first_ids(size)
        )

    @property
    def new(self) -> Mask:
        """The items that appear after the starting log."""
        return self.template_item != first_ids(len(self.template_item))

    def is_live(self, round: int) -> Mask:
        return (self.first_round <= round) & (round <= self.last_round)

    def at_start(self) -> Dataset:
        """The data set without the items that are still to come."""
        if not self.new.any():
            return self.data
        data, kept = self.data, ~self.new
        events = replace(
            data.events, items=(np.cumsum(kept) - 1).astype(np.int32)[data.events.items]
        )
        return replace(
            data,
            events=events,
            items=data.items[kept],
            creator_of=data.creator_of[kept],
            ignored=None,
        )


class CatalogueOptions(Options):
    """How items come and go. Columns `available_from` and `available_until` are always obeyed."""

    lifetime: int | None = Field(
        None,
        ge=0,
        le=10_000,
        description="Rounds an item lives; 0 for ever. Unset: as fitted, or else 3 for posts",
    )
    arrivals: float = Field(
        0.15, gt=0, le=10, description="With a lifetime: new items a round, as a share of the log's"
    )
    replay_from: str | None = Field(
        None, description="A date: start there, and let later items arrive as they did"
    )


def is_scheduled(data: Dataset, options: CatalogueOptions) -> bool:
    dated = any(column in data.items for column in DATE_COLUMNS)
    return dated or bool(options.replay_from)


def make_catalogue(
    data: Dataset, options: CatalogueOptions, rounds: int, seconds: float | None
) -> Catalogue:
    """`seconds` is the length of a round, if it has one."""
    if is_scheduled(data, options):
        if options.lifetime:
            raise InputError(
                "catalogue.lifetime cannot be combined with dates of availability or a replay"
            )
        return _scheduled(data, options.replay_from, seconds)
    lifetime = _POST_LIFETIME * are_posts(data) if options.lifetime is None else options.lifetime
    return _renewed(data, lifetime, options.arrivals, rounds) if lifetime else Catalogue.fixed(data)


def are_posts(data: Dataset) -> bool:
    return data.people and not data.bare


def catalogue_of_people(follows: Dataset, items: Catalogue) -> Catalogue:
    """A person is live from their first item or event, and until their last item ends."""
    if items.renewed:
        return Catalogue.fixed(follows)
    made = items.data.creator_of != NONE
    creators, size = items.data.creator_of[made], len(follows.items)
    first, last = np.full(size, FOREVER, np.int32), np.full(size, -FOREVER, np.int32)
    np.minimum.at(first, creators, items.first_round[made])
    np.maximum.at(last, creators, items.last_round[made])
    present = np.bincount(creators, minlength=size) == 0
    last[present] = FOREVER
    first[present | (follows.item_counts > 0) | (follows.people and items.data.user_counts > 0)] = 0
    return Catalogue(follows, first, last, _templates(follows, first > 0))


def first_seen(data: Dataset) -> Floats:
    """The time of each item's first event; infinity if it has none, or the log has no times."""
    times = np.full(len(data.items), np.inf)
    if data.events.times is not None:
        np.minimum.at(times, data.events.items, data.events.times)
    return times


def _renewed(data: Dataset, lifetime: int, arrivals: float, rounds: int) -> Catalogue:
    """Each new item copies the creator and attributes of a starting item drawn at random."""
    size, each_round = len(data.items), ceil(arrivals * len(data.items))
    if size + rounds * each_round > MOST_ITEMS:
        raise InputError(
            f"the run would publish over {MOST_ITEMS:,} items. Lower rounds or catalogue.arrivals."
        )
    ages = np.empty(size, np.int32)
    newest_first = np.lexsort(
        (_LUCK.uniform(first_ids(size)), -np.nan_to_num(first_seen(data), posinf=0))
    )
    ages[newest_first] = first_ids(size) // each_round
    numbers = np.repeat(first_ids(rounds) + 1, each_round)
    places = np.tile(first_ids(each_round), rounds)
    templates = np.append(first_ids(size), (_LUCK.uniform(numbers, places) * size).astype(np.int32))
    names = (
        "round "
        + pd.Index(numbers).astype("str")
        + ", new item "
        + pd.Index(places + 1).astype("str")
    )
    items = data.items.iloc[templates].set_axis(data.items.index.append(names))
    data = replace(data, items=items, creator_of=data.creator_of[templates])
    born = np.append(-ages, numbers)
    return Catalogue(data, born, born + (lifetime - 1), templates, renewed=True)


def _scheduled(data: Dataset, replay_from: str | None, seconds: float | None) -> Catalogue:
    times = data.events.times
    start = None if times is None else float(times.max())
    first = np.zeros(len(data.items))
    if replay_from:
        if times is None or seconds is None:
            raise InputError(
                'catalogue.replay_from needs a log with times, and a round such as round = "7d"'
            )
        start = float(_as_times(pd.Series([replay_from]), "catalogue.replay_from")[0])
        if not times.min() < start <= times.max():
            span = " to ".join(
                f"{pd.Timestamp(time, unit='s'):%Y-%m-%d}" for time in (times.min(), times.max())
            )
            raise InputError(f"catalogue.replay_from must fall within the log, {span}")
        first = np.nan_to_num(np.floor((first_seen(data) - start) / seconds) + 1, posinf=FOREVER)
        data = replace(
            data,
            events=data.events[times < start],
            ignored=_before(data.ignored, start),
            follows=_before(data.follows, start),
        )

    def in_rounds(column: str, blank: Floats | float) -> Ids:
        values = (
            _as_times(data.items[column], column)
            if column in data.items
            else np.full(len(data.items), np.nan)
        )
        if (values > 1e6).any():  # dates, not numbers of rounds
            if start is None or seconds is None:
                raise InputError(
                    f'{column} holds dates, which needs times in the log and, say, round = "7d"'
                )
            values = np.floor((values - start) / seconds) + 1
        return np.where(np.isnan(values), blank, values).clip(-FOREVER, FOREVER).astype(np.int32)

    first_round = in_rounds("available_from", first)
    new = (first_round > 0) & (data.item_counts == 0)
    return Catalogue(
        data, first_round, in_rounds("available_until", FOREVER), _templates(data, new)
    )


def _before(events: Events | None, time: float) -> Events | None:
    return events if events is None or events.times is None else events[events.times < time]


def _as_times(values: pd.Series, name: str) -> Floats:
    """NaN where blank."""
    known, times = values.notna().to_numpy(), np.full(len(values), np.nan)
    table = Table(name, pd.DataFrame({name: values[known]}), row_word="item")
    times[known] = read_seconds(table, name, None)
    return times


def _templates(data: Dataset, new: Mask) -> Ids:
    """Each new item takes after a starting item: one of its creator's, if they have any."""
    known = np.flatnonzero(data.item_counts)
    known = known[np.argsort(data.creator_of[known], kind="stable")]
    creators = data.creator_of[new]
    low, high = (
        np.searchsorted(data.creator_of[known], creators, side) for side in ("left", "right")
    )
    anyone = (low == high) | (creators == NONE)
    low, high = np.where(anyone, 0, low), np.where(anyone, len(known), high)
    templates = first_ids(len(new))
    templates[new] = known[low + (_LUCK.uniform(templates[new]) * (high - low)).astype(np.int64)]
    return templates
