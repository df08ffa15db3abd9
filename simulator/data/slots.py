"""The slot in which each item was shown: its rank, and the propensity of showing it there."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import Floats, Mask
from recloop.data.interactions import Interactions
from recloop.data.io.cells import read_numbers_or_blanks
from recloop.data.io.headers import SLOT_ROLES, letters
from recloop.data.io.table import Table
from recloop.data.options import Columns
from recloop.errors import InputError
from recloop.events import Events

_LAST_RANK = 100_000
_SHOULD_BE = {
    "rank": f"a whole number from 0 or 1 to {_LAST_RANK:,}",
    "propensity": "a probability above 0 and at most 1",
}


def recognise_slots(table: Table, columns: Mapping[str, str], chosen: Columns) -> dict[str, str]:
    """By header, the columns of rank and propensity that are not among `columns` or turned off."""
    free = {letters(name): name for name in table.frame if name not in columns.values()}
    return {
        role: found[0]
        for role, headers in SLOT_ROLES.items()
        if role not in columns
        and getattr(chosen, role) != ""
        and (found := [free[header] for header in headers if header in free])
    }


def with_slots(
    log: Interactions,
    rows: Table,
    columns: Mapping[str, str],
    kept: Mask | None = None,
    guessed: Collection[str] = (),
) -> tuple[Interactions, dict[str, str]]:
    """The log with its ranks and propensities, and `columns` less those that gave none.

    Only the `kept` rows need a slot. A `guessed` role is given up if its values do not suit.
    """
    found = {}
    for role in SLOT_ROLES:
        try:
            if role in columns and (own := _read(log, rows, columns[role], role, kept)) is not None:
                found[role] = own
        except InputError:
            if role not in guessed:
                raise
    used = {role: name for role, name in columns.items() if role in found or role not in SLOT_ROLES}
    events = replace(
        log.events,
        ranks=found["rank"].astype(np.int32) if "rank" in found else None,
        propensities=found["propensity"].astype(np.float32) if "propensity" in found else None,
    )
    return replace(log, events=events), used


def count_from_one(logs: Sequence[Interactions]) -> bool:
    """Shift the ranks of all the logs in place if any has a rank 0, and say whether one had."""
    columns = [log.events.ranks for log in logs if log.events.ranks is not None]
    from_zero = any((ranks == 0).any() for ranks in columns)
    for ranks in columns:
        ranks += from_zero
    return from_zero


def _read(
    log: Interactions, rows: Table, column: str, role: str, kept: Mask | None
) -> Floats | None:
    numbers = read_numbers_or_blanks(rows, column, kept)
    if np.isnan(numbers).all():
        return None
    numbers = _filled(log.events, numbers, falling=role == "propensity")
    if role == "rank":
        suits = (numbers >= 0) & (numbers <= _LAST_RANK) & (numbers == numbers.round())
    else:
        suits = (numbers >= np.finfo(np.float32).tiny) & (numbers <= 1)
    if not (fine := suits if kept is None else suits | ~kept).all():
        problem = f'should be {_SHOULD_BE[role]}. Set data.columns.{role}="" to use none'
        raise rows.fault(int(fine.argmin()), column, problem)
    return np.where(suits, numbers, 1)


def _filled(events: Events, numbers: Floats, falling: bool) -> Floats:
    """A blank, as on a click, takes the number of its pair's latest row before it, or the next."""
    if not np.isnan(numbers).any():
        return numbers
    # Among rows of one moment the most prominent slot comes last, whatever the file's order.
    pairs, times = events.pairs(), [] if events.times is None else [events.times]
    order = np.lexsort([numbers if falling else -numbers, *times, pairs])
    earlier = pd.Series(numbers[order]).groupby(pairs[order]).ffill()
    filled = np.empty_like(numbers)
    filled[order] = earlier.groupby(pairs[order]).bfill()
    return filled
