"""Which column of a table plays which role, by the user's word or by its header."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from recloop.arrays import NONE
from recloop.data.engagement_types import code_types
from recloop.data.headerless import guess_columns
from recloop.data.ids import TEXT
from recloop.data.io.cells import read_labels
from recloop.data.io.headers import (
    OUTCOMES,
    RECEIVERS,
    ROLES,
    SENDERS,
    SLOT_ROLES,
    is_known_header,
    letters,
    stem,
)
from recloop.data.io.table import Table
from recloop.data.negatives import NO, YES
from recloop.data.options import TRIAL_ROLES, Columns
from recloop.errors import InputError


def find_columns(
    table: Table, chosen: Columns, of_people: bool = False, is_log: bool = True
) -> dict[str, str]:
    """By role. With `of_people`, a column of creators or of other users may stand as the item."""
    named = chosen.model_dump(exclude_none=True)
    found = {role: _chosen(table, role, name) for role, name in named.items()}
    if not table.has_header:
        found = guess_columns(table, found, is_log)
    for role in ROLES:
        if role not in found:
            # Watch time that is named as the value is still the weight.
            taken = [name for own, name in found.items() if name and own != "value"]
            free = Table(table.name, table.frame[:0].drop(columns=taken))
            column = _recognised(free, role)
            if role == "item" and stem(found["user"] or "") in SENDERS:
                # Beside `sender` and `receiver`, `content` is the message.
                column = next((name for name in free.frame if stem(name) in RECEIVERS), column)
            if role == "item" and of_people and not column:
                only = free.frame.columns[0] if free.frame.shape[1] == 1 else None
                column = _recognised(free, "creator") or _recognised(free, "user") or only
            found[role] = column if column and _suits(table, column, role) else None
    for role in ("user", "item"):
        if found[role] is None:
            remedy = f"Name it with --set data.columns.{role}=NAME"
            if not is_log:
                remedy = f'Give it the header "{role}", and one {role} in each row'
            elif table.row_word == "line" and sum(map(is_known_header, table.frame)) < 2:
                remedy += ", or by its place (1, 2, ...) if the file has no header"
            raise table.lacks(f"{role} column", f"{remedy}. It begins:\n{table.first_rows()}")
    if found["user"] == found["item"]:
        raise InputError(f'{table.name}: "{found["user"]}" cannot be both the user and the item')
    return {role: column for role, column in found.items() if column}


def find_pair_columns(
    table: Table, of_log: Columns, of_people: bool, with_time: bool = True
) -> dict[str, str]:
    """For lists, follows and ignored items. The log's own column names are recognised here too."""
    roles = ["time"] if with_time and of_log.time != "" else []
    return find_columns(table, _as_in_the_log(table, of_log, of_people, roles), of_people, False)


def find_answer_columns(
    table: Table, of_log: Columns, of_people: bool, is_trial: bool
) -> dict[str, str]:
    """The same for likes and a trial, with their outcome: a flag, or else a rating or a type."""
    roles = [role for role in TRIAL_ROLES if is_trial or role not in SLOT_ROLES]
    chosen = _as_in_the_log(table, of_log, of_people, roles)
    if table.has_header:
        columns = find_columns(table, chosen, of_people, False)
        free = [name for name in table.frame if name not in columns.values()]
        headers = {re.sub("^(is|was|has)", "", letters(name)): name for name in free}
        flag = _first_flag(table, [headers[word] for word in OUTCOMES if word in headers])
    else:
        flag = _first_flag(table, table.frame.columns[2:])
        try:
            columns = find_columns(table, chosen.model_copy(update={"engaged": flag}), of_people)
        except InputError:  # whose remedy, naming the columns by place, is for the log alone
            raise table.lacks("header", "Give it one, such as user,item,engaged.") from None
    if flag := columns.get("engaged", flag):
        columns.pop("rating", None)
        columns["engaged"] = flag
    return columns


def with_whole_times(table: Table, columns: dict[str, str]) -> Table:
    """Where the time is only the hour of the day, it gets the date from its own column."""
    clock, day = columns.get("time"), table.named("date")
    if not clock or not day or clock == day:
        return table
    written = table.frame[clock].dropna().head(100).astype(TEXT)
    if not written.str.match(r"\s*(\d\d?:\d\d|$)").all():
        return table
    days = table.frame[day].astype(TEXT)
    whole = days.str.cat(table.frame[clock].astype(TEXT), sep=" ").fillna(days)
    return replace(table, frame=table.frame.assign(**{clock: whole}))


def _as_in_the_log(table: Table, of_log: Columns, of_people: bool, roles: list[str]) -> Columns:
    """The log's names for the pair and these roles, where the table has them. No other is used."""
    named = {"user": of_log.user, "item": of_log.creator if of_people else of_log.item}
    named |= {role: getattr(of_log, role) for role in roles}
    chosen = {role: table.named(name) for role, name in named.items() if table.has_header}
    return Columns(**chosen | dict.fromkeys(ROLES.keys() - named.keys(), ""))


def _first_flag(table: Table, columns: Iterable[str]) -> str | None:
    for column in columns:
        codes, labels = read_labels(table, column)
        yes, no = (labels.str.lower().isin(words)[codes[codes != NONE]] for words in (YES, NO))
        # Under such a header, a total or a slip must not hide the flag. With none, it is a rating.
        mostly = table.has_header and no.any() and (yes | no).mean() > 0.5
        if mostly or (len(labels) and (yes | no).all()):
            return column
    return None


def _chosen(table: Table, role: str, name: str) -> str | None:
    if not name or table.named(name):
        return table.named(name)
    if name.isdecimal() and 0 < int(name) <= table.frame.shape[1] and table.has_header:
        return table.frame.columns[int(name) - 1]
    raise table.lacks(f'column "{name}"', f"Correct data.columns.{role}.")


def _recognised(table: Table, role: str) -> str | None:
    best = next(iter(table.candidates(role)), [])
    if len(best) > 1:
        raise InputError(
            f"{table.name}: the {role} could be any of {', '.join(best)}. "
            f"Choose with --set data.columns.{role}=NAME"
        )
    return best[0] if best else None


def _suits(table: Table, column: str, role: str) -> bool:
    """Headers such as `type` and `label` have other meanings too, so their values decide."""
    if role == "type":
        return code_types(read_labels(table, column)) is not None
    if role == "engaged":
        codes, labels = read_labels(table, column)
        flags = np.asarray(labels.str.lower().isin([*YES, *NO]))[codes[codes != NONE]]
        return bool(len(flags) and (flags.all() if letters(column) == "label" else flags.any()))
    return True
