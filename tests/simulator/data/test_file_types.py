import shutil
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import recloop
from recloop import InputError
from samples import quick, random_log

LOG = random_log(0).assign(
    item=lambda log: log["item"].map("{:03}".format),
    rating=lambda log: log["rating"] / 2,
    time=lambda log: pd.to_datetime(log["time"], unit="s"),
)
KEYS = [UUID(int=2**127 + 255 * n) for n in (1, 2)]


def write_parts(folder):
    Path(folder).mkdir()
    Path(folder, "_SUCCESS").touch()
    for part in (0, 1):
        LOG[part::2].to_parquet(f"{folder}/part-0000{part}-3f2a9c1e.snappy.parquet", index=False)


def write_workbook(name):
    with pd.ExcelWriter(name) as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Notes", index=False)
        LOG.to_excel(book, startrow=2, startcol=1, index=False)


def write_zip(name):
    LOG.to_csv(name, index=False, compression={"method": "zip", "archive_name": "log.csv"})


WRITERS = {
    "log.jsonl": lambda name: LOG.to_json(name, orient="records", lines=True, date_format="iso"),
    "log.json.gz": lambda name: LOG.to_json(name, orient="records", date_format="iso", indent=1),
    "log.xlsx": write_workbook,
    "log.zip": write_zip,
    "parts": write_parts,
    "by_item": lambda name: LOG.to_parquet(name, partition_cols=["item"]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_type_of_file_gives_the_same_data_set(name):
    WRITERS[name](name)
    assert recloop.load(name).checksum == recloop.load(LOG).checksum


@pytest.mark.parametrize("name", ["log.xlsx", "log.zip", "log.parquet"])
def test_a_damaged_file_gets_a_message(name):
    Path(name).write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(InputError, match="cannot be read"):
        recloop.load(name)


def test_a_movielens_zip_reads_as_its_folder():
    Path("films").mkdir()
    Path("films/ratings.dat").write_text("1::7::5::10\n2::7::3::11\n")
    Path("films/movies.dat").write_text("7::A Film (1990)::War\n")
    data = recloop.load(shutil.make_archive("films", "zip", ".", "films"))
    assert (data.checksum, list(data.items)) == (
        recloop.load("films").checksum,
        ["title", "genres"],
    )


def test_two_splits_or_two_sheets_are_not_taken_for_one_log():
    for name in ("train", "test"):
        LOG.to_parquet(f"{name}-00000.parquet")
    with pytest.raises(InputError, match="which file"):
        recloop.load(".")
    with pd.ExcelWriter("log.xlsx") as book:
        for name in ("train", "test"):
            LOG[:5].to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="the sheets train, test"):
        recloop.load("log.xlsx")


def test_json_keeps_long_ids_and_a_spreadsheet_that_rounded_them_is_refused():
    ids = [2**63 + 1, 2**63 + 2, "x"]
    Path("log.jsonl").write_text(
        "".join(f'{{"user": 1, "item": {id!r}}}\n'.replace("'", '"') for id in ids) + '{"user": 2}'
    )
    assert list(recloop.load("log.jsonl").items.index) == list(map(str, ids))
    pd.DataFrame({"user": 1, "item": [2.0**62, 7]}).to_excel("log.xlsx", index=False)
    with pytest.raises(InputError, match="lost digits"):
        recloop.load("log.xlsx")


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (pa.array(["07", "a"], pa.string_view()), ["07", "a"]),
        (pa.array(["07", "a"]).dictionary_encode(), ["07", "a"]),
        (pa.array([b"07", "é".encode()], pa.binary_view()), ["07", "é"]),
        (pa.array([b"\x00\xfe", b"?\xcd"]), ["00fe", "3fcd"]),
        (pa.array([key.bytes for key in KEYS], pa.uuid()), list(map(str, KEYS))),
        (pa.array([key.bytes for key in KEYS], pa.binary(16)), list(map(str, KEYS))),
        (pa.array([7, 2**64 - 1], pa.uint64()), ["7", str(2**64 - 1)]),
        (pa.array([Decimal(7), Decimal(10**20 + 1)]), ["7", str(10**20 + 1)]),
        (pa.array([7.0, 8.0], pa.float32()), ["7", "8"]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_every_type_of_id_reads_as_text(cells, ids):
    table = pa.table({"user": cells, "item": [1, 2]})
    sources = [table, table.to_pandas(types_mapper=pd.ArrowDtype)]
    if "view" not in str(cells.type) or int(pa.__version__.split(".")[0]) >= 21:
        pq.write_table(table, "log.parquet")
        sources.append("log.parquet")
    for source in sources:
        assert list(recloop.load(source).users.index) == ids


def test_a_list_of_items_in_a_cell_is_refused():
    pq.write_table(pa.table({"user": [1, 2], "item": [[4, 5], [6]]}), "log.parquet")
    with pytest.raises(InputError, match=r"row 1.*several values"):
        recloop.load("log.parquet")


@pytest.mark.parametrize("convert", [pa.Table.from_pandas, pl.from_pandas])
def test_arrow_and_polars_tables_stand_wherever_a_data_frame_does(convert):
    items = LOG[["item"]].drop_duplicates().reset_index(drop=True)
    items = items.assign(
        genres=[["War", "Noir"]] * len(items), band=pd.Categorical(["a"] * len(items)), new=True
    )
    expected = recloop.load(LOG, items=items)
    assert recloop.load(convert(LOG), items=convert(items)).checksum == expected.checksum
    lists = LOG[["user", "item"]]
    assert recloop.audit(convert(LOG), convert(lists)).equals(recloop.audit(LOG, lists))
    sides = {"data.items": convert(items)}
    quick(convert(LOG), ["popular"], rounds=1, seeds=1, set=sides, out="results")
    assert recloop.load("results/data").events.pairs().tolist() == expected.events.pairs().tolist()
