"""A log and its side tables, each read but not yet put together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from recloop.arrays import Mask
from recloop.data.attributes import value_of_each
from recloop.data.columns import find_columns, with_right_header, with_whole_times
from recloop.data.engagement_types import bits_of
from recloop.data.formats.higgs import is_higgs, tidy_higgs
from recloop.data.ids import Coded, look_up, positions
from recloop.data.interactions import Interactions, read_flags, read_interactions
from recloop.data.io.cells import read_ids
from recloop.data.io.table import THINGS, Table, stem
from recloop.data.options import DataOptions
from recloop.events import Events

UNUSED = "not used"


@dataclass(frozen=True)
class Authorship:
    """Who made each of some items."""

    item_ids: pd.Index
    creators: Coded

    def of(self, item_ids: pd.Index) -> Coded:
        """The creator of each of these items."""
        rows = positions(self.item_ids, item_ids)
        return Coded(look_up(self.creators.codes, rows), self.creators.ids)


@dataclass
class Parts:
    log: Interactions
    ignored: Interactions | None = None
    follows: Interactions | None = None
    made_by: Authorship | None = None
    attributes: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Tables of text, indexed by id, for any of `user`, `item` and `creator`."""
    people: bool | None = None
    """Whether users and creators share their ids, if the format says so."""
    things: bool = False
    """Whether the items are known not to be people."""
    follows_in_part: bool = False
    listed: Interactions | None = None
    """Lists from elsewhere, whose users and items need places too."""
    lists_people: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    """The log's column for each role."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def logs(self) -> list[Interactions]:
        """The engagements, and what was ignored if that is known."""
        return [self.log, self.ignored] if self.ignored else [self.log]

    def note(self, table: Table, roles: Mapping[str, str], others: str = UNUSED) -> None:
        """Record what each column was taken to be."""
        taken = self.columns.setdefault(table.name, dict.fromkeys(table.frame, others))
        taken.update({column: role for role, column in reversed(list(roles.items()))})


def read_log(table: Table, options: DataOptions, of_people: bool) -> Parts:
    """The events, and the creators and ignored items that the log itself names."""
    table = with_right_header(table, options.columns)
    chosen = options.columns
    if (
        chosen.creator
        and not table.named(chosen.creator)
        and (options.items is not None or options.creators is not None)
    ):
        chosen = chosen.model_copy(update={"creator": ""})  # it is a column of the other table
    columns = find_columns(table, chosen, of_people)
    table = with_whole_times(table, columns)
    log, rows = read_interactions(table, columns, options.time_format)
    parts = Parts(log, headers=columns if table.has_header else {})
    parts.note(table, columns)
    parts.things = stem(columns["item"]) in THINGS
    if "creator" in columns:
        creators = read_ids(rows, columns["creator"])
        codes, clash = value_of_each(log.items, creators)
        if clash is not None:
            problem = (
                'is not the creator that earlier rows give that item. Set data.columns.creator=""'
            )
            raise rows.fault(clash, columns["creator"], problem)
        if len(creators.ids):
            parts.made_by = Authorship(log.item_ids, Coded(codes, creators.ids))
    shown = _only_shown(log, options.ignored_types)
    if "engaged" in columns:
        shown |= ~read_flags(rows, columns["engaged"])
    if shown.any():
        parts.log, parts.ignored = _set_apart(log, shown, by_type="engaged" not in columns)
    if is_higgs(parts.log, table.has_header):
        parts.log = tidy_higgs(parts.log)
    return parts


def _only_shown(log: Interactions, ignored_types: list[str]) -> Mask:
    if log.events.types is None:
        return np.zeros(len(log.events), bool)
    unwanted = {name.lower() for name in ignored_types}
    names = [name for name in log.engagement_types if name.lower() not in unwanted]
    return log.events.types & bits_of(names, log.engagement_types) == 0


def _set_apart(log: Interactions, shown: Mask, by_type: bool) -> tuple[Interactions, Interactions]:
    """The engagements, and the items that were shown and ignored."""
    engaged, seen = log.without(shown, "shown without engagement"), log.events[shown]
    if by_type:
        # An impression has a row of its own even if a click followed it.
        seen = seen[~np.isin(seen.pairs(), engaged.events.pairs())]
    return engaged, replace(log, events=Events(seen.users, seen.items, times=seen.times))
