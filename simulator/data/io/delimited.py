"""Splitting delimited text into columns, a block at a time, which keeps memory low."""

import re
from collections.abc import Iterator
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recloop.data.io.layout import Layout
from recloop.data.io.memory import release_memory
from recloop.data.io.table import Table, distinct_headers
from recloop.errors import InputError

BLOCK = 2**23
_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")


def read_delimited(stream: TextIO, name: str, layout: Layout) -> Table:
    """Every cell as written, indexed by line number."""
    for _ in range(layout.skip):
        stream.readline()
    chunks: list[list[pa.Array]] = [[] for _ in layout.headers]
    first = line = layout.skip + 1
    for text in _blocks(stream, layout):
        block = _split(text, name, layout, line)
        line += len(block)
        for column, cells in zip(chunks, block.columns, strict=True):
            column += map(_compact, cells.chunks)
    headers = distinct_headers([_RECBOLE_TYPE.sub("", header) for header in layout.headers])
    columns = {}
    for header, written in zip(headers, layout.headers, strict=True):
        cells = _joined(chunks.pop(0))
        # Separators at the ends of lines make columns with no header and no values.
        if written or cells.null_count < len(cells):
            columns[header] = _as_series(cells, written)
    if all(column.isna().all() for column in columns.values()):
        raise InputError(f"{name} has a header but no rows")
    frame = pd.DataFrame(columns, copy=False).set_axis(pd.RangeIndex(first, line))
    release_memory()
    return Table(name, frame, has_header=any(layout.headers))


def _blocks(stream: TextIO, layout: Layout) -> Iterator[str]:
    """Whole lines, which do not end inside a quoted value."""
    while text := stream.read(BLOCK):
        pieces = [text, stream.readline()]
        quotes = text.count('"') + pieces[1].count('"') if layout.quoted else 0
        while quotes % 2 and pieces[-1] and len(pieces) < 1000:
            pieces.append(stream.readline())
            quotes += pieces[-1].count('"')
        # Old Windows programs end a file with Ctrl-Z, and joined files keep their byte-order marks.
        yield layout.tidy("".join(pieces).rstrip("\x1a").replace("\ufeff", "")) or "\n"


def _split(text: str, name: str, layout: Layout, first_line: int) -> pa.Table:
    width = len(layout.headers)
    columns = [str(column) for column in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    content = text.encode()
    block = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # Only a single thread knows the line numbers.
        pyarrow.csv.ReadOptions(
            column_names=columns, use_threads=False, block_size=len(content) + 1
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            quote_char='"' if layout.quoted else False,
            newlines_in_values=layout.quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(columns, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    # The parser takes all that follows an open quotation mark for one value.
    last = block.num_rows and block.columns[-1][-1].as_py()
    if layout.quoted and last and "\n" in last and text.endswith('"' + last.replace('"', '""')):
        line = first_line + len(block) + len(uneven) - 1
        raise InputError(f"{name}, line {line}: a quotation mark is never closed")
    if not uneven:
        return block
    rows = [_padded(row, f"{name}, line {first_line + at}", layout) for at, row in uneven.items()]
    mended = pa.table(dict(zip(columns, zip(*rows, strict=True), strict=True)), block.schema)
    is_mended = np.zeros(len(block) + len(mended), bool)
    is_mended[list(uneven)] = True
    return pa.concat_tables([block, mended]).take(np.argsort(np.argsort(is_mended, kind="stable")))


def _padded(row: str, place: str, layout: Layout) -> list[str | None]:
    width = len(layout.headers)
    if row.count('"') % 2 and "\n" in row.strip():
        raise InputError(f"{place}: a quotation mark is never closed")
    cells = layout.cells(row.replace("\n", " "))
    if any(cells[width:]):
        raise InputError(
            f"{place}: {len(cells)} values where the table has {width} columns. "
            "Put quotes around a value that holds the separator."
        )
    return [cell or None for cell in (cells + [""] * width)[:width]]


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
    return cells.to_pandas()
