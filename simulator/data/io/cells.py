"""Reading a table's column as ids, numbers or times."""

from dataclasses import replace
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import (
    is_datetime64_any_dtype,
    is_float_dtype,
    is_integer_dtype,
    is_list_like,
    is_numeric_dtype,
)

from recloop.arrays import NONE, Array, Floats, Ids, Mask
from recloop.data.ids import TEXT, Coded, encode, look_up
from recloop.data.io.headers import words
from recloop.data.io.notation import (
    are_ambiguous,
    date_formats,
    numbers_to_seconds,
    plain_text,
    to_numbers,
    to_seconds,
)
from recloop.data.io.table import Table
from recloop.errors import InputError

_SEVERAL = "holds several values. Give each id a row of its own, as DataFrame.explode does"


def read_ids(table: Table, column: str) -> Coded:
    """Text as written, less the spaces around it. A blank cell is missing."""
    cells = table.frame[column]
    if any(map(is_list_like, cells.iloc[:1000].dropna().iloc[:10])):
        raise table.fault(int(cells.notna().argmax()), column, _SEVERAL)
    codes, values = _distinct(table, column)
    if is_float_dtype(values):
        exact = 2 ** (np.finfo(getattr(values.dtype, "numpy_dtype", values.dtype)).nmant + 1)
        _check(table, column, codes, abs(values) < exact, "has lost digits: store ids as text")
    elif not is_numeric_dtype(values):
        rounded = values.astype(TEXT).str.fullmatch(r"\s*\d[.,]\d+[Ee]\+\d\d\s*")
        _check(table, column, codes, ~rounded, "was rounded by a spreadsheet: store ids as text")
        lists = values[:1000].astype(TEXT).str.match(r"(?:\[[^]]*[ ,].*\]|\d+(?:[ ,]+\d+){3,})$")
        if len(lists) and lists.mean() > 0.5:
            raise table.fault(int((codes == lists.argmax()).argmax()), column, _SEVERAL)
        one_line = ~values.astype(TEXT).str.strip().str.contains("\n")
        _check(table, column, codes, one_line, "spans lines. Is a quotation mark left open?")
    return _coded(codes, values)


def read_labels(table: Table, column: str) -> Coded:
    """As `read_ids`, for text that need not identify anything. A list becomes "a|b"."""
    return _coded(*_distinct(table, column))


def read_numbers(table: Table, column: str) -> Floats | None:
    """A number in every cell, or None if the whole column is blank."""
    cells = table.frame[column]
    if cells.dtype.kind == "m":
        table = replace(table, frame=cells.dt.total_seconds().to_frame())
    if is_numeric_dtype(table.frame[column]):
        return None if cells.isna().all() else _finite(table, column, "is not a number")
    codes, values = _distinct(table, column)
    if _is_blank(values):
        return None
    numbers = to_numbers(values)
    _check(table, column, codes, np.isfinite(numbers), "is not a number", blank_ok=False)
    problem = "could hold decimals or thousands. Save numbers with no thousands separator"
    if not is_numeric_dtype(values):
        _check(table, column, codes, ~are_ambiguous(values), problem)
    return numbers[codes]


def read_numbers_or_blanks(table: Table, column: str, wanted: Mask | None = None) -> Floats:
    """As `read_numbers`, with NaN in blank cells and in the rows that are not `wanted`."""
    cells = table.frame[column]
    written = np.asarray(cells.notna())
    if not is_numeric_dtype(cells):
        written = read_labels(table, column).codes != NONE
    written = written if wanted is None else written & wanted
    numbers = np.full(len(cells), np.nan)
    if written.any():
        numbers[written] = read_numbers(replace(table, frame=cells[written].to_frame()), column)
    return numbers


def read_seconds(table: Table, column: str, time_format: str | None) -> Floats | None:
    """Unix seconds, or None if the column is blank."""
    cells = table.frame[column]
    problem = 'is not a time. Set data.time_format, or data.columns.time="" to use no times'
    if cells.isna().all():
        return None
    are_dates = bool({"date", "datetime", "invoicedate"} & set(words(column)))
    if is_numeric_dtype(cells) and time_format is None:
        seconds = numbers_to_seconds(_finite(table, column, problem), are_dates)
        _check(table, column, None, np.isfinite(seconds), "is in another unit than other times")
    elif is_datetime64_any_dtype(cells):
        seconds = to_seconds(pd.DatetimeIndex(cells))
        _check(table, column, None, np.isfinite(seconds), problem)
    else:
        codes, values = _distinct(table, column)
        if _is_blank(values):
            return None
        opening = values[:100].astype(TEXT)
        numeric = np.isfinite(to_numbers(opening)) & ~opening.str.contains(":")
        if time_format is None and numeric.mean() > 0.5:
            seconds = numbers_to_seconds(to_numbers(values), are_dates)
        else:
            text = values.astype(TEXT).str.strip()
            text = text if time_format else text.str.removesuffix(" UTC")
            seconds = _from_dates(table, column, codes, text, time_format)
        _check(table, column, codes, np.isfinite(seconds), problem, blank_ok=False)
        seconds = seconds[codes]
    return seconds


