"""Telling the quotation marks that enclose a value (RFC 4180) from those that are part of it.

CSV parsers take everything after a stray mark for one value, and so lose rows without a word.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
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


def read_record(
    line: str, following: Callable[[], Iterable[str]], delimiter: str, width: int
) -> Record:
    """The record that begins on `line`, and may go on in the `following` lines."""
    alone = [split_cells(line, delimiter, backslashes) for backslashes in (False, True)]
    for record in alone:
        if not record.stray and len(record.cells) == width:
            return record
    if not alone[0].stray:
        # Tab-separated files seldom quote, so two marks may just be in two titles.
        as_text = delimiter == "\t" and line.count("\t") == width - 1
        return Record(line.split("\t")) if as_text else alone[0]
    head = alone[0].cells
    for backslashes in (False, True):
        lines = _up_to_closing_quote(line, following(), delimiter, backslashes)
        record = split_cells("\n".join(lines), delimiter, backslashes)
        if record.stray or len(record.cells) > width:
            continue
        # The last line of a value can hold all the other cells, and so proves nothing by itself.
        inner = lines[1:] if len(head) == width else lines[1:-1]
        if not any(_is_like(head, text.split(delimiter), width) for text in inner):
            return record
        if delimiter != "\t":
            raise InputError(
                "a quotation mark is left open, and would swallow lines that look like rows. "
                "Remove it, or save the table as Parquet."
            )
    after = next((text for text in following() if text.strip()), line)
    fits = len(head) == width <= len(split_cells(after, delimiter).cells)
    if not fits and delimiter != "\t":
        raise InputError("a quotation mark is never closed")
    return alone[0]


@cache
def _cell_pattern(delimiter: str, backslashes: bool) -> re.Pattern[str]:
    mark, gap = re.escape(delimiter), "" if delimiter == " " else " *"
    quoted = rf'{gap}"({_INSIDE_QUOTES[backslashes]})"{gap}(?={mark}|\Z)'
    return re.compile(rf"{mark}(?:{quoted}|([^{mark}]*))", re.DOTALL)


def _up_to_closing_quote(
    line: str, following: Iterable[str], delimiter: str, backslashes: bool
) -> list[str]:
    cell, mark = _cell_pattern(delimiter, backslashes).pattern, re.escape(delimiter)
    opened = rf'{mark} *"{_INSIDE_QUOTES[backslashes]}\\?\Z'
    still_open = re.compile(rf"(?>{cell})*?{opened}", re.DOTALL)
    lines = [line]
    for text in following:
        if '"' in lines[-1] and not still_open.match(delimiter + "\n".join(lines)):
            break
        lines.append(text)
    return lines


def _is_like(row: list[str], other: list[str], width: int) -> bool:
    """Prose differs from a row by words in place of numbers, or by a space after each comma."""
    return len(other) == width and not any(
        (one.isdigit() and not re.search(r"\d", two)) or (one[0] == " " != two[0])
        for pair in zip(row, other, strict=False)
        for one, two in (pair, pair[::-1])
        if one and two
    )
