"""Telling the quotation marks that enclose a value (RFC 4180) from those that are part of it.

CSV parsers take everything after a stray mark for one value, and so lose rows without a word.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from recloop.errors import InputError

_INSIDE_QUOTES = {False: r'(?:[^"]++|"")*+', True: r'(?:[^"\\]++|\\.|"")*+'}
"""By whether a backslash escapes a quotation mark, as it does in database dumps."""


class Record(NamedTuple):
    cells: list[str]
    stray: bool = False
    """Whether some value opens with a mark that does not enclose it."""
    lines: int = 1


def split_cells(text: str, delimiter: str, backslashes: bool = False) -> Record:
    """A mark is text, unless it opens a value and another closes that value.

    >>> split_cells('1,"a, b",12" single,"c', ",").cells
    ['1', 'a, b', '12" single', '"c']
    """
    found = _cell_pattern(delimiter, backslashes).findall(delimiter + text)
    escaped = r'[\\"](")|\\(\\)' if backslashes else r'"(")()'
    cells = [bare or re.sub(escaped, r"\1\2", quoted) for quoted, bare in found]
    stray = any(bare.lstrip(" ").startswith('"') for _, bare in found)
    return Record(cells, stray, text.count("\n") + 1)


def split_lines(lines: list[str], delimiter: str) -> list[list[str]]:
    """The cells of the record that begins on each line, before the table's width is known."""
    rows: list[list[str]] = []
    while (at := len(rows)) < len(lines):
        readings = _readings(lines[at], lambda: lines[at + 1 :], delimiter)
        record = next(readings, None) or split_cells(lines[at], delimiter)
        rows += [record.cells] + [[]] * (record.lines - 1)
    return rows


def read_record(
    line: str, following: Callable[[], Iterable[str]], delimiter: str, width: int
) -> Record:
    """The record that begins on `line`, and may go on in the `following` lines."""
    alone = split_cells(line, delimiter)
    if not alone.stray and len(alone.cells) == width:
        return alone
    unquoted = line.split(delimiter)
    head = unquoted if len(unquoted) == width else alone.cells
    for record in _readings(line, following, delimiter):
        if record.lines == 1 and len(record.cells) == width:
            return record
        if record.lines == 1 or len(record.cells) > width:
            continue
        # The line on which a value ends may hold all the other cells, and so look like a row.
        inner = islice(following(), record.lines - 1)
        rows = [text.split(delimiter) for text in inner if len(head) == width or '"' not in text]
        if not any(_is_like(head, row, width) for row in rows):
            return record
        if delimiter != "\t":
            raise InputError(
                "a quotation mark is left open, and would swallow lines that look like rows. "
                "Remove it, or save the table as Parquet."
            )
    if not alone.stray and len(unquoted) == width:
        # Tab-separated files seldom quote, so the two marks are in two titles.
        if delimiter == "\t":
            return Record(unquoted)
        raise InputError("the row is short of values, unless its quotation marks are text")
    if not alone.stray:
        return alone
    after = next((text for text in following() if text.strip()), line)
    fits = len(alone.cells) == width <= len(split_cells(after, delimiter).cells)
    if not fits and delimiter != "\t":
        raise InputError("a quotation mark is never closed")
    return alone


@cache
def _cell_pattern(delimiter: str, backslashes: bool) -> re.Pattern[str]:
    mark, gap = re.escape(delimiter), "" if delimiter == " " else " *"
    quoted = rf'{gap}"({_INSIDE_QUOTES[backslashes]})"{gap}(?={mark}|\Z)'
    return re.compile(rf"{mark}(?:{quoted}|([^{mark}]*))", re.DOTALL)


def _readings(
    line: str, following: Callable[[], Iterable[str]], delimiter: str
) -> Iterator[Record]:
    """The records that could begin on this line and have no stray mark, shortest first."""
    for backslashes in (False, True):
        if not (record := split_cells(line, delimiter, backslashes)).stray:
            yield record
    for backslashes in (False, True):
        cell, mark = _cell_pattern(delimiter, backslashes).pattern, re.escape(delimiter)
        opened = rf'{mark} *"{_INSIDE_QUOTES[backslashes]}\\?\Z'
        still_open = re.compile(rf"(?>{cell})*?{opened}", re.DOTALL)
        lines = [line]
        for text in following():
            if '"' in lines[-1] and not still_open.match(delimiter + "\n".join(lines)):
                break
            lines.append(text)
        if not (record := split_cells("\n".join(lines), delimiter, backslashes)).stray:
            yield record


def _is_like(row: list[str], other: list[str], width: int) -> bool:
    """Prose differs from a row by words in place of numbers, or by a space after each comma."""
    return len(other) == width and not any(
        (one.isdigit() and not re.search(r"\d", two)) or (one[0] == " " != two[0])
        for pair in zip(row, other, strict=False)
        for one, two in (pair, pair[::-1])
        if one and two
    )
