"""Ids in a canonical order, and the integer codes that stand for them.

The text stays in Arrow throughout: as Python strings, a few million ids would take gigabytes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recloop.arrays import NONE, Array, Ids, Mask, first_ids

TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", np.nan)
)
"""What pandas 3 calls `str`. Before that, `astype(str)` turns a missing value into "nan"."""


class Coded(NamedTuple):
    """A column of text, as positions in its distinct values. A missing cell is `NONE`."""

    codes: Ids
    ids: pd.Index

    def text(self) -> pd.api.extensions.ExtensionArray:
        return self.ids.array.take(self.codes, allow_fill=True)


def as_arrow(text: pd.Index | pd.Series) -> pa.Array:
    array = pa.array(text.astype(TEXT).array)
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def from_arrow(text: pa.Array | pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    return text.cast(pa.large_string()).to_pandas(types_mapper=lambda _: TEXT).array


def encode(text: pa.Array) -> Coded:
    """Whole numbers come first, by value, and then all other ids by their text.

    >>> codes, ids = encode(pa.array(["b", "10", "9", "b"]))
    >>> codes.tolist(), ids.tolist()
    ([2, 1, 0, 2], ['9', '10', 'b'])
    """
    order, is_new = _sort(text)
    codes = np.empty(len(text), np.int32)
    codes[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return Coded(codes, pd.Index(from_arrow(text.take(order[is_new]))))


def unite(columns: Sequence[Coded]) -> pd.Index:
    """The ids that any of the columns uses."""
    used: dict[int, tuple[pd.Index, Mask]] = {}
    for codes, ids in columns:
        # The place after the last takes the marks of `NONE`.
        used.setdefault(id(ids), (ids, np.zeros(len(ids) + 1, bool)))[1][codes] = True
    first, *rest = [ids if marks[:-1].all() else ids[marks[:-1]] for ids, marks in used.values()]
    return encode(as_arrow(first.append(rest))).ids if rest else first


def union(sets: Sequence[pd.Index]) -> pd.Index:
    return unite([all_of(ids) for ids in sets])


def all_of(ids: pd.Index) -> Coded:
    return Coded(first_ids(len(ids)), ids)


def positions(ids: pd.Index, wanted: pd.Index) -> Ids:
    """Where each wanted id is among `ids`, or `NONE`."""
    if ids.equals(wanted):
        return first_ids(len(ids))
    found = pc.index_in(as_arrow(wanted), value_set=as_arrow(ids))
    return np.array(found.fill_null(NONE), np.int32)


def recode(column: Coded, ids: pd.Index) -> Ids:
    """The column as positions in other ids, with `NONE` where they lack its value."""
    if ids.equals(column.ids):
        return column.codes
    return look_up(positions(ids, column.ids), column.codes)


def look_up(values: Array, codes: Array) -> Ids:
    """`values[codes]`, in which `NONE` stays `NONE`."""
    return np.append(values, NONE).astype(np.int32)[codes]


def value_of_each(owners: Coded, cells: Coded) -> tuple[Ids, int | None]:
    """Each owner's value, blanks apart, and the first row that disagrees with an earlier one."""
    written = (owners.codes != NONE) & (cells.codes != NONE)
    whose, codes = owners.codes[written], cells.codes[written]
    values = np.full(len(owners.ids), NONE, np.int32)
    values[whose[::-1]] = codes[::-1]
    agree = values[whose] == codes
    return values, None if agree.all() else int(np.flatnonzero(written)[agree.argmin()])


def examples(ids: pd.Index) -> str:
    return ", ".join(f'"{value:.40}"' for value in ids[:3]) or "none"


def rows_for(ids: pd.Index, table: pd.DataFrame) -> pd.DataFrame:
    """A table of text with one row for each of these ids, missing where it had none."""
    if table.index.equals(ids):
        return table
    rows = positions(table.index, ids)
    columns = {name: column.array.take(rows, allow_fill=True) for name, column in table.items()}
    return pd.DataFrame(columns, ids, copy=False)


def _sort(text: pa.Array) -> tuple[Array, Mask]:
    """The sorting order, and which places in it begin a new value.

    Numbers sort several times as fast as text, so text is compared only where prefixes tie.
    """
    prefixes = _prefixes(text)
    order = np.argsort(prefixes)
    prefixes = prefixes[order]
    is_new = np.ones(len(text), bool)
    tied = np.flatnonzero(prefixes[1:] == prefixes[:-1])
    shared = pa.array(prefixes[tied[_differ(text, order, tied)]])
    unsettled = np.array(pc.is_in(prefixes, value_set=shared), bool)
    rows = order[unsettled]
    order[unsettled] = rows[
        pc.sort_indices(
            pa.table({"prefix": prefixes[unsettled], "text": text.take(rows)}),
            [("prefix", "ascending"), ("text", "ascending")],
        ).to_numpy()
    ]
    is_new[tied + 1] = False
    tied = tied[unsettled[tied]]
    is_new[tied + 1] = _differ(text, order, tied)
    return order, is_new


def _differ(text: pa.Array, order: Array, places: Array) -> Mask:
    """Whether the text at each of these places in `order` differs from the next."""
    return np.concatenate(
        [
            np.array(pc.not_equal(text.take(order[some]), text.take(order[some + 1])), bool)
            for some in np.array_split(places, len(places) // 2**18 + 1)
        ]
    )


def _prefixes(text: pa.Array) -> Array:
    """One byte for the length of a whole number, and then the first seven bytes of the text."""
    prefixes = np.empty(len(text), np.uint64)
    for start in range(0, len(text), 2**18):
        some = text[start : start + 2**18].cast(pa.string())
        padded = pc.binary_slice(pc.ascii_rpad(some, 8, "\0").cast(pa.binary()), 0, 8)
        words = np.frombuffer(padded.buffers()[2], ">u8", len(some))
        digits = np.where(pc.ascii_is_decimal(some), np.minimum(pc.binary_length(some), 254), 255)
        prefixes[start : start + 2**18] = digits.astype(np.uint64) << 56 | words >> 8
    return prefixes
