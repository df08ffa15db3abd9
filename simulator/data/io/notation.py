"""Parsing text, numbers and dates in the notations that people use."""

import re
import warnings
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from recloop.arrays import Floats, Mask
from recloop.data.ids import TEXT, as_arrow

_LAST_SECOND = 1e11  # the year 5138: a larger number counts milliseconds, or finer
_SPREADSHEET_1970, _SPREADSHEET_2100 = 25_569, 73_051
_UNIX_1989, _UNIX_2042 = 6e8, 2.3e9
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_GAP = "[ '\u2019\u00a0\u202f]"  # between thousands


def plain_text(values: pd.Index) -> pa.Array:
    """Trimmed and in Unicode NFC, and without a `.0` that every value ends in."""
    text = pc.utf8_trim_whitespace(as_arrow(values))
    foreign = pc.invert(pc.string_is_ascii(text)).fill_null(False)
    composed = [
        normalize("NFC", cell).replace("\xa0", " ") for cell in text.filter(foreign).to_pylist()
    ]
    if composed:
        text = pc.replace_with_mask(text, foreign, pa.array(composed, text.type))
    if pc.all(pc.match_substring_regex(text, r"^(-?\d+\.0|)$")).as_py():
        return pc.utf8_slice_codeunits(text, 0, -2)
    return text


def to_numbers(values: pd.Index) -> Floats:
    """NaN for what is no number. A length such as 1:05:00 is in seconds.

    >>> to_numbers(pd.Index(["1.234,5", "2 000", "0,5"])).tolist()
    [1234.5, 2000.0, 0.5]
    """
    text = values.astype(TEXT)
    try:
        return np.array(as_arrow(text).cast(pa.float64()), np.float64)
    except ValueError:
        text = text.str.strip().str.replace("\N{MINUS SIGN}", "-")
    if text.str.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?").all():
        return np.array(pd.to_timedelta(text, errors="coerce").total_seconds(), np.float64)
    spaced = text.str.fullmatch(rf"-?\d{{1,3}}({_GAP}\d{{3}})+([.,]\d+)?")
    text = text.where(~spaced, text.str.replace(_GAP, "", regex=True))
    # Whichever mark the column uses for decimals, the other one groups thousands.
    if text.str.contains(r"\d,(?:\d{1,2}|\d{4,})$|\.\d{3}[.,]|^-?0,").any():
        text = text.str.replace(r"\.(\d{3})\b", r"\1", regex=True)
    elif text.str.contains(r"\.|,\d{3},").any():
        text = text.str.replace(r",(\d{3})\b", r"\1", regex=True)
    return np.array(pd.to_numeric(text.str.replace(",", "."), errors="coerce"), np.float64)


def are_ambiguous(values: pd.Index) -> Mask:
    """Numbers such as 2,601, or 2.601 beside 810, where no other shows what the mark means."""
    text = values.astype(TEXT).str.strip()
    small = text.str.fullmatch(r"-?\d{1,3}")
    for mark in (",", ".") if small.any() else (",",):
        grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        if grouped.any() and (grouped | small).all():
            return grouped
    return np.zeros(len(text), bool)


def numbers_to_seconds(numbers: Floats, are_dates: bool) -> Floats:
    """From Unix time in any unit, 20240131 or, if `are_dates`, a spreadsheet's count of days.

    May overwrite `numbers`.
    """
    finite = np.isfinite(numbers)
    low = np.min(numbers, where=finite, initial=np.inf)
    high = np.max(numbers, where=finite, initial=0)
    for pattern, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M%S", 10**6)):
        if finite.all() and low >= 19000101 * scale and high < 21001232 * scale:
            codes, distinct = pd.factorize(numbers.astype(np.int64))
            digits = pd.Index(distinct).astype(TEXT)
            dates = pd.to_datetime(digits, format=pattern, errors="coerce")
            if dates.notna().all():
                return to_seconds(dates)[codes]
    if are_dates and _SPREADSHEET_1970 < low <= high < _SPREADSHEET_2100:
        return np.round((numbers - _SPREADSHEET_1970) * 86_400)
    unit = 1.0
    while high > _LAST_SECOND * unit:
        unit *= 1000
    numbers /= unit
    if unit > 1 and low < high / 500:
        # A time in a coarser unit than the rest would fall in January 1970.
        numbers[are_unix_times(numbers * 1000) & (numbers < _UNIX_1989)] = np.nan
    return numbers


def are_unix_times(numbers: Floats) -> Mask:
    """Whether each could be a moment from 1989 to 2042, in seconds or a finer unit."""
    units = (1, 1e3, 1e6, 1e9)
    return np.any([(numbers > _UNIX_1989 * n) & (numbers < _UNIX_2042 * n) for n in units], axis=0)


def date_formats(text: pd.Index) -> list[str]:
    sample = text[:: max(1, len(text) // 20)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = {
            guess_datetime_format(date, dayfirst) for date in sample for dayfirst in (False, True)
        }
    if short := re.match(r"\d\d?([-/.])\d\d?\1\d\d( |$)", text[0]):
        orders = [short[1].join(f"%{part}" for part in order) for order in ("dmy", "mdy", "ymd")]
        guesses = {order + clock for order in orders for clock in _CLOCKS}
    elif re.fullmatch(r"\w{3} \w{3} \d\d [\d:]{8} [-+]\d{4} \d{4}", text[0]):
        guesses = {"%a %b %d %H:%M:%S %z %Y"}  # Twitter's
    return sorted(guess for guess in guesses if guess and not re.match(r"%Y.?%d", guess))


def to_seconds(dates: pd.Index) -> Floats:
    since = pd.to_datetime(dates, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return np.array(since.total_seconds(), np.float64)
