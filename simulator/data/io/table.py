"""A table as the user gave it, and the search for its columns."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from recloop.arrays import Array
from recloop.errors import InputError

THINGS = (
    *("movie", "film", "product", "video", "track", "song", "book", "article", "post", "tweet"),
    *("content", "artist"),
)
"""Headers of items that cannot be people of the same log."""

SENDERS = ("sender", "source", "src", "fromnode", "from")
RECEIVERS = ("followee", "followed", "friend", "receiver", "target", "dst", "tgt", "tonode", "to")

ROLES = {
    "user": (
        *("follower", "user", "uid", "customer", "viewer", "visitor", "member", "reader"),
        *("listener", *SENDERS),
    ),
    "item": ("item", "iid", *THINGS, *RECEIVERS),
    "rating": ("rating", "stars"),
    "weight": (
        *("weight", "plays", "playcount", "listens", "clicks", "count", "msplayed"),
        *("watchtime", "watchseconds", "watchedseconds", "secondswatched"),
        *("watchminutes", "watchedminutes", "minuteswatched"),
    ),
    "time": (
        *("timestamp", "time", "datetime", "date", "ts", "unixts", "unixtime", "timestampms"),
        *("createdat", "eventtime", "eventtimestamp", "eventdate"),
        *("watchedat", "playedat", "viewedat", "ratedat", "startedat"),
    ),
    "type": ("type", "eventtype", "engagementtype", "engagement", "action", "event"),
    "engaged": ("engaged", "clicked", "click", "isclick", "label"),
    "creator": ("creator", "director", "author"),
}
"""The headers that each role is recognised by, in order of preference."""

_HOLD_IDS = ("user", "item", "creator")
_KNOWN = {name for names in ROLES.values() for name in names}


@dataclass(frozen=True)
class Table:
    """Cells not yet interpreted. The index says where each row is, for messages."""

    name: str
    frame: pd.DataFrame
    row_word: str = "line"
    has_header: bool = True

    def find(self, role: str, chosen: str | None = None) -> str | None:
        """The column that plays `role`: the one that the user chose, or else a recognised one."""
        if chosen is not None:
            if chosen and not self.named(chosen):
                raise self.lacks(f'column "{chosen}"', f"Correct data.columns.{role}.")
            return self.named(chosen)
        for matches in self.candidates(role):
            if len(matches) > 1:
                raise InputError(
                    f"{self.name}: the {role} could be any of {', '.join(matches)}. "
                    f"Choose with --set data.columns.{role}=NAME"
                )
            return matches[0]
        return None

    def named(self, name: str | None) -> str | None:
        """The column with this header or, failing that, the one that differs only in spelling."""
        if not name or name in self.frame:
            return name or None
        alike = [column for column in self.frame if letters(column) == letters(name) != ""]
        return alike[0] if len(alike) == 1 else None

    def candidates(self, role: str) -> list[list[str]]:
        """The columns recognised for a role, best first, with equally good ones together."""
        # Of `movie_id` and `movie`, the first is the id and the second a title.
        endings = ("id", "") if role in _HOLD_IDS else ("",)
        spellings = [name + ending for name in ROLES[role] for ending in endings]
        found = [[name for name in self.frame if letters(name) == word] for word in spellings]
        return [matches for matches in found if matches]

    def rows(self, kept: Array) -> "Table":
        return self if kept.all() else replace(self, frame=self.frame[kept])

    def without_header(self) -> "Table":
        """The same table, had its header been taken for its first row."""
        first = pd.DataFrame([self.frame.columns], [self.frame.index[0] - 1], self.frame.columns)
        frame = pd.concat([first, self.frame.astype("str")])
        places = [str(place + 1) for place in range(frame.shape[1])]
        return replace(self, frame=frame.set_axis(places, axis=1), has_header=False)

    def lacks(self, what: str, remedy: str) -> InputError:
        found = ", ".join(f'"{column}"' for column in self.frame.columns[:30])
        return InputError(f"{self.name} has no {what}. Its columns are {found:.600}. {remedy}")

    def fault(self, position: int, column: str, problem: str) -> InputError:
        """The error for one cell."""
        place = f"{self.name}, {self.row_word} {self.frame.index[position]}"
        value = self.frame[column].iloc[position : position + 1].astype("str").fillna("").iloc[0]
        label = column if self.has_header else f"column {column}"
        return InputError(f'{place}: {label} "{value:.80}" {problem}')


def is_known_header(cell: str) -> bool:
    word = letters(cell)
    return word == "id" or word in _KNOWN or word.removesuffix("id") in _KNOWN


def letters(header: str) -> str:
    """`User ID`, `userId` and `user_id:token` are all `userid`."""
    return re.sub(r" \(\d+\)$|[\W_]", "", header.partition(":")[0]).lower()


def stem(header: str) -> str:
    return letters(header).removesuffix("id")


def distinct_headers(headers: list[str]) -> list[str]:
    """Headers with blanks numbered by place, and repeats told apart."""
    names = [header.strip() or str(place) for place, header in enumerate(headers, 1)]
    return [
        name if name not in names[:place] else f"{name} ({place + 1})"
        for place, name in enumerate(names)
    ]
