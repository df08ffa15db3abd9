"""Streaming the lines of RecSys Challenge files, and keeping only what is needed of each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recloop.arrays import Array
from recloop.data.engagement_types import OF_POSTS
from recloop.data.filters import OUTSIDE_THE_SAMPLE, in_sample
from recloop.data.io.files import opening_bytes, read_text, reading
from recloop.errors import InputError
from recloop.memory import release_memory

_FEW = pa.dictionary(pa.int32(), pa.string())
_PERSON = {
    "": pa.string(),
    " followers": pa.int32(),
    " following": pa.int32(),
    " verified": pa.bool_(),
    " since": None,
}
_FIELDS = {
    **{"tokens": pa.string(), "hashtags": pa.string(), "tweet": pa.string(), "media": pa.string()},
    **{"links": None, "domains": pa.string(), "type": _FEW, "language": _FEW, "time": pa.float64()},
    **{role + part: kind for role in ("author", "reader") for part, kind in _PERSON.items()},
    "follows": pa.bool_(),
    **dict.fromkeys(("reply", "retweet", "quote", "like"), pa.float64()),
}
"""In the order of a line, with the type that each is read as, if it is."""

LANGUAGES = {
    "D3164C7FBCF2565DDF915B1B3AEFB1DC": "en",
    "22C448FF81263D4BAF2A176145EE9EAD": "ja",
    "06D61DCBBE938971E1EA0C38BD9B5446": "es",
    "ECED8A16BE2A5E8871FD55F4842F16B1": "pt",
}
"""As participants identified the hashes of 2020. Any other hash stays as it is."""

QUESTION_MARKS = (136, 224, 667, 756, 10083, 110871, 110901, 111145, 111169, 119526)
"""In bert-base-multilingual-cased: Latin, inverted, Armenian, Arabic, full-width; and with ##."""

_ASKS = rf"(^|\t)({'|'.join(map(str, QUESTION_MARKS))})(\t|$)"
_SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
BLOCK = 2**21


@dataclass
class Rows:
    """Columns in chunks. `take` removes a column, so that its memory can be used again."""

    chunks: dict[str, list[pa.Array]] = field(default_factory=lambda: defaultdict(list))
    left_out: Counter[str] = field(default_factory=Counter)

    def take(self, name: str) -> pa.Array:
        release_memory()
        chunks = self.chunks.pop(name)
        if pa.types.is_string(chunks[0].type):
            chunks = [chunk.cast(pa.large_string()) for chunk in chunks]
        column = pa.concat_arrays(chunks)
        del chunks
        release_memory()
        return column

    def numbers(self, name: str) -> Array:
        return np.array(self.take(name).to_numpy(zero_copy_only=False))


def is_challenge(path: Path) -> bool:
    return path.is_file() and _separators(path) in (19, 23)


def read_rows(paths: Sequence[Path], sample: float, vocabulary: str | None) -> Rows:
    words = None if vocabulary is None else _read_vocabulary(Path(vocabulary).expanduser())
    rows = Rows()
    for path in paths:
        if _separators(path) == 19:
            raise InputError(
                f"{path.name} has 20 fields, so it does not say who engaged. Use a labelled file."
            )
        with reading(path):
            for batch in _batches(path):
                batch = _wanted(batch, sample, rows.left_out)
                for name, column in _condensed(batch, words).items() if len(batch) else ():
                    rows.chunks[name].append(column)
    if not rows.chunks:
        raise InputError(f"{paths[0].name}: no row is left with data.sample = {sample:g}")
    rows.left_out = +rows.left_out
    return rows


def _separators(path: Path) -> int:
    """The number of field separators in the first line."""
    opening = opening_bytes(path, 2**16)
    first = next(filter(None, opening.splitlines()), b"")
    return first.count(b"\x01") if b"\0" not in opening else 0


def _batches(path: Path) -> Iterator[pa.RecordBatch]:
    types = {name: kind for name, kind in _FIELDS.items() if kind is not None}
    with pyarrow.csv.open_csv(
        str(path),
        pyarrow.csv.ReadOptions(column_names=list(_FIELDS), use_threads=False, block_size=BLOCK),
        pyarrow.csv.ParseOptions(delimiter="\x01", quote_char=False),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
        ),
    ) as batches:
        yield from batches


def _wanted(batch: pa.RecordBatch, sample: float, left_out: Counter[str]) -> pa.RecordBatch:
    needed = ("reader", "tweet", "author", "time")
    if any(batch[name].null_count for name in needed):
        whole = np.all([np.array(batch[name].is_valid()) for name in needed], axis=0)
        left_out["with no reader, tweet, author or time"] += int((~whole).sum())
        batch = batch.filter(whole)
    if sample < 1:
        chosen = in_sample(pd.Index(batch["reader"].to_pandas()), sample)
        left_out[OUTSIDE_THE_SAMPLE] += int((~chosen).sum())
        batch = batch.filter(chosen)
    return batch


def _condensed(batch: pa.RecordBatch, words: pa.Array | None) -> dict[str, pa.Array]:
    columns = dict(zip(batch.column_names, batch.columns, strict=True))
    tokens = columns.pop("tokens").fill_null("")
    columns["question"] = pc.match_substring_regex(tokens, _ASKS)
    columns["follows"] = columns["follows"].fill_null(False)
    hashes = columns["language"]
    languages = [LANGUAGES.get(code, code) for code in hashes.dictionary.to_pylist()]
    columns["language"] = pa.array(languages, pa.string()).take(hashes.indices).dictionary_encode()
    for name in ("media", "hashtags", "domains"):
        columns[name] = _as_set(columns[name])
    columns["media"] = columns["media"].dictionary_encode()
    flags = [np.array(columns.pop(name).is_valid()) << bit for bit, name in enumerate(OF_POSTS)]
    columns["types"] = pa.array(sum(flags), pa.uint16())
    if words is not None:
        columns["text"] = _spell(tokens, words)
    return columns


def _as_set(lists: pa.Array) -> pa.Array:
    """From elements with tabs between them to "a|b", with no repeats."""
    several = pc.match_substring(lists, "\t").fill_null(False)
    cells = [filter(None, cell.split("\t")) for cell in lists.filter(several).to_pylist()]
    joined = ["|".join(dict.fromkeys(elements)) or None for elements in cells]
    return pc.replace_with_mask(lists, several, pa.array(joined, lists.type))


def _read_vocabulary(path: Path) -> pa.Array:
    """What each token adds to a text. Those that begin with ## continue a word."""
    pieces = read_text(path).split("\n")
    if len(pieces) <= max(QUESTION_MARKS) or pieces[QUESTION_MARKS[0]] != "?":
        raise InputError(f"{path} is not the vocab.txt of bert-base-multilingual-cased")
    spelt = [piece[2:] if piece.startswith("##") else f" {piece}" for piece in pieces]
    return pa.array(["" if text.strip() in _SPECIAL_TOKENS else text for text in spelt])


def _spell(tokens: pa.Array, words: pa.Array) -> pa.Array:
    lists = pc.split_pattern(pc.if_else(pc.equal(tokens, ""), "0", tokens), "\t")
    pieces = pa.ListArray.from_arrays(lists.offsets, words.take(lists.values.cast(pa.int32())))
    text = pc.utf8_trim_whitespace(pc.binary_join(pieces, ""))
    return pc.if_else(pc.equal(text, ""), None, text)
