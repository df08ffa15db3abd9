"""The format of the Twitter RecSys Challenges of 2020 and 2021: a reader and a tweet a line."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from recloop.arrays import NONE, Array, Ids
from recloop.data.engagement_types import OF_POSTS
from recloop.data.formats.challenge_rows import Rows, read_rows
from recloop.data.ids import Coded, as_arrow, encode, from_arrow
from recloop.data.inputs import Authorship, Inputs
from recloop.data.interactions import Interactions
from recloop.data.options import DataOptions
from recloop.errors import InputError
from recloop.events import Events
from recloop.memory import release_memory


def read_challenge(paths: Sequence[Path], options: DataOptions) -> Inputs:
    """The rows of one or more files, of the readers in `options.sample`."""
    rows = read_rows(paths, options.sample, options.vocabulary)
    tweets = encode(rows.take("tweet"))
    (readers, authors), people = _people(rows)
    times, types = rows.numbers("time").astype(np.float64), rows.numbers("types")
    if not types.any():
        raise InputError(f"{paths[0].name} has no row with an engagement")

    def pairs(events: Events, item_ids: pd.Index = tweets.ids) -> Interactions:
        return Interactions(events, people, item_ids, OF_POSTS, rows.left_out)

    # Every row has the tweet's own time: that of the engagement would give the label away.
    engaged = Events(readers, tweets.codes, times=times, types=types)[types > 0]
    ignored = Events(readers, tweets.codes, times=times)[types == 0]
    follows = Events(authors, readers)[rows.numbers("follows")]
    a_row = np.empty(len(tweets.ids), np.int32)
    a_row[tweets.codes] = np.arange(len(times), dtype=np.int32)
    others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    return Inputs(
        pairs(engaged),
        pairs(ignored),
        pairs(follows, people),
        Authorship(tweets.ids, Coded(authors[a_row], people)),
        {
            "user": _describe_people(rows, {"reader": readers, "author": authors}, people),
            "item": _describe_tweets(rows, a_row, tweets.ids),
        },
        people=True,
        follows_in_part=True,
        columns={paths[0].name: {"24 fields": "RecSys Challenge format"}},
        read_as=[f"{paths[0].name}{others} as RecSys Challenge rows, of a reader and a tweet"],
    )


def _people(rows: Rows) -> tuple[list[Ids], pd.Index]:
    """Readers and authors, as positions in one set of ids."""
    readers, authors = (encode(rows.take(role)) for role in ("reader", "author"))
    codes, count = (readers.codes, authors.codes), len(readers.ids)
    both = pa.concat_arrays([as_arrow(readers.ids), as_arrow(authors.ids)])
    del readers, authors
    release_memory()
    everyone = encode(both)
    return [everyone.codes[codes[0]], everyone.codes[count:][codes[1]]], everyone.ids


def _describe_people(rows: Rows, roles: dict[str, Ids], ids: pd.Index) -> pd.DataFrame:
    """Counts drift between rows, so each person gets their highest."""
    columns = {}
    for name in ("verified", "followers", "following"):
        highest = np.full(len(ids), NONE, np.int32)
        for role, people in roles.items():
            values = rows.take(f"{role} {name}").cast(pa.int32()).fill_null(NONE)
            np.maximum.at(highest, people, values.to_numpy())
        values = pa.array(highest, mask=highest == NONE)
        columns[name] = _as_text(values.cast(pa.bool_()) if name == "verified" else values)
    return pd.DataFrame(columns, ids, copy=False)


def _describe_tweets(rows: Rows, a_row: Array, ids: pd.Index) -> pd.DataFrame:
    names = ("language", "type", "media", "hashtags", "domains", "question", "text")
    columns = {name: _as_text(rows.take(name).take(a_row)) for name in names if name in rows.chunks}
    return pd.DataFrame(columns, ids, copy=False)


def _as_text(values: pa.Array) -> pd.api.extensions.ExtensionArray:
    release_memory()
    if pa.types.is_dictionary(values.type):
        values = values.dictionary.cast(pa.large_string()).take(values.indices)
    return from_arrow(values)
