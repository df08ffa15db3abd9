"""From files, folders and DataFrames to a data set."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from recloop.data.answers import add_answers
from recloop.data.assembly import assemble
from recloop.data.dataset import Dataset
from recloop.data.formats.challenge import read_challenge
from recloop.data.formats.challenge_rows import is_challenge
from recloop.data.formats.folders import find_tables
from recloop.data.formats.movielens import read_movielens
from recloop.data.inputs import ListedIds
from recloop.data.io.files import data_files, unpacked
from recloop.data.io.readers import parquet_parts, read_table
from recloop.data.io.table import Table
from recloop.data.logs import read_log
from recloop.data.options import TABLES, Columns, DataOptions
from recloop.data.side_tables import add_side_tables
from recloop.errors import InputError
from recloop.memory import release_memory

Sources = Mapping[str, Path | pd.DataFrame]
"""By role. The `source` may be a folder or a zip archive, which brings side tables of its own."""


def read_sources(
    name: str,
    sources: Sources,
    options: DataOptions,
    synthetic: bool = False,
    of_people: bool = False,
    listed: ListedIds | None = None,
) -> Dataset:
    """The data set in `sources`, with any side tables that `options` names in place of theirs.

    The users and items in `listed` are added to it, with no events.
    """
    named = {role: side for role in TABLES[1:] if (side := getattr(options, role)) is not None}
    among_people = of_people or bool(options.people)
    source = sources["source"]
    if isinstance(source, Path) and source.suffix.lower() == ".zip" and not source.is_dir():
        with unpacked(source) as inside:
            return read_sources(
                name, {**sources, "source": inside}, options, synthetic, of_people, listed
            )
    shards = _challenge_files(source) if isinstance(source, Path) else []
    if isinstance(source, Path) and not shards and source.is_dir() and not parquet_parts(source):
        sources = {**sources, **find_tables(source, among_people and "creators" not in named)}
    sources = {**sources, **named}
    sides = {role: _read(sources[role], f"data.{role}") for role in TABLES[1:] if role in sources}
    if shards:
        if options.columns != Columns():
            raise InputError("RecSys Challenge files have fixed fields, so remove data.columns")
        inputs = read_challenge(shards, options)
        options = options.model_copy(update={"sample": 1})
    elif options.vocabulary is not None:
        raise InputError("data.vocabulary is for RecSys Challenge files, and the log is not one")
    else:
        label = name if synthetic else "the DataFrame"
        inputs = read_log(_read(sources["source"], label), options, among_people, sides)
    add_side_tables(inputs, sides, options, among_people)
    add_answers(inputs, sides, options, of_people or (among_people and inputs.made_by is None))
    inputs.listed = listed
    data = assemble(name, inputs, options, synthetic, among_people)
    del inputs, sides
    release_memory()
    return data


def _challenge_files(source: Path) -> list[Path]:
    files = list(filter(Path.is_file, data_files(source))) if source.is_dir() else [source]
    return files if files and is_challenge(files[0]) else []


def _read(source: str | Path | pd.DataFrame | Dataset, label: str) -> Table:
    if isinstance(source, Dataset):
        raise InputError(f"{label} should be a path or a DataFrame")
    if isinstance(source, pd.DataFrame):
        return read_table(source, label)
    return read_movielens(Path(source).expanduser()) or read_table(source)
