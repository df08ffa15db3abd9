"""From a file of any supported type, or a DataFrame, to a `Table`."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
from python_calamine import CalamineError, CalamineWorkbook

from recloop.data.io.delimited import read_delimited
from recloop.data.io.files import data_files, open_text, opening_lines, reading, unpacked
from recloop.data.io.frames import to_pandas, with_plain_types
from recloop.data.io.headers import distinct_headers
from recloop.data.io.layout import find_layout, find_start
from recloop.data.io.table import Table
from recloop.errors import InputError
from recloop.memory import release_memory

_PARQUET = (".parquet", ".pq")
_JSON = (".json", ".jsonl", ".ndjson")
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(source: str | Path | pd.DataFrame, label: str = "the DataFrame") -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, label)
    with unpacked(Path(source).expanduser()) as path:
        if parts := parquet_parts(path):
            return _read_parquet(path, parts)
        if path.is_dir():
            raise InputError(f"{source} should be one table, and is a folder of other files")
        if path.suffix.lower() in _SPREADSHEETS:
            return _read_spreadsheet(path)
        lines = opening_lines(path)
        opening = "".join(lines).lstrip()
        if re.match(r'(\[\s*)?\{\s*"', opening) or path.suffix.lower() in _JSON:
            return _read_json(path, is_array=opening.startswith("["))
        if opening.startswith("<?xml"):
            raise InputError(f"{path.name} is not a table. Save it as CSV or Parquet.")
        if any(line.count("\x01") > 9 for line in lines):
            raise InputError(
                f"{path.name} looks like a RecSys Challenge file, but its first line is not "
                "24 fields"
            )
        return read_delimited(path, find_layout(lines))


def parquet_parts(path: Path) -> list[Path]:
    """A Parquet file, or a folder's Parquet files if only their serial numbers tell them apart."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in _PARQUET else []
    parts: list[Path] = []
    for entry in data_files(path):
        found = parquet_parts(entry) if entry.is_file() or "=" in entry.name else []
        if not found:
            return []
        parts += found
    names = {re.sub(r"[\da-f-]{8,}|[\d-]", "", part.name) for part in parts}
    return parts if len(names) == 1 or path.suffix.lower() in _PARQUET else []


def _read_parquet(path: Path, parts: list[Path]) -> Table:
    # Folders such as `user=007` give a column, which is text so that ids stay as written.
    folders = parts[0].relative_to(path).parts[:-1]
    keys = pa.schema([(name.partition("=")[0], pa.string()) for name in folders])
    with reading(path):
        schemas = [pyarrow.dataset.dataset(part).schema for part in parts]
        if len({frozenset(schema.names) for schema in schemas}) > 1:
            raise InputError(f"the Parquet files in {path} have different columns. Name one.")
        table = pyarrow.dataset.dataset(
            list(map(str, parts)),
            pa.unify_schemas([*schemas, keys], promote_options="permissive"),
            partitioning=pyarrow.dataset.partitioning(keys, flavor="hive"),
        ).to_table()
        frame = to_pandas(table)
    release_memory()
    return _from_frame(frame, path.name)


def _read_json(path: Path, is_array: bool) -> Table:
    """JSON Lines, or one array of such objects. Unlike Arrow's parser, `json` rounds no id."""
    records: list[Any] = []
    with open_text(path) as stream:
        try:
            for line in [stream.read()] if is_array else stream:
                records += json.loads(line) if is_array else [json.loads(line.strip() or "{}")]
        except json.JSONDecodeError as error:
            place = f"{path.name}, line {len(records) + error.lineno}"
            raise InputError(f"{place}: {error.msg}. Write one JSON object a line.") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path.name} is not a table. Write one JSON object a line.")
    return _from_frame(pd.DataFrame(records, dtype=object), path.name)


def _read_spreadsheet(path: Path) -> Table:
    with reading(path, CalamineError), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    tables = {name: _from_sheet(rows, path.name) for name, rows in sheets.items() if rows}
    with_ids = [t for t in tables.values() if t.candidates("user") or t.candidates("item")]
    found = with_ids or list(tables.values())
    if len(found) > 1:
        raise InputError(f"{path.name} has the sheets {', '.join(tables)}. Save one by itself.")
    if not found or found[0].frame.empty:
        raise InputError(f"{path.name} has no rows")
    return found[0]


def _from_sheet(rows: list[list[Any]], name: str) -> Table:
    def value(cell: Any) -> Any:
        # Every number in a spreadsheet is a float, with 15 digits.
        whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15
        return int(cell) if whole else None if cell == "" else cell

    opening = [["" if c == "" else str(value(c)).strip() for c in row] for row in rows[:60]]
    first, has_header = find_start(opening)
    headers = distinct_headers(opening[first] if has_header else [""] * len(rows[0]))
    cells = [list(map(value, row)) for row in rows[first + has_header :]]
    lines = pd.RangeIndex(first + has_header + 1, len(rows) + 1)
    frame = pd.DataFrame(cells, lines, headers, dtype=object)
    unused = [column for column in frame if column.isdigit() and frame[column].isna().all()]
    return Table(name, frame.drop(columns=unused), "row", has_header)


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    named_index = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(named_index) if named_index else frame
    has_header = list(frame.columns) != list(range(frame.shape[1]))
    if frame.empty:
        raise InputError(f"{name} has no rows")
    frame = with_plain_types(frame)
    frame.columns = distinct_headers([str(column) if has_header else "" for column in frame])
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return Table(name, frame, "row", has_header)
