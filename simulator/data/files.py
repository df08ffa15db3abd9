"""From a file or a DataFrame to a `Table`."""

import csv
import re
from collections import Counter
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from recloop.data.table import Table, is_known_header
from recloop.errors import InputError

_SEPARATORS = ("\t", ",", ";", "|", " ")
_UNIT = "\x1f"  # stands in for `::`, since the parser takes a separator of one character
_OPENING_LINES = 60


def read_table(source: str | Path | pd.DataFrame, label: str = "the DataFrame") -> Table:
    """Read delimited text, perhaps compressed, or Parquet; or wrap a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _wrap(source, label)
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(
            f"{path} is a folder, not a file" if path.is_dir() else f"{path} does not exist"
        )
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _wrap(pd.read_parquet(path, dtype_backend="numpy_nullable"), path.name)
        return _parse(read_text(path), path.name)
    except (OSError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def read_text(path: Path) -> str:
    """A file's text, in any encoding that editors and spreadsheets save, with plain newlines."""
    with pa.input_stream(str(path)) as stream:
        content = stream.read()
    decoded = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    return str(decoded).replace("\r\n", "\n").replace("\r", "\n")


def parse_fields(text: str, name: str, separator: str, columns: list[str]) -> Table:
    """A file whose layout is known: no header, no quoting and these columns."""
    frame = _split(text.replace(separator, _UNIT), name, _UNIT, len(columns), 0, quoted=False)
    return Table(name, frame.set_axis(columns, axis=1))


def _wrap(frame: pd.DataFrame, name: str) -> Table:
    named_index = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(named_index) if named_index else frame
    frame = frame.set_axis(_distinct([str(column) for column in frame.columns]), axis=1)
    return Table(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), row_word="row")


def _parse(text: str, name: str) -> Table:
    opening = text[:1_000_000].split("\n")[:_OPENING_LINES]
    if not any(line.strip() for line in opening):
        raise InputError(f"{name} is empty")
    double_colons = all("::" in line for line in opening if line.strip())
    if double_colons:
        text, opening = text.replace("::", _UNIT), [line.replace("::", _UNIT) for line in opening]
    separator = _UNIT if double_colons else _find_separator(opening)
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$| +(?= )", "", text)
        opening = [" ".join(line.split()) for line in opening]
    rows = [_cells(line, separator) for line in opening]
    first, has_header = _find_start(rows)
    width = len(rows[first])
    frame = _split(text, name, separator, width, first + has_header, quoted=not double_colons)
    headers = rows[first] if has_header else [""] * width
    return Table(
        name,
        frame.set_axis(_distinct(headers), axis=1),
        has_header=has_header,
    )


def _cells(line: str, separator: str) -> list[str]:
    if separator == _UNIT:
        return line.split(_UNIT)
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def _find_separator(lines: list[str]) -> str:
    """The separator that reveals a header or, failing that, splits the most lines alike."""

    def merit(separator: str) -> tuple[bool, bool, int]:
        rows = [_cells(line, separator) for line in lines if line.strip()]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        alike = max(widths.values(), default=0)
        has_header = any(_known_headers(row) > 1 and widths[len(row)] == alike for row in rows)
        return has_header, separator != " " and 2 * alike >= len(rows), alike

    return max(_SEPARATORS, key=merit)


def _known_headers(row: list[str]) -> int:
    return sum(map(is_known_header, row))


def _find_start(rows: list[list[str]]) -> tuple[int, bool]:
    """The first line of the table proper, below any title, and whether it is a header."""
    filled = [sum(map(bool, row)) for row in rows]
    width = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count > 1)
    usual = width.most_common(1)[0][0] if width else 1
    table = [
        line for line, row in enumerate(rows) if filled[line] >= min(2, usual) and len(row) >= usual
    ]
    for line in range(len(rows)):
        if _known_headers(rows[line]) > 1:
            return line, True
    if not table:
        return 0, False
    first = rows[table[0]]
    looks_like_data = any(re.fullmatch(r"[-+]?[\d.,]+", cell) for cell in first)
    return table[0], _known_headers(first) > 0 or not looks_like_data


def _split(
    text: str, name: str, separator: str, width: int, skip: int, quoted: bool
) -> pd.DataFrame:
    """Every cell as text, indexed by line number."""
    columns = [str(column) for column in range(width)]
    uneven: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number + skip] = _cells(row.text, separator)
        return "skip"

    body = text.split("\n", skip)[skip:]
    if not body or not body[0].strip():
        raise InputError(f"{name} has a header but no rows")
    frame = pyarrow.csv.read_csv(
        pa.BufferReader(body[0].encode()),
        # Only a single thread knows the line numbers.
        pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    ).to_pandas()
    lines = pd.RangeIndex(skip + 1, skip + 1 + len(frame) + len(uneven))
    if not uneven:
        return frame.set_axis(lines)
    for line, cells in uneven.items():
        if any(cells[width:]):
            raise InputError(
                f"{name}, line {line}: {len(cells)} values where the table has {width} columns. "
                "Put quotes around a value that holds the separator."
            )
    padded = [(cells + [""] * width)[:width] for cells in uneven.values()]
    mended = pd.DataFrame(padded, index=list(uneven), columns=columns)
    return pd.concat([frame.set_axis(lines.difference(list(uneven))), mended]).sort_index()


def _distinct(headers: list[str]) -> list[str]:
    """Headers with blanks numbered by place, and repeats told apart."""
    names = [header.strip() or str(place) for place, header in enumerate(headers, 1)]
    return [
        name if name not in names[:place] else f"{name} ({place + 1})"
        for place, name in enumerate(names)
    ]
