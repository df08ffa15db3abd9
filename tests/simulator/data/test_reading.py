import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.data.io import delimited
from recloop.metrics.facts import facts
from recloop.popularity import PopularityOptions
from samples import quick, random_log

CLEAN = "user,item,rating,time\n1,é,4.5,978300761\n2,b,3,978300760\n1,b,1,978300900\n"
HEADER, _, ROWS = CLEAN.partition("\n")

SAVED_FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("4.5", "4,5"),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"'),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF and a byte-order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "a title and empty rows": "My export\n\n" + CLEAN.replace("\n2", "\n\n,,,\n2"),
    "details above the table": "Exported,2024-01-31\nRows,3\n\n" + CLEAN,
    "a separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces around values": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",b,", ', "b",'),
    "separators at line ends": CLEAN.replace("\n", ",\n"),
    "a totals row": CLEAN + "Total,,8.5,\n",
    "a totals row that sums the items": CLEAN + "Total,3,8.5,\n",
    "two files joined": CLEAN.replace("\n2", f"\n\ufeff{HEADER}\n2"),
    "ids saved as floats": CLEAN.replace("\n1,", "\n1.0,").replace("\n2,", "\n2.0,"),
    "no header": ROWS,
    "pandas' numbers for a header": "0,1,2,3\n" + ROWS,
    "separators at the ends of rows only": "item,user,rating,time\n"
    "é,1,4.5,978300761,\nb,2,3,978300760,\nb,1,1,978300900,\n",
    "double colons": ROWS.replace(",", "::"),
    "aligned with spaces": ROWS.replace(",", "   "),
    "milliseconds": CLEAN.replace("761", "761000")
    .replace("60\n", "60000\n")
    .replace("900", "900000"),
}


def load_text(text, **options):
    Path("log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return recloop.load("log.csv", **options)


@pytest.mark.parametrize("block", [2**20, 7])
@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(form, block, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", block)
    assert load_text(SAVED_FORMS[form]).to_frame().values.tolist() == [
        ["2", "b", 3, 978300760],
        ["1", "é", 4.5, 978300761],
        ["1", "b", 1, 978300900],
    ]


def test_a_quoted_value_may_span_lines_and_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 3)
    data = load_text('user,item,review\n1,7,"good\n\nwell, yes, bad"\n3,9,\n')
    assert data.to_frame().values.tolist() == [["1", "7"], ["3", "9"]]


@pytest.mark.parametrize(
    "headers",
    [
        "userId,movieId",
        "User ID,item",
        "user_id:token,item_id:token",
        "userID,artistID",
        "source,target",
    ],
)
def test_usual_headers_are_recognised_in_any_order_among_others(headers):
    user, item = headers.split(",")
    data = load_text(f"note,{item},event_id,{user}\nx,7,100,1\ny,8,101,2\n")
    assert data.to_frame().values.tolist() == [["1", "7"], ["2", "8"]]
    assert list(data.columns["log.csv"].values()) == ["not used", "item", "not used", "user"]


def test_other_columns_are_named_by_header_or_by_place():
    expected = [["ann", "x"], ["bo", "y"]]
    named = load_text("what,who\nx,ann\ny,bo\n", columns={"user": "Who", "item": "what"})
    placed = load_text("x,ann\ny,bo\n", columns={"user": 2, "item": 1})
    assert named.to_frame().values.tolist() == placed.to_frame().values.tolist() == expected


def test_a_row_with_no_user_or_no_item_is_counted_and_never_an_id():
    data = load_text(CLEAN + "Total,,8.5,\n,b,1,5\n\n,,,\n")
    assert (data.shape, data.left_out) == ((2, 2), {"with no user or no item": 2})


def test_format_and_row_order_change_nothing():
    log = random_log(0)
    log.sample(frac=1, random_state=0).to_parquet("log.parquet")
    Path("log.csv.gz").write_bytes(gzip.compress(log[::-1].to_csv(index=False).encode()))
    dated = log.assign(time=pd.to_datetime(log["time"], unit="s"))
    dated.to_parquet("dated.parquet")
    sources = [log, dated, dated.astype(str), log.astype("category"), log.astype(object)]
    sources += ["log.parquet", "dated.parquet", "log.csv.gz"]
    assert len({recloop.load(source).checksum for source in sources}) == 1


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d %b %Y %H:%M",
        "%Y%m%d%H%M%S",
        "%Y-%m-%d %H:%M:%S UTC",
        "%m/%d/%y %H:%M",
        "%a %b %d %H:%M:%S +0000 %Y",
    ],
)
def test_dates_give_the_times_that_they_stand_for(pattern):
    dates = pd.to_datetime(["2024-01-31 18:30", "2024-02-01 06:05", "2023-12-02 12:00"])
    log = pd.DataFrame({"user": 1, "item": [1, 2, 3], "date": dates.strftime(pattern)})
    times = load_text(log.to_csv(index=False)).events.times
    assert times.tolist() == sorted(date.timestamp() for date in dates)


