"""Splitting delimited text into columns, a block at a time, which keeps memory low."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recloop.arrays import Mask
from recloop.data.ids import from_arrow
from recloop.data.io.files import open_text
from recloop.data.io.headers import TYPE_SUFFIX, distinct_headers, letters
from recloop.data.io.layout import Layout
from recloop.data.io.quoting import Record, read_record
from recloop.data.io.table import Table
from recloop.errors import InputError
from recloop.memory import release_memory

BLOCK = 2**23
ONE_PAIR_A_LINE = "If a line is a user and all of their items, save one user and one item a line."
_MOST_LINES_IN_A_VALUE = 2000


def read_delimited(path: Path, layout: Layout) -> Table:
    """Every cell as written, indexed by line number."""
    chunks: list[list[pa.Array]] = [[] for _ in layout.headers]
    first = line = layout.skip + 1
    with open_text(path) as stream:
        for _ in range(layout.skip):
            stream.readline()
        while text := stream.read(BLOCK):
            block = _split(layout.tidy(text + stream.readline()), stream, layout, path.name, line)
            line += len(block)
            for column, cells in zip(chunks, block.columns, strict=True):
                column += map(_compact, cells.chunks)
    headers = distinct_headers([TYPE_SUFFIX.sub("", header) for header in layout.headers])
    columns = {}
    for header, written in zip(headers, layout.headers, strict=True):
        cells = _joined(chunks.pop(0))
        # Separators at the ends of lines make columns with no header and no values.
        if written or cells.null_count < len(cells):
            columns[header] = _as_series(cells, written)
    if all(column.isna().all() for column in columns.values()):
        raise InputError(f"{path.name} has a header but no rows")
    frame = pd.DataFrame(columns, copy=False)
    frame.index = pd.RangeIndex(first, line)
    release_memory()
    return Table(path.name, frame, has_header=any(layout.headers))


def _split(text: str, stream: TextIO, layout: Layout, name: str, first_line: int) -> pa.Table:
    """A row for each line. Arrow parses them all, once the irregular ones have been rewritten."""
    content = text.encode() or b"\n"
    if not (layout.quoted and '"' in text) or _are_regular([content], layout)[0]:
        with suppress(pa.ArrowInvalid):
            return _parse(content, layout)
    lines = text.removesuffix("\n").split("\n")
    regular, width = _are_regular(lines, layout).tolist(), len(layout.headers)

    def after(start: int) -> Iterator[str]:
        for at in range(start + 1, start + _MOST_LINES_IN_A_VALUE):
            if at == len(lines):
                if not (more := stream.readline()):
                    return
                lines.append(layout.tidy(more).removesuffix("\n"))
                regular.append(False)
            yield lines[at]

    for at, line in enumerate(lines):
        if regular[at] or not line:
            continue
        try:
            if layout.quoted and '"' in line:
                record = read_record(line, partial(after, at), layout.delimiter, width)
            else:
                record = Record(line.split(layout.delimiter))
            if record.stray and layout.delimiter != "\t":
                _check_ids(record.cells, layout)
            # A value's other lines stay as empty rows, so that line numbers hold.
            lines[at : at + record.lines] = [_row(record.cells, layout)] + [""] * (record.lines - 1)
        except InputError as error:
            raise InputError(f"{name}, line {first_line + at}: {error}") from None
    return _parse("\n".join([*lines, ""]).encode(), layout)


def _are_regular(texts: list[str] | list[bytes], layout: Layout) -> Mask:
    """Whether each line of each text is empty or a full row, with no quotation mark left open."""
    mark, width = re.escape(layout.delimiter), len(layout.headers)
    if width > 200:  # too many for the pattern to count
        return np.zeros(len(texts), bool)
    bare = rf'(?:[^" \n{mark}][^\n{mark}]*)?'
    bare = bare if layout.delimiter == " " else f" *{bare}"
    cell = rf'(?:"(?:[^"\n]|"")*"|{bare})' if layout.quoted else rf"[^\n{mark}]*"
    row = f"(?:{cell}(?:{mark}{cell}){{{width - 1}}})?"
    pattern = rf"^(?:{row}\n)*{row}$"
    return np.array(pc.match_substring_regex(pa.array(texts, pa.binary()), pattern), bool)


def _check_ids(cells: list[str], layout: Layout) -> None:
    """A stray mark does no harm in a title, but would make a new id."""
    for place, (cell, header) in enumerate(zip(cells, layout.headers, strict=False)):
        holds_ids = re.search("(id|user|item)$", letters(header)) if header else place < 2
        if holds_ids and cell.lstrip().startswith('"'):
            raise InputError("a quotation mark is never closed")


def _row(cells: list[str], layout: Layout) -> str:
    width = len(layout.headers)
    if "".join(cells[width:]).strip():
        quotes = "Put quotes around a value that holds the separator."
        advice = quotes if any(layout.headers) else f"{ONE_PAIR_A_LINE} {quotes}"
        raise InputError(f"{len(cells)} values where the table has {width} columns. {advice}")
    if layout.quoted:
        cells = ['"' + cell.replace('"', '""') + '"' for cell in cells]
    return layout.delimiter.join((cells + [""] * width)[:width])


def _parse(content: bytes, layout: Layout) -> pa.Table:
    columns = [str(column) for column in range(len(layout.headers))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(
            column_names=columns, use_threads=False, block_size=len(content) + 1
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(columns, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _compact(cells: pa.Array) -> pa.Array:
    """Whole numbers as integers, if they can be written back exactly as they were."""
    if not pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        return cells
    lengths = pc.binary_length(cells)
    longest = pc.max(lengths).as_py() or 0
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1))
    if longest > 18 or pc.any(padded).as_py():
        return cells
    return cells.cast(pa.int32() if longest < 10 else pa.int64())


def _joined(chunks: list[pa.Array]) -> pa.ChunkedArray:
    kinds = {chunk.type for chunk in chunks}
    kind = next(
        kind for kind in (pa.string(), pa.int64(), pa.int32()) if kind in kinds or not kinds
    )
    return pa.chunked_array([chunk.cast(kind) for chunk in chunks], kind)


def _as_series(cells: pa.ChunkedArray, header: str) -> pd.Series:
    if pa.types.is_integer(cells.type):
        return pd.Series(pd.arrays.ArrowExtensionArray(cells), copy=False)
    if header.endswith(":token_seq") and not re.search("title|name|text|desc", header):
        cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), " ", "|")
    return pd.Series(from_arrow(cells), copy=False)
