"""Finding a text file's separator and header from its opening lines."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from recloop.data.io.headers import is_known_header
from recloop.data.io.quoting import split_lines

_SEPARATORS = ("\t", ",", ";", "|", " ")
_COMMENT = re.compile(r"(?m)^[#%]+(?:[ \t].*)?$")
_NUMBER_OR_DATE = re.compile(r"[-+]?[\d.,]*\d|\d+[-/.]\w+[-/.]\d+.*")


@dataclass(frozen=True)
class Layout:
    separator: str
    headers: tuple[str, ...] = ()
    """One for each column; blank where the file gives none."""
    skip: int = 0
    """The lines above the first row."""
    quoted: bool = True
    comments: bool = False

    @property
    def delimiter(self) -> str:
        """What separates values in `tidy` text, since the parser takes only one character."""
        return "\x1f" if self.separator == "::" else self.separator

    def tidy(self, text: str) -> str:
        """The same number of lines, with no comments and one character between values."""
        # Old Windows programs end a file with Ctrl-Z, and joined files keep their byte-order marks.
        text = text.rstrip("\x1a").replace("\ufeff", "")
        if self.comments and ("#" in text or "%" in text):
            text = _COMMENT.sub("", text)
        if self.separator != " ":
            return text.replace(self.separator, self.delimiter)
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
        return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")

    def rows(self, lines: list[str]) -> list[list[str]]:
        rows = split_lines(list(map(self.tidy, lines)), self.delimiter)
        return [[cell.strip() for cell in row] for row in rows]


def find_layout(lines: list[str]) -> Layout:
    content = [line for line in lines if line.strip() and not _COMMENT.match(line)]
    opening = lines[: lines.index(content[0])] if content else lines
    comments = [line for line in opening if line.strip()]
    merits = {mark: _merit(mark, content) for mark in _SEPARATORS}
    separator = max(merits, key=merits.__getitem__)
    # After another separator, or under a header with one, `::` is part of a value.
    colons = sum(bool(re.match(r'[^\t,;|"]*::', line)) for line in content)
    if 2 * colons > len(content) and not merits[separator][0]:
        separator = "::"
    layout = Layout(
        separator, quoted=separator != "::", comments=bool(comments) or separator == " "
    )
    rows = layout.rows(lines)
    first, has_header = find_start(rows)
    headers = rows[first] if has_header else [""] * max(len(rows[first]), _usual_width(rows))
    if comments and not has_header:
        # Edge lists name their columns in the last comment.
        named = layout.rows([comments[-1].lstrip("#% \t")])[0]
        headers = named if len(named) == len(headers) and _known_headers(named) > 1 else headers
    return replace(layout, headers=tuple(headers), skip=first + has_header)


def find_start(rows: list[list[str]]) -> tuple[int, bool]:
    """The first line of the table proper, below any title, and whether it is a header."""
    usual = _usual_width(rows)
    table = [
        line
        for line, row in enumerate(rows)
        if sum(map(bool, row)) >= min(2, usual) and (len(row) >= usual or _has_number(row[:1]))
    ]
    # The search for known headers ends at the first line that is plainly a row.
    for least in (2, 1):
        for line in table:
            if _known_headers(rows[line]) >= least and (least > 1 or not _has_number(rows[line])):
                return line, True
            if _has_number(rows[line][:1]) or (least == 1 and all(rows[line][:usual])):
                break
    if not table:
        return 0, False
    first = table[0]
    # A header may be narrower than the rows, and pandas numbers columns that have no name.
    if headers := [line for line in range(first) if _known_headers(rows[line]) > 1]:
        return headers[-1], True
    if usual > 3 and rows[first] == [str(place) for place in range(usual)] and len(table) > 1:
        return table[1], False
    # Ids such as `u1, i7` are no header if the last row is written alike.
    forms = [[re.sub(r"\d+", "0", cell) for cell in rows[at][:2]] for at in (first, table[-1])]
    are_ids = forms[0] == forms[1] and all("0" in form for form in forms[0])
    return first, not (are_ids or _has_number(rows[first]))


def _merit(separator: str, lines: list[str]) -> tuple[bool, bool, int]:
    """A separator should reveal a header or, failing that, split the most lines alike."""
    rows = list(filter(None, Layout(separator).rows(lines)))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    alike = max(widths.values(), default=0)
    has_header = any(
        _known_headers(row) > 1
        and not any(mark in cell for cell in row for mark in "\t;|")
        and (widths[len(row)] == alike or _known_headers(row) == sum(map(bool, row)))
        for row in rows
    )
    return has_header, separator != " " and 2 * alike >= len(rows), alike


def _known_headers(row: list[str]) -> int:
    return sum(map(is_known_header, row))


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _has_number(row: list[str]) -> bool:
    return any(map(_NUMBER_OR_DATE.fullmatch, row))
