"""Rows that record no engagement: impressions, dislikes, skips, returns and distrust."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recloop.arrays import Mask
from recloop.data.interactions import Interactions
from recloop.data.io.cells import read_labels
from recloop.data.io.headers import ROLES, letters, words
from recloop.data.io.notation import to_numbers
from recloop.data.io.table import Table
from recloop.data.options import DataOptions

YES = ("1", "1.0", "true", "yes", "t", "y")
NO = ("0", "0.0", "false", "no", "f", "n", "-1", "-1.0")
SIGNED = ("quantity", "qty", "sign", "trust", "vote")
"""Headers of numbers that mean a return or distrust when they are below 0."""

_SHOWN = {"impression", "impressions", "shown", "exposure", "exposed", "displayed"}
_NOT_CLICKED = ("noclick", "notclicked")
_REJECTED = {
    *("dislike", "dislikes", "disliked", "unlike", "unliked", "hate", "downvote", "downvoted"),
    *("skip", "skips", "skipped", "dismiss", "dismissed", "distrust", "unfollow", "unsubscribe"),
    *("return", "returns", "returned", "refund", "refunded", "cancel", "cancelled", "canceled"),
    *("remove", "removed", "thumbsdown", "notinterested", *_NOT_CLICKED),
}
_ONLY_AS_A_WHOLE = {
    *("hide", "hidden", "block", "blocked", "mute", "ignore", "ignored", "negative", "down"),
}
_REVERSING = {"no", "not", "undo", "click", "clicked", "visit"}
_NAME_AN_EVENT = (
    *ROLES["type"],
    *("eventname", "actiontype", "interaction", "interactiontype", "activity", "activitytype"),
    *("behavior", "behaviortype", "behaviour", "behaviourtype", "feedback", "feedbacktype"),
    *("reaction", "label", "vote", "status", "orderstatus", "transactiontype", "thumb", "thumbs"),
)
_MOST_NAMES = 200  # a column with more holds free text


class Refusal(NamedTuple):
    """The rows in which an item was shown or turned down, as one column tells."""

    column: str
    reason: str
    rows: Mask
    of_all_shown: bool = False
    """Whether such rows are written for all that is shown, unlike dislikes or skips."""


@dataclass(frozen=True)
class Negatives:
    """Which of a table's rows are no engagement."""

    size: int
    refusals: Sequence[Refusal]
    returns: Sequence[tuple[str, Mask]]
    """By reason, the rows that are no showing either."""

    @cached_property
    def unwanted(self) -> Mask:
        return self._any(refusal.rows for refusal in self.refusals)

    @cached_property
    def kept(self) -> Mask:
        """The rows that are engagements or ignored items."""
        return self.unwanted | ~self._any(rows for _, rows in self.returns)

    def split(self, log: Interactions, flagged: bool) -> tuple[Interactions, Interactions | None]:
        """The engagements, and the items that were shown and ignored or disliked."""
        engaged = log.without_any([*((r.reason, r.rows) for r in self.refusals), *self.returns])
        if not self.unwanted.any():
            return engaged, None
        seen = replace(log.events, ratings=None, types=None, weights=None, values=None)
        seen = seen[self.unwanted]
        if not flagged:
            # An impression has a row of its own even if a click followed it.
            seen = seen[~seen.isin(engaged.events)]
        return engaged, replace(log, events=seen)

    def _any(self, masks: Iterable[Mask]) -> Mask:
        marked = np.zeros(self.size, bool)
        for marks in masks:
            marked |= marks
        return marked


def is_negative_type(name: str, chosen: Iterable[str] | None = None) -> bool:
    """Whether it is one of the `chosen` types or, by default, names something that is unwanted.

    >>> [is_negative_type(name) for name in ("Impressions", "track_skipped", "not skipped", "like")]
    [True, True, False, False]
    """
    if chosen is not None:
        return words(name) in map(words, chosen)
    parts, known = words(name), _SHOWN | _REJECTED
    among = len(parts) <= 4 and not known.isdisjoint(parts) and _REVERSING.isdisjoint(parts)
    return among or letters(name) in known | _ONLY_AS_A_WHOLE


def not_engaged(
    table: Table, columns: Mapping[str, str], options: DataOptions
) -> Iterator[Refusal]:
    """The rows in which an item was shown or turned down, for each reason."""
    if "engaged" in columns:
        flag = columns["engaged"]
        yield Refusal(flag, "shown without engagement", ~_read_flags(table, flag), True)
    for column in table.frame if options.ignored_types != [] else ():
        spare = column not in columns.values()
        names_events = spare and letters(column) in _NAME_AN_EVENT and options.columns.type != ""
        if column == columns.get("type") or names_events:
            codes, labels = read_labels(table, column)
            names = [
                label
                for label in (labels if len(labels) <= _MOST_NAMES or not spare else ())
                if all(is_negative_type(n.strip(), options.ignored_types) for n in label.split("|"))
                and label not in (options.types or ())
            ]
            reason = f"of no engagement ({', '.join(names):.120})"
            rows = np.append(labels.isin(names), False)[codes]
            yield Refusal(column, reason, rows, any(map(_names_a_showing, names)))
        elif spare and options.ignored_types is None:
            name = letters(column).removeprefix("is").removeprefix("was")
            # Beside a flag for engagement, a like is only one kind of it.
            if name in _REJECTED or (name == "liked" and "engaged" not in columns):
                codes, labels = read_labels(table, column)
                flags, liked = labels.str.lower(), name == "liked"
                if flags.isin([*YES, *NO]).all():
                    marked = np.append(flags.isin(NO if liked else YES), False)[codes]
                    yield Refusal(column, f'{"not " * liked}marked "{column}"', marked)


def signed_in(
    table: Table, columns: Mapping[str, str], headers: Sequence[str] = SIGNED
) -> list[str]:
    """The columns with such headers and no role. A quantity that is the value still counts."""
    taken = {column for role, column in columns.items() if role != "value"}
    return [column for column in table.frame if letters(column) in headers and column not in taken]


def below_zero(table: Table, columns: Iterable[str]) -> Iterator[tuple[str, Mask]]:
    for column in columns:
        codes, labels = read_labels(table, column)
        reason = f"with {table.label(column)} below 0 (returns or distrust)"
        yield reason, np.append(to_numbers(labels) < 0, False)[codes]


def _names_a_showing(name: str) -> bool:
    return not _SHOWN.isdisjoint(words(name)) or letters(name) in _NOT_CLICKED


def _read_flags(table: Table, column: str) -> Mask:
    codes, labels = read_labels(table, column)
    flags = labels.str.lower()
    yes = np.asarray(flags.isin(YES)) | (to_numbers(labels) >= 1)
    if not (known := np.append(yes | flags.isin(NO), True)[codes]).all():
        problem = 'should be 0 or 1, or true or false. Set data.columns.engaged="" to use none'
        raise table.fault(int(known.argmin()), column, problem)
    return np.append(yes, False)[codes]
