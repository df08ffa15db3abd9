"""The ways in which numbers and dates are written."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from recloop.arrays import Floats
from recloop.data.ids import as_arrow

_LAST_SECOND = 1e11  # the year 5138: a larger number counts milliseconds, or finer


def to_numbers(values: pd.Index) -> Floats:
    text = values.astype("str")
    try:
        return np.array(as_arrow(text).cast(pa.float64()), np.float64)
    except ValueError:
        text = text.str.strip().str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace("(\\d)[ '\u2019\u00a0\u202f](\\d{3})", r"\1\2", regex=True)
    # Whichever mark the column uses for decimals, the other one groups thousands.
    if text.str.contains(r"\d,(?:\d{1,2}|\d{4,})$|\.\d{3}[.,]|^-?0,").any():
        text = text.str.replace(r"\.(\d{3})\b", r"\1", regex=True)
    elif text.str.contains(r"\.|,\d{3},").any():
        text = text.str.replace(r",(\d{3})\b", r"\1", regex=True)
    return np.array(pd.to_numeric(text.str.replace(",", "."), errors="coerce"), np.float64)


def numbers_to_seconds(numbers: Floats) -> Floats:
    finite = np.isfinite(numbers)
    low = np.min(numbers, where=finite, initial=np.inf)
    high = np.max(numbers, where=finite, initial=0)
    for pattern, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M%S", 10**6)):
        if finite.all() and low >= 19000101 * scale and high < 21001232 * scale:
            dates = pd.to_datetime(numbers.astype(np.int64), format=pattern, errors="coerce")
            if dates.notna().all():
                return to_seconds(dates)
    unit = 1.0
    while high > _LAST_SECOND * unit:
        unit *= 1000
    numbers /= unit
    return numbers


def date_formats(text: pd.Index) -> list[str]:
    sample = text[:: max(1, len(text) // 20)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = {
            guess_datetime_format(date, dayfirst) for date in sample for dayfirst in (False, True)
        }
    return sorted(guess for guess in guesses if guess and not re.match(r"%Y.?%d", guess))


def to_seconds(dates: pd.Index) -> Floats:
    since = pd.to_datetime(dates, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return np.array(since.total_seconds(), np.float64)
