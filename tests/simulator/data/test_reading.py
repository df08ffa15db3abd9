import gzip
from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError
from samples import random_log

CLEAN = "user,item,rating,time\n1,é,4.5,978300761\n2,b,3,978300760\n1,b,1,978300900\n"

SAVED_FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("4.5", "4,5").encode(),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF and a byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "a title and empty rows": ("My export\n\n" + CLEAN.replace("\n2", "\n\n,,,\n2")).encode(),
    "spaces around values": CLEAN.replace(",", " , ").encode(),
    "a totals row": (CLEAN + "Total,,8.5,\n").encode(),
    "other headers": CLEAN.replace("user,item", "User ID,movieId").encode(),
    "no header": CLEAN.partition("\n")[2].encode(),
    "double colons": CLEAN.partition("\n")[2].replace(",", "::").encode(),
    "milliseconds": CLEAN.replace("761", "761000")
    .replace("760", "760000")
    .replace("900", "900000")
    .encode(),
}


def load_text(text, **options):
    Path("log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return recloop.load("log.csv", **options)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form):
    assert load_text(SAVED_FORMS[form]).checksum == load_text(CLEAN).checksum


def test_format_and_row_order_change_nothing():
    log = random_log(0)
    log.sample(frac=1, random_state=0).to_parquet("log.parquet")
    Path("log.csv.gz").write_bytes(gzip.compress(log[::-1].to_csv(index=False).encode()))
    dated = log.assign(time=pd.to_datetime(log["time"], unit="s"))
    sources = [log, dated, dated.astype(str), "log.parquet", "log.csv.gz"]
    assert len({recloop.load(source).checksum for source in sources}) == 1


def test_ids_stay_as_written():
    ids = ["7", "007", "0108775015", "9223372036854775807", "9223372036854775808", "NA", "null"]
    data = load_text("user,item\n" + "".join(f"{name},{name}\n" for name in ids))
    assert list(data.users.index) == list(data.items.index) == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "no rows"),
        ("who,what\na,b\n", 'columns are "who", "what".*data.columns.user'),
        ("user,item,rating\n1,1,5\n\n1,2,n/a\n", 'log.csv, line 4: rating "n/a" is not a number'),
        ("user,item,date\n1,1,01/02/2024\n1,2,03/02/2024\n", "day first or month first"),
        ("user,item\n1,1\n2,2\n1,Hello, world\n", "line 4: 3 values"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


def test_the_core_is_peeled_until_everyone_has_enough_distinct_partners():
    log = random_log(0, users=60, items=60, events=400)
    kept, size = log, None
    while size != len(kept):
        size = len(kept)
        kept = kept[kept.groupby("user")["item"].transform("nunique") >= 4]
        kept = kept[kept.groupby("item")["user"].transform("nunique") >= 4]
    assert 0 < len(kept) < len(log)
    assert recloop.load(log, core=4).checksum == recloop.load(kept).checksum


def test_items_with_no_creator_are_left_out_and_a_table_that_matches_nothing_is_an_error():
    log = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 3]})
    creators = pd.DataFrame({"item_id": ["1", "2", "9"], "director": ["A", None, "B"]})
    data = recloop.load(log, creators=creators)
    assert (list(data.creators.index), data.creator_of.tolist()) == (["A"], [0, -1, -1])
    with pytest.raises(InputError, match="matches no item"):
        recloop.load(log, creators=creators.tail(1))
