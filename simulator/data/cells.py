"""Reading a table's column as ids, numbers or times."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_float_dtype, is_numeric_dtype
from pandas.tseries.api import guess_datetime_format

from recloop.arrays import Array, Floats
from recloop.data.table import Table
from recloop.errors import InputError

_LAST_SECOND = 1e11  # the year 5138: a larger number counts milliseconds, or finer


def read_ids(table: Table, column: str) -> pd.Categorical:
    """Text exactly as written, less the spaces around it. A blank cell is missing."""
    codes, values = pd.factorize(table.frame[column])
    if is_float_dtype(values) and (values % 1 == 0).all():
        # One blank turns a DataFrame's integer column into floats.
        _check(table, column, codes, abs(values) < 2**53, "has lost digits: store ids as text")
        values = values.astype("int64")
    text = pd.Series(values.astype(str), dtype="str").str.strip()
    rounded = text.str.fullmatch(r"\d[.,]\d+E\+\d\d").to_numpy()
    _check(table, column, codes, ~rounded, "was rounded by a spreadsheet: store ids as text")
    merged, ids = pd.factorize(text.where(text != ""))
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], ids)


def read_numbers(table: Table, column: str) -> Floats | None:
    """A number in every cell, or None if the whole column is blank."""
    codes, values = pd.factorize(table.frame[column])
    if _is_blank(values):
        return None
    numbers = _to_numbers(values)
    _check(table, column, codes, np.isfinite(numbers), "is not a number", blank_ok=False)
    if not is_numeric_dtype(values):
        commas = values.astype(str).str.contains(",")
        thousands = values.astype(str).str.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*")
        if (commas == thousands).all():
            _check(table, column, codes, ~thousands, "could hold a decimal or a thousands comma")
    return numbers[codes]


def read_times(table: Table, column: str, time_format: str | None) -> Floats | None:
    """Unix seconds, or None if the column is blank or the same throughout."""
    codes, values = pd.factorize(table.frame[column])
    if _is_blank(values):
        return None
    if is_datetime64_any_dtype(values):
        seconds = _to_seconds(values)
    elif time_format is None and np.isfinite(_to_numbers(values[:100])).mean() > 0.5:
        seconds = _from_numbers(_to_numbers(values))
    else:
        seconds = _from_dates(table, column, codes, values.astype(str).str.strip(), time_format)
    problem = 'is not a time. Set data.time_format, or data.columns.time="" to use no times'
    _check(table, column, codes, np.isfinite(seconds), problem, blank_ok=False)
    return seconds[codes] if np.ptp(seconds) > 0 else None


def _is_blank(values: pd.Index) -> bool:
    return len(values) < 10 and not any(str(value).strip() for value in values)


def _to_numbers(values: pd.Index) -> Floats:
    try:
        return np.array(values.astype("double[pyarrow]"), np.float64)
    except (ValueError, TypeError):
        text = (
            values.astype(str).str.strip().str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        )
        return np.array(pd.to_numeric(text, errors="coerce"), np.float64)


def _from_numbers(numbers: Floats) -> Floats:
    if ((numbers >= 19000101) & (numbers <= 21001231)).all():
        days = _to_seconds(pd.to_datetime(numbers.astype(int), format="%Y%m%d", errors="coerce"))
        if np.isfinite(days).all():
            return days
    unit = 1.0
    while np.max(numbers, where=np.isfinite(numbers), initial=0) > _LAST_SECOND * unit:
        unit *= 1000
    return numbers / unit


def _from_dates(
    table: Table, column: str, codes: Array, text: pd.Index, time_format: str | None
) -> Floats:
    def parse(pattern: str) -> Floats:
        try:
            return _to_seconds(pd.to_datetime(text, format=pattern, errors="coerce", utc=True))
        except ValueError as error:
            raise InputError(f"data.time_format: {error}") from error

    if time_format or text.str.match(r"\d{4}-\d").any():
        return parse(time_format or "ISO8601")
    readings = [parse(pattern) for pattern in _possible_formats(text)] or [parse("ISO8601")]
    whole = [seconds for seconds in readings if np.isfinite(seconds).all()]
    for other in whole[1:]:
        problem = 'could be day first or month first. Set data.time_format, as in "%d/%m/%Y"'
        _check(table, column, codes, other == whole[0], problem)
    return max(readings, key=lambda seconds: np.isfinite(seconds).sum())


def _possible_formats(text: pd.Index) -> list[str]:
    sample = text[:: max(1, len(text) // 20)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = {
            guess_datetime_format(date, dayfirst) for date in sample for dayfirst in (False, True)
        }
    return sorted(guess for guess in guesses if guess and not re.match(r"%Y.?%d", guess))


def _to_seconds(dates: pd.Index) -> Floats:
    since = pd.to_datetime(dates, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return np.array(since.total_seconds(), np.float64)


def _check(
    table: Table, column: str, codes: Array, fine: Array, problem: str, blank_ok: bool = True
) -> None:
    """Stop at the first cell whose value is not marked `fine`."""
    cells = np.append(np.asarray(fine, bool), blank_ok)[codes]
    if not cells.all():
        raise table.fault(int(cells.argmin()), column, problem)
