"""The sentences that say how a table was read, and what was left out of it."""

from collections.abc import Collection, Mapping

from recloop.data.dataset import Dataset
from recloop.data.io.table import Table

_MOST_NAMED = 6


def reading_notes(data: Dataset) -> list[str]:
    """How the log was read, and what was left out. Nothing for a synthetic world."""
    if data.synthetic or not data.read_as:
        return []
    return [f"Read {'; '.join(data.read_as)}.", describe_left_out(data.left_out)]


def describe_left_out(counts: Mapping[str, int], of: str = "") -> str:
    rows = [f"{count:,} row{'s' * (count != 1)} {reason}" for reason, count in counts.items()]
    return f"Left out{of}: {'; '.join(rows) or 'nothing'}."


def describe_columns(table: Table, columns: Mapping[str, str], named: Collection[str] = ()) -> str:
    """Such as `log.csv with "who" as user and "what" as item`. The user `named` some roles."""
    roles = {column: role for role, column in reversed(list(columns.items()))}
    if (worth := columns.get("value")) and list(columns.values()).count(worth) > 1:
        both = [role for role, column in columns.items() if column == worth]
        roles[worth] = f"both {' and '.join(sorted(both))}"
    used = [f"{table.label(c)} as {roles[c]}" for c in table.frame if c in roles]
    unused = [table.label(column) for column in table.frame if column not in roles]
    if len(unused) > _MOST_NAMED:
        unused[_MOST_NAMED - 1 :] = [f"{len(unused) - _MOST_NAMED + 1} more"]
    guessed = [r for c in table.frame for r in columns if columns[r] == c and r not in named]
    remarks = []
    if guessed and not table.has_header:
        remarks.append(f"no header, so guessed: {', '.join(guessed)}")
    remarks += [f"not used: {', '.join(unused)}"] if unused else []
    if (above := int(table.frame.index[0]) - 1 - table.has_header) > 0:
        remarks.append(f"{above} line{'s' * (above != 1)} above the table skipped")
    brackets = f" ({'; '.join(remarks)})" if remarks else ""
    return f"{table.name} with {', '.join(used[:-1])} and {used[-1]}{brackets}"
