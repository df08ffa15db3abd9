"""From a table of interactions to events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Array, Mask, Singles
from recloop.data.engagement_types import MOST_TYPES, code_types
from recloop.data.ids import Coded, recode
from recloop.data.io.cells import read_ids, read_labels, read_numbers, read_seconds
from recloop.data.io.headers import words
from recloop.data.io.table import Table
from recloop.data.joins import GO_ON
from recloop.data.options import DataOptions
from recloop.errors import InputError
from recloop.events import Events

LARGEST_AMOUNT = 1e15
_TOTALS = r"(?i)(grand |sub-?)?(totals?|sum|average|mean)\W*"


@dataclass(frozen=True)
class Interactions:
    """Events in the order of the file, with the ids that their positions stand for."""

    events: Events
    user_ids: pd.Index
    item_ids: pd.Index
    engagement_types: tuple[str, ...] = ()
    left_out: Mapping[str, int] = field(default_factory=dict)

    @property
    def users(self) -> Coded:
        return Coded(self.events.users, self.user_ids)

    @property
    def items(self) -> Coded:
        return Coded(self.events.items, self.item_ids)

    def without(self, dropped: Mask, reason: str) -> "Interactions":
        return self.without_any([(reason, dropped)])

    def without_any(self, reasons: Iterable[tuple[str, Mask]]) -> "Interactions":
        """Less the marked events, each of which is counted under the first reason that marks it."""
        dropped, left_out = np.zeros(len(self.events), bool), dict(self.left_out)
        for reason, marks in reasons:
            if marks.any() and (count := int(np.count_nonzero(marks & ~dropped))):
                left_out[reason] = left_out.get(reason, 0) + count
                dropped |= marks
        if not dropped.any():
            return self
        return replace(self, events=self.events[~dropped], left_out=left_out)

    def placed(self, user_ids: pd.Index, item_ids: pd.Index) -> Events:
        """The events recoded to these ids, less those whose user or item is not among them."""
        users, items = recode(self.users, user_ids), recode(self.items, item_ids)
        events, known = replace(self.events, users=users, items=items), (users >= 0) & (items >= 0)
        return events if known.all() else events[known]

    def to_oneself(self) -> Mask:
        """Where the items are people: the events whose item has its user's id."""
        return recode(self.items, self.user_ids) == self.events.users


def read_interactions(
    table: Table, columns: Mapping[str, str], options: DataOptions
) -> tuple[Interactions, Table]:
    """The events, and the rows of the table that they came from."""
    users, items = read_ids(table, columns["user"]), read_ids(table, columns["item"])
    whole = (users.codes != NONE) & (items.codes != NONE)
    blank = _count_written(table.frame[~whole])
    if blank > options.max_loss * (blank + whole.sum()):
        role = "user" if (users.codes == NONE).sum() >= (items.codes == NONE).sum() else "item"
        raise _mostly_blank(table, columns, role, blank, blank + int(whole.sum()))
    left_out = {"with no user or no item": blank}
    for reason, dropped in _not_events(users, items, columns).items():
        left_out[reason] = int((dropped & whole).sum())
        whole &= ~dropped
    if not whole.any():
        raise InputError(f"{table.name} has no row with both a user and an item")
    table = table.rows(whole)
    types, type_names = _read_types(table, columns.get("type"))
    events = Events(
        users.codes if whole.all() else users.codes[whole],
        items.codes if whole.all() else items.codes[whole],
        _read_amounts(table, columns.get("rating")),
        read_seconds(table, columns["time"], options.time_format) if "time" in columns else None,
        types,
        _read_amounts(table, columns.get("weight")),
    )
    left_out = {reason: count for reason, count in left_out.items() if count}
    return Interactions(events, users.ids, items.ids, type_names, left_out), table


def _mostly_blank(
    table: Table, columns: Mapping[str, str], role: str, blank: int, rows: int
) -> InputError:
    fuller = [
        column
        for column in table.frame
        if column not in columns.values()
        and {role, "id"} & set(words(column))
        and np.count_nonzero(read_labels(table, column).codes != NONE) > rows - blank
    ]
    fuller.sort(key=lambda column: role not in words(column))
    hint = (
        f" More rows have {', '.join(fuller)}: try --set data.columns.{role}={fuller[0]}."
        if fuller
        else ""
    )
    return InputError(
        f"{table.name}: {blank:,} of {rows:,} rows would be left out, as they have no {role} in "
        f"{table.label(columns[role])}.{hint} {GO_ON}"
    )


def _not_events(users: Coded, items: Coded, columns: Mapping[str, str]) -> dict[str, Mask]:
    """Rows that fill both id columns, and yet are no interaction."""
    found = {}
    named = [
        np.flatnonzero(ids == columns[role])
        for role, (_, ids) in (("user", users), ("item", items))
    ]
    if len(named[0]) and len(named[1]) and not columns["user"].isdigit():
        found["that repeat the header"] = (users.codes == named[0]) & (items.codes == named[1])
    for codes, ids in (users, items):
        # Among numbers, "Total" is no id. It sorts after them.
        if len(ids) > 2 and ids[-2].isdigit() and ids[-1:].str.fullmatch(_TOTALS).all():
            found["of totals"] = codes == len(ids) - 1
    return found


def _read_amounts(table: Table, column: str | None) -> Singles | None:
    numbers = read_numbers(table, column) if column else None
    if column is None or numbers is None:
        return None
    if max(numbers.max(), -numbers.min()) > LARGEST_AMOUNT:
        raise table.fault(int(abs(numbers).argmax()), column, "is too large; the limit is 1e15")
    return numbers.astype(np.float32) + np.float32(0)  # so that -0 and 0 are one value


def _read_types(table: Table, column: str | None) -> tuple[Array | None, tuple[str, ...]]:
    if column is None or not len((cells := read_labels(table, column)).ids):
        return None, ()
    if (coded := code_types(cells)) is None:
        raise InputError(
            f'{table.name}: "{column}" has more than the limit of {MOST_TYPES} engagement types. '
            'Set data.columns.type="" to use none'
        )
    return coded


def _count_written(rows: pd.DataFrame) -> int:
    """Rows that are not simply empty."""
    written = np.zeros(len(rows), bool)
    for column in rows if len(rows) else ():
        written |= read_labels(Table("", rows), column).codes != NONE
    return int(written.sum())