def test_a_date_and_an_hour_in_two_columns_are_one_time():
    data = load_text("user,item,date,time\n1,1,1970-01-02,00:01\n1,2,1970-01-01,23:00\n")
    assert data.events.times.tolist() == [82_800, 86_460]


def test_a_message_is_not_taken_for_the_item():
    data = load_text("sender,content,receiver\nann,hello,bo\n")
    assert data.to_frame().values.tolist() == [["ann", "bo"]]


def test_a_spreadsheets_count_of_days_is_a_date_and_a_format_settles_an_ambiguous_one():
    serial = load_text("user,item,date\n1,1,45323\n1,2,45325\n")
    named = load_text("user,item,date\n1,1,01/02/2024\n1,2,03/02/2024\n", time_format="%d/%m/%Y")
    assert serial.events.times.tolist() == named.events.times.tolist() == [1706745600, 1706918400]


@pytest.mark.parametrize("times", [{}, {"time": 0}, {"time": None}])
def test_a_log_without_times_runs_and_what_needs_them_says_so(times):
    log = random_log(0).drop(columns="time").assign(**times)
    assert recloop.load(log).span is None
    assert len(quick(log, ["popular"], rounds=1, seeds=1).summary)
    with pytest.raises(InputError, match=r"needs times.*has none"):
        quick(log, ["popular"], round="7d")


