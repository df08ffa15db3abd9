"""Engagement types, between names such as "like|reply" and the bits of `Events.types`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from recloop.arrays import Array
from recloop.data.ids import TEXT, Coded

MOST_TYPES = 16
OF_POSTS = ("like", "retweet", "reply", "quote")
_UNNAMED = "other"


def code_types(cells: Coded) -> tuple[Array, tuple[str, ...]] | None:
    """Bit flags and their names, or None if there are more than `MOST_TYPES`."""
    if len(cells.ids) > 2**MOST_TYPES:
        return None
    # The last label stands for a blank cell.
    labels = [{name.strip() for name in label.split("|")} - {""} for label in [*cells.ids, ""]]
    usual = _usual_spellings(labels, np.bincount(cells.codes + 1, minlength=len(labels))[1:])
    labels = [{usual[name] for name in label} or {_UNNAMED} for label in labels]
    names = sorted(set().union(*(labels if (cells.codes < 0).any() else labels[:-1])))
    if len(names) > MOST_TYPES:
        return None
    bits = np.array([bits_of(label, names) for label in labels], np.uint16)
    return bits[cells.codes], tuple(names)


def _usual_spellings(labels: list[set[str]], counts: Array) -> dict[str, str]:
    """`Like`, `like` and `like.` are one type, which is named as in most rows."""
    rows: Counter[str] = Counter()
    for label, count in zip(labels, counts, strict=False):
        rows.update(dict.fromkeys(label, count))
    plain = {name: normalize("NFKC", name).casefold().rstrip(".") for name in rows}
    usual = {plain[name]: name for name in sorted(rows, key=lambda name: (rows[name], name))}
    return {name: usual[plain[name]] for name in rows}


def bits_of(chosen: Iterable[str], names: Sequence[str]) -> np.uint16:
    return np.uint16(sum(1 << names.index(name) for name in set(chosen) if name in names))


def count_types(types: Array, names: Sequence[str]) -> dict[str, int]:
    return {name: int(np.count_nonzero(types & bits_of([name], names))) for name in names}


def rank_types(types: Array, names: Sequence[str]) -> tuple[Array, tuple[str, ...]]:
    """The types that occur, most common first; like, retweet, reply and quote keep that order."""
    counts = {name: count for name, count in count_types(types, names).items() if count}
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    if set(ranked) <= set(OF_POSTS):
        ranked.sort(key=OF_POSTS.index)
    every, moved = np.arange(2 ** len(names)), np.zeros(2 ** len(names), np.uint16)
    for name in ranked:
        moved[every & bits_of([name], names) > 0] |= bits_of([name], ranked)
    return moved[types], tuple(ranked)


def spell_types(types: Array, names: Sequence[str]) -> pd.Index:
    codes, mixes = pd.factorize(types)
    labels = ["|".join(name for name in names if mix & bits_of([name], names)) for mix in mixes]
    return pd.Index(labels, dtype=TEXT)[codes]
