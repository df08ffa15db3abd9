"""From a file or a DataFrame to a `Table`."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import charset_normalizer
import pandas as pd
import pyarrow as pa

from recloop.data.io.delimited import read_delimited
from recloop.data.io.layout import Layout, find_layout
from recloop.data.io.memory import release_memory
from recloop.data.io.table import Table, distinct_headers
from recloop.errors import InputError

_OPENING_BYTES = 2**24
_OPENING_LINES = 60


def read_table(source: str | Path | pd.DataFrame, label: str = "the DataFrame") -> Table:
    """Read delimited text, perhaps compressed, or Parquet; or wrap a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _wrap(source, label)
    path = Path(source).expanduser()
    with reading(path):
        if path.suffix.lower() in (".parquet", ".pq"):
            frame = pd.read_parquet(path, dtype_backend="pyarrow")
            release_memory()
            return _wrap(frame, path.name)
        return read_fields(path, find_layout(opening_lines(path)))


def opening_lines(path: Path) -> list[str]:
    """Enough of a table in text to show its layout. Not all of them are blank."""
    with reading(path), _open_text(path) as stream:
        lines = stream.read(2**20).split("\n")
    first = next((place for place, line in enumerate(lines) if line.strip()), None)
    if first is None:
        raise InputError(f"{path.name} is empty")
    if lines[first].lstrip().startswith(('{"', "[{", "<?xml")):
        raise InputError(f"{path.name} is not a table. Save it as CSV or Parquet.")
    if any(line.count("\x01") > 9 for line in lines[: first + _OPENING_LINES]):
        raise InputError(
            f"{path.name} looks like a RecSys Challenge file, but its first line is not 24 fields"
        )
    return lines[: first + _OPENING_LINES]


def read_fields(path: Path, layout: Layout) -> Table:
    """A text file whose layout is known."""
    with reading(path), _open_text(path) as stream:
        return read_delimited(stream, path.name, layout)


def read_text(path: Path) -> str:
    """A file's text, in any encoding that editors and spreadsheets save, with plain newlines."""
    with reading(path), _open_text(path) as stream:
        return stream.read()


def opening_bytes(path: Path, count: int) -> bytes:
    with reading(path), pa.input_stream(str(path)) as stream:
        return bytes(stream.read(count))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns a failure to read the file into a message that names it."""
    try:
        if path.is_dir() and path.suffix.lower() != ".parquet":
            raise InputError(f"{path} is a folder, not a file")
        if not path.exists():
            raise InputError(f"{path} does not exist")
        yield
    except (OSError, UnicodeError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error!s:.300}") from error


def _open_text(path: Path) -> TextIO:
    opening = opening_bytes(path, _OPENING_BYTES)
    if len(opening) == _OPENING_BYTES:
        opening = opening.rstrip(bytes(range(128, 256)))  # the cut may have split a character
    decoded = charset_normalizer.from_bytes(
        opening, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(f"{path} is not a text file. Save it as CSV in UTF-8.")
    encoding = "utf_8_sig" if decoded.encoding == "utf_8" else decoded.encoding
    return io.TextIOWrapper(pa.input_stream(str(path)), encoding)


def _wrap(frame: pd.DataFrame, name: str) -> Table:
    named_index = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(named_index) if named_index else frame
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    headers = [str(column) if has_header else "" for column in frame.columns]
    frame = frame.set_axis(distinct_headers(headers), axis=1)
    if frame.empty:
        raise InputError(f"{name} has no rows")
    return Table(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), "row", has_header)
