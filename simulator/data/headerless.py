"""The columns of a table with no header, where only one reading is plausible.

That reading is a user, an item, and then columns whose values show what they are.
"""

import numpy as np
import pandas as pd

from recloop.arrays import NONE
from recloop.data.engagement_types import MOST_TYPES
from recloop.data.io.cells import read_labels
from recloop.data.io.delimited import ONE_PAIR_A_LINE
from recloop.data.io.notation import are_unix_times, numbers_to_seconds, to_numbers
from recloop.data.io.table import Table
from recloop.data.negatives import is_negative_type
from recloop.errors import InputError

_ROWS_LOOKED_AT = 20_000
_TOP_RATING, _MOST_STEPS = 10, 21
_USUAL_TYPES = ("rt", "mt", "re", "view", "click", "like", "play", "buy", "purchase", "share")
_NO_IDS = ("date", "fraction", "several")


def guess_columns(
    table: Table, named: dict[str, str | None], is_log: bool
) -> dict[str, str | None]:
    """The `named` columns and the guessed ones, by role. Stops and asks if there is doubt."""
    found, spare = dict(named), [column for column in table.frame if column not in named.values()]
    ids = {role: spare.pop(0) for role in ("user", "item") if role not in found and spare}
    found |= ids
    if not found.get("user") or not found.get("item"):
        return found
    sample = Table(table.name, table.frame[:: len(table.frame) // _ROWS_LOOKED_AT + 1])
    kinds = {column: _kind(sample, column) for column in [*ids.values(), *spare]}
    roles: dict[str, list[str]] = {}
    for column in spare:
        role = {"date": "time", "unix": "time"}.get(kinds[column], kinds[column])
        if role == "constant":
            role = "unused" if "rating" in roles or found.get("rating") else "rating"
        elif role == "prose" and roles:
            role = "unused"
        if not is_log:
            role = _role_in_pairs(table, str(found["user"]), column, role)
        roles.setdefault(role, []).append(column)
    roles.pop("unused", None)
    usable = ("rating", "time", "type") if is_log else ("rank", "score", "time")
    clear = {role: columns[0] for role, columns in roles.items() if len(columns) == 1}
    clear = {role: column for role, column in clear.items() if role in usable}
    no_ids = (*_NO_IDS, "unix") if "time" in roles else _NO_IDS
    doubts = [column for column in ids.values() if kinds[column] in no_ids]
    doubts += [column for role in roles.keys() - clear.keys() for column in roles[role]]
    if doubts and ids:
        raise _ask(table, min(doubts, key=int), is_log)
    if doubts:
        clear.pop("rating", None)  # among unknown columns, small numbers could be anything
    return clear | found


def _kind(table: Table, column: str) -> str:
    codes, labels = read_labels(table, column)
    if labels.empty:
        return "unused"

    def mostly(marks: np.ndarray) -> bool:
        return bool(np.asarray(marks)[codes[codes != NONE]].mean() > 0.5)

    if mostly(labels.str.match(r"(?:\d+[-/.]\w+[-/.]\d+(?:$|[ T])|\w{3} \w{3} \d\d \d\d:)")):
        return "date"
    if mostly(labels.str.match(r"[^ ]+(?:[\t;|].*\d| +\d+ +\d+)$")):
        return "several"
    numbers = to_numbers(labels)
    if not mostly(np.isfinite(numbers)):
        usual = any(name.lower() in _USUAL_TYPES or is_negative_type(name) for name in labels[:99])
        if usual and len(labels) <= MOST_TYPES:
            return "type"
        return "prose" if mostly(labels.str.contains(r"\S \S+ \S")) else "unknown"
    scale = np.unique(numbers[np.isfinite(numbers)])
    # Noughts and ones could be ratings, or say whether there was a click.
    if abs(scale).max() <= _TOP_RATING and len(scale) <= _MOST_STEPS and list(scale) != [0, 1]:
        return "rating" if len(scale) > 1 else "constant"
    if are_unix_times(numbers_to_seconds(scale.copy(), are_dates=False)).mean() > 0.95:
        return "unix"
    return "fraction" if (scale % 1).any() else "unknown"


def _role_in_pairs(table: Table, user: str, column: str, role: str) -> str:
    """Beside a user and an item, a column may rank or score them. It must not be more items."""
    if role in ("time", "unused", "fraction"):
        return "score" if role == "fraction" else role
    users, (codes, labels) = read_labels(table, user).codes, read_labels(table, column)
    written = (users != NONE) & (codes != NONE)
    lists = pd.Series(to_numbers(labels)[codes[written]]).groupby(users[written])
    if lists.ngroups == written.sum() and len(labels) > 1:
        return "unknown"
    first, sizes = lists.min(), lists.size()
    in_turn = (lists.max() - first + 1 == sizes) & (lists.nunique() == sizes) & first.isin([0, 1])
    return "rank" if in_turn.all() else "unused" if role in ("rating", "type") else role


def _ask(table: Table, column: str, is_log: bool) -> InputError:
    remedy = "Give it a header, such as user,item."
    if is_log:
        remedy = (
            "Name the columns by their places, as in --set data.columns.user=1 "
            "--set data.columns.item=2, and likewise any rating, weight, time, type or engaged."
        )
    return InputError(
        f"{table.name} has no header, and it is not clear what column {column} holds. It begins:\n"
        f"{table.first_rows()}\n{remedy} {ONE_PAIR_A_LINE}"
    )