def _distinct(table: Table, column: str) -> tuple[Ids, pd.Index]:
    cells = table.frame[column]
    try:
        codes, values = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        codes, values = pd.factorize(cells.astype(object).map(_joined, na_action="ignore"))
    if isinstance(values, pd.CategoricalIndex):
        values = values.astype(values.categories.dtype)
    first = next(iter(values[:1]), None)
    if isinstance(first, bytes):
        values = _decoded(values)
    elif values.dtype == object and values.inferred_type in ("floating", "mixed-integer-float"):
        values = values.astype(np.float64)
    elif values.dtype == object:
        values = values.astype(TEXT)
    return codes.astype(np.int32), values


def _decoded(values: pd.Index) -> pd.Index:
    """Bytes as the text that they spell, or else as UUIDs or in hexadecimal."""
    cells = [cell if isinstance(cell, bytes) else str(cell).encode() for cell in values]
    text = [cell.decode(errors="surrogateescape") for cell in cells]
    if not all(map(str.isprintable, text)):
        text = [str(UUID(bytes=cell)) if len(cell) == 16 else cell.hex() for cell in cells]
    return pd.Index(text, dtype=TEXT)


def _joined(cell: Any) -> str:
    return "|".join(map(str, cell)) if is_list_like(cell) else str(cell)


def _coded(codes: Ids, values: pd.Index) -> Coded:
    if is_float_dtype(values):
        numbers = values.to_numpy(np.float64)
        if (abs(numbers) < 2**63).all() and (numbers % 1 == 0).all():
            values = values.astype("int64")  # one blank turns integers into floats
    if isinstance(values.dtype, pd.ArrowDtype) and values.dtype.kind in "mM":
        # Left to themselves, pandas 2 and 3 spell these differently.
        values = pd.Index([str(value) for value in values])
    if is_integer_dtype(values):
        text = pa.array(values).cast(pa.large_string())
    else:
        text = plain_text(values)
    written = np.array(pc.not_equal(text, "").fill_null(False), bool)
    merged = np.full(len(text), NONE, np.int32)
    merged[written], ids = encode(text.filter(written))
    return Coded(look_up(merged, codes), ids)


def _finite(table: Table, column: str, problem: str) -> Floats:
    numbers = table.frame[column].to_numpy(np.float64, copy=True, na_value=np.nan)
    _check(table, column, None, np.isfinite(numbers), problem)
    return numbers


def _is_blank(values: pd.Index) -> bool:
    return len(values) < 10 and not any(str(value).strip() for value in values)


def _from_dates(
    table: Table, column: str, codes: Array, text: pd.Index, time_format: str | None
) -> Floats:
    def parse(pattern: str) -> Floats:
        try:
            return to_seconds(pd.to_datetime(text, format=pattern, errors="coerce", utc=True))
        except ValueError as error:
            raise InputError(f"data.time_format: {error}") from error

    if time_format or text.str.match(r"\d{4}-\d").any():
        return parse(time_format or "ISO8601")
    readings = [parse(pattern) for pattern in date_formats(text)] or [parse("ISO8601")]
    whole = [seconds for seconds in readings if np.isfinite(seconds).all()]
    for other in whole[1:]:
        problem = 'could be day first or month first. Set data.time_format, as in "%d/%m/%Y"'
        _check(table, column, codes, other == whole[0], problem)
    return max(readings, key=lambda seconds: np.isfinite(seconds).sum())


def _check(
    table: Table, column: str, codes: Array | None, fine: Array, problem: str, blank_ok: bool = True
) -> None:
    """Stop at the first cell whose value is not marked `fine`: by its code, if there are any."""
    cells = fine if codes is None else np.append(np.asarray(fine, bool), blank_ok)[codes]
    if not cells.all():
        raise table.fault(int(cells.argmin()), column, problem)