@pytest.mark.parametrize("block", [2**20, 7])
def test_ids_stay_as_written(block, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", block)
    ids = ["7", "007", "0108775015", "9223372036854775807", "9223372036854775808", "NA", "null"]
    data = load_text("user,item\n" + "".join(f"{name},{name}\n" for name in ids))
    assert list(data.users.index) == list(data.items.index) == list(data.to_frame()["item"]) == ids


def test_the_same_pair_twice_is_two_events_and_a_repeat():
    found = facts(load_text("user,item\n1,1\n1,1\n2,1\n"), PopularityOptions())
    assert (found["interactions"], found["repeats"]) == (3, 1)


def test_a_rating_below_zero_that_is_asked_for_has_a_positive_confidence():
    data = load_text("user,item,rating\n1,1,0\n1,2,-2\n2,1,3\n", min_rating=-2)
    assert data.events.ratings.tolist() == [0, -2, 3]
    assert data.matrix(weighted=True).toarray().tolist() == [[3, 1], [6, 0]]


@pytest.mark.parametrize(
    ("written", "numbers"),
    [
        ("1,234.5|7", [1234.5, 7]),
        ("1.234,5|7", [1234.5, 7]),
        ("1 234 567|0,5", [1234567, 0.5]),
        ("0:00:07|1:00:00", [7, 3600]),
    ],
)
def test_thousands_separators_are_read_where_the_column_shows_what_they_are(written, numbers):
    log = pd.DataFrame({"user": 1, "item": [1, 2], "plays": written.split("|")})
    assert recloop.load(log).events.weights.tolist() == numbers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "no rows"),
        ("who,what\na,b\n", 'columns are "who", "what".*data.columns.user'),
        ("user,item,rating\n1,1,5\n\n1,2,n/a\n", 'log.csv, line 4: rating "n/a" is not a number'),
        ("user,item,date\n1,1,01/02/2024\n1,2,03/02/2024\n", "day first or month first"),
        ("user,item\n1,1\n2,2\n1,Hello, world\n", "line 4: 3 values"),
        ('user,item,plays\n1,1,5\n2,"x,5\n3,3,5\n', "line 3: a quotation mark is never closed"),
        ('user,item\n1,1\n2,"x\n3,3\n', "line 3: a quotation mark is never closed"),
        ("user;item;plays\n1;1;2.601\n1;2;810\n", "line 2.*decimals or thousands"),
        ("user,item,plays\n1,1,-3\n", "no event is left.*below 0"),
        ("user,item\n1.23457E+18,1\n", "rounded by a spreadsheet"),
        ("user,item,user\n1,2,3\n", "the user could be any of"),
        ("user,item,time\n1,1,18:30:00\n1,2,09:00:00\n", "is not a time"),
        ("1 2 13883\n1 3 40\n", "not clear what column 3 holds"),
        ('<?xml version="1.0"?>\n<log/>\n', "not a table"),
        ('{"user": 1, "item": 2}\n{"user": 1,\n', "line 2.*one JSON object a line"),
        ('user,item,note\n1,1,"Blue\n2,2,Red\n3,3,mix 7"\n', "line 2.*would swallow"),
        ('user,item\n1,"[4, 5]"\n2,"[6, 7]"\n', "line 2.*several values"),
        ("user,item,time\n1,1,1600000000\n1,2,1600000000000\n", "line 2.*another unit"),
        ("user,item,clicked\n1,1,1\n1,2,maybe\n", "line 3.*should be 0 or 1"),
        (b"PK\x03\x04\0\0\0\x08", "not a text file"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


@pytest.mark.parametrize("content", ["", "user,item\n", None])
def test_a_file_with_no_events_gets_a_message_and_nothing_is_written(cli, content):
    if content is not None:
        Path("log.csv").write_text(content)
    status, _, messages = cli("run", "--data", "log.csv")
    assert (status, "log.csv" in messages, Path("outputs").exists()) == (2, True, False)


def test_inspect_shows_how_each_column_was_read_and_what_was_left_out(cli):
    load_text("Viewer,film_id,plays,device\n1,7,3,[bold]tv\n2,7,9,tv\n3,,1,tv\n")
    status, output, _ = cli("inspect", "log.csv", "--set", "data.min_weight=5")
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert status == 0
    assert {"log.csv Viewer user", "film_id item", "plays weight", "device not used"} <= set(lines)
    assert "Left out: 1 row with no user or no item; 1 row below min_weight." in lines
    assert 'Read log.csv with "Viewer" as user, "film_id" as item' in output


def test_the_core_is_peeled_until_everyone_has_enough_distinct_partners():
    log = random_log(0, users=60, items=60, events=400)
    kept, size = log, None
    while size != len(kept):
        size = len(kept)
        kept = kept[kept.groupby("user")["item"].transform("nunique") >= 4]
        kept = kept[kept.groupby("item")["user"].transform("nunique") >= 4]
    assert 0 < len(kept) < len(log)
    assert recloop.load(log, core=4).checksum == recloop.load(kept).checksum


def test_loading_leaves_the_users_frame_as_it_was():
    log = random_log(0).astype({"user": np.int32, "rating": np.float32, "time": np.float64})
    log["time"] *= 1000
    before = log.copy()
    recloop.load(log)
    assert log.equals(before)


@pytest.mark.parametrize("closing", ['Tram (7" edit)', 'Tram 7"', "Tram"])
def test_a_quote_in_a_tab_separated_title_is_text(closing):
    titles = ["Dawn", '"Grey Morning', "Noon", closing, "Dusk"]
    rows = [f"u{n}\t2020-01-0{n + 1}\tt{n}\t{title}\n" for n, title in enumerate(titles)]
    Path("titles.tsv").write_text("".join(f"t{n}\t{title}\n" for n, title in enumerate(titles)))
    data = load_text("".join(rows), columns={"user": 1, "time": 2, "item": 3}, items="titles.tsv")
    assert (len(data.events), data.items["2"].tolist()) == (5, titles)


def test_a_backslash_may_escape_a_quote():
    Path("BX-Book-Ratings.csv").write_text('"User-ID";"ISBN";"Book-Rating"\n"1";"01X";"7"\n')
    Path("BX-Books.csv").write_text(
        '"ISBN";"Book-Title";"Year"\n"01X";"Say \\"when\\"; a memoir";"1990"\n"02X";"C:\\";"1991"\n'
    )
    titles = recloop.load(".", catalogue="table").items["Book-Title"]
    assert titles.tolist() == ['Say "when"; a memoir', "C:\\"]


def test_line_numbers_count_the_lines_inside_a_value():
    with pytest.raises(InputError, match='line 5: rating "x"'):
        load_text('user,item,rating,note\n1,1,5,"one\ntwo\nthree"\n1,2,x,\n')


def test_small_times_are_seconds_even_if_one_has_a_fraction():
    assert load_text("user,item,time\n1,1,41000\n1,2,41030.5\n1,3,41060\n").span == 60


def test_losing_most_rows_stops_and_names_the_fuller_column():
    text = "user_id,device_user_id,item\n7,d1,a\n,d2,a\n,d3,b\n"
    with pytest.raises(InputError, match=r"2 of 3 rows.*data.columns.user=device_user_id"):
        load_text(text)
    assert len(load_text(text, max_loss=1).events) == 1
    assert len(load_text(text, columns={"user": "device_user_id"}).events) == 3


def test_the_facts_say_what_was_guessed_and_left_out_with_no_path(movies):
    Path("log.csv").write_text("B1,A1,5,1500000000\nB2,A1,2,1500000060\nB2,,3,1500000090\n")
    data = recloop.load(Path("log.csv").absolute(), columns={"user": 2, "item": 1})
    assert facts(data, PopularityOptions())["reading"] == [
        "Read log.csv with column 1 as item, column 2 as user, column 3 as rating and column 4 as "
        "time (no header, so guessed: rating, time).",
        "Left out: 1 row with no user or no item.",
    ]
    assert facts(movies, PopularityOptions())["reading"] == []
