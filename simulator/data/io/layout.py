"""Working out how a text file is laid out, from its opening lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from recloop.data.io.table import is_known_header

_SEPARATORS = ("\t", ",", ";", "|", " ")
_UNIT = "\x1f"  # stands in for `::`, since the parser takes a separator of one character
_COMMENT = re.compile(r"(?m)^[#%]+(?:[ \t].*)?$")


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
        """What separates values in `tidy` text."""
        return _UNIT if self.separator == "::" else self.separator

    def tidy(self, text: str) -> str:
        """The same number of lines, with no comments and one character between values."""
        if self.comments and ("#" in text or "%" in text):
            text = _COMMENT.sub("", text)
        if self.separator == " ":
            text = text.replace("\t", " ")
            while "  " in text:
                text = text.replace("  ", " ")
            return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
        if self.quoted and f'{self.separator} "' in text:
            # The parser sees a quotation mark only if it comes straight after the separator.
            mark = re.escape(self.separator)
            spaced = rf'(?m)((?:^|{mark}) *)("(?:[^"]|"")*")'
            text = re.sub(spaced, lambda cell: cell[1].rstrip(" ") + cell[2], text)
        return text.replace(self.separator, self.delimiter)

    def cells(self, line: str) -> list[str]:
        """The values in a line of `tidy` text."""
        quoted = self.quoted and '"' in line
        row = (
            next(csv.reader([line], delimiter=self.delimiter))
            if quoted
            else line.split(self.delimiter)
        )
        return [cell.strip() for cell in row]

    def rows(self, lines: list[str]) -> list[list[str]]:
        return [self.cells(self.tidy(line)) for line in lines]


def find_layout(lines: list[str]) -> Layout:
    commented = next((n for n, line in enumerate(lines) if _is_content(line)), len(lines))
    comments = any(map(_COMMENT.match, lines[:commented]))
    content = [line for line in lines if _is_content(line)]
    if 2 * sum("::" in line for line in content) > len(content) and not _is_address(content):
        separator = "::"
    else:
        separator = max(_SEPARATORS, key=lambda mark: _merit(mark, content))
    plain = Layout(separator, quoted=separator != "::", comments=comments or separator == " ")
    rows = plain.rows(lines)
    first, has_header = _find_start(rows)
    width = max(len(rows[first]), 0 if has_header else _usual_width(rows))
    headers = rows[first] if has_header else [""] * width
    if comments and not has_header:
        # Edge lists name their columns in the last comment.
        named = plain.rows([lines[commented - 1].lstrip("#% \t")])[0]
        headers = named if len(named) == width and _known_headers(named) > 1 else headers
    return Layout(separator, tuple(headers), first + has_header, plain.quoted, plain.comments)


def _is_content(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)


def _is_address(lines: list[str]) -> bool:
    """Whether `::` is only part of a value, such as a network address, in another kind of file."""
    return any(_merit(mark, lines)[0] for mark in _SEPARATORS[:-1])


def _merit(separator: str, lines: list[str]) -> tuple[bool, bool, int]:
    """A separator should reveal a header or, failing that, split the most lines alike."""
    rows = Layout(separator).rows(lines)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    alike = max(widths.values(), default=0)
    has_header = any(
        _known_headers(row) > 1
        and not any(mark in cell for cell in row for mark in "\t;|")
        and (widths[len(row)] == alike or all(map(_is_word, row)))
        for row in rows
    )
    return has_header, separator != " " and 2 * alike >= len(rows), alike


def _is_word(cell: str) -> bool:
    return is_known_header(cell) or not cell


def _known_headers(row: list[str]) -> int:
    return sum(map(is_known_header, row))


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if sum(map(bool, row)) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def _find_start(rows: list[list[str]]) -> tuple[int, bool]:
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
    first = next((line for line in table if all(rows[line][:2])), table[0])
    return first, not _has_number(rows[first])


def _has_number(row: list[str]) -> bool:
    return any(re.fullmatch(r"[-+]?[\d.,]*\d", cell) for cell in row)
