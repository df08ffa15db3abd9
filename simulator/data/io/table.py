"""A table as the user gave it, and messages that point into it."""

from dataclasses import dataclass, replace

import pandas as pd

from recloop.arrays import Array
from recloop.data.io.headers import ROLES, is_known_header, letters
from recloop.errors import InputError

_HOLD_IDS = ("user", "item", "creator")


@dataclass(frozen=True)
class Table:
    """Cells not yet interpreted. The index says where each row is, for messages."""

    name: str
    frame: pd.DataFrame
    row_word: str = "line"
    has_header: bool = True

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

    @property
    def header_in_doubt(self) -> bool:
        """Whether the header could as well be a first row of text ids."""
        known = sum(map(is_known_header, self.frame))
        above_numbers = any(cells.dtype.kind in "iuf" for _, cells in self.frame.items())
        return self.has_header and self.row_word == "line" and known < 2 and not above_numbers

    def without_header(self) -> "Table":
        """The same table, with its header as its first row."""
        first = pd.DataFrame([self.frame.columns], [self.frame.index[0] - 1], self.frame.columns)
        frame = pd.concat([first, self.frame])
        places = [str(place + 1) for place in range(frame.shape[1])]
        return replace(self, frame=frame.set_axis(places, axis=1), has_header=False)

    def label(self, column: str) -> str:
        return f'"{column}"' if self.has_header else f"column {column}"

    def first_rows(self) -> str:
        rows = self.frame.iloc[:50, :12].dropna(how="all").head(3).astype(object)
        return rows.map(lambda cell: f"{cell!s:.24}", "ignore").to_string(index=False, na_rep="")

    def lacks(self, what: str, remedy: str) -> InputError:
        found = ", ".join(f'"{column}"' for column in self.frame.columns[:30])
        return InputError(f"{self.name} has no {what}. Its columns are {found:.600}. {remedy}")

    def fault(self, position: int, column: str, problem: str) -> InputError:
        """The error for one cell."""
        place = f"{self.name}, {self.row_word} {self.frame.index[position]}"
        cells = self.frame[column].iloc[position : position + 1].dropna()
        label = column if self.has_header else f"column {column}"
        return InputError(f'{place}: {label} "{"".join(map(str, cells)):.80}" {problem}')
