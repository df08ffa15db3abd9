"""A log and its side tables, each read but not yet put together."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from recloop.data.ids import Coded, look_up, positions, union
from recloop.data.interactions import Interactions
from recloop.data.io.table import Table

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


@dataclass(frozen=True)
class ListedIds:
    """Lists from elsewhere, whose users and items the data set must hold too."""

    slots: Interactions
    of_people: bool
    max_loss: float


@dataclass
class Inputs:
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
    impressions: bool = False
    """Whether `ignored` holds all that was shown without engagement."""
    answers: dict[str, Interactions] = field(default_factory=dict)
    """For `likes`, the liked pairs. For `trial`, all pairs, with a rating of 1 or 0."""
    answers_of_people: bool = False
    listed: ListedIds | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    """The log's column for each role."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    read_as: list[str] = field(default_factory=list)

    @property
    def logs(self) -> list[Interactions]:
        """The engagements, and what was ignored if that is known."""
        return [self.log, self.ignored] if self.ignored else [self.log]

    def user_ids(self) -> pd.Index:
        return union([log.user_ids for log in self.logs])

    def item_ids(self) -> pd.Index:
        return union([log.item_ids for log in self.logs])

    def note(self, table: Table, roles: Mapping[str, str], others: str = UNUSED) -> None:
        """Record what each column was taken to be."""
        taken = self.columns.setdefault(table.name, dict.fromkeys(table.frame, others))
        taken.update({column: role for role, column in reversed(list(roles.items()))})
