from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError
from samples import random_log

LOG = random_log(0).assign(
    date=lambda log: pd.to_datetime(log["time"], unit="s"),
    type=["view", "like"] * 200,
    plays=range(400),
    minutes=[5, 20, 45, 90] * 100,
    other=random_log(1)["item"],
    latitude=lambda log: 4 + log["item"] / 77,
    clicked=[0, 1] * 200,
    country=["NO", "SE"] * 200,
    review="what a fine film",
)


def saved(columns):
    LOG[columns.split()].to_csv("log.txt", sep="\t", header=False, index=False)
    return "log.txt"


@pytest.mark.parametrize(
    "spare",
    ["", "rating", "time", "date", "rating time", "time rating", "time type", "time review"],
)
def test_a_plain_layout_reads_as_it_does_with_a_header(spare):
    columns = f"user item {spare}"
    assert recloop.load(saved(columns)).checksum == recloop.load(LOG[columns.split()]).checksum


@pytest.mark.parametrize(
    "columns",
    [
        "user date latitude latitude item",
        "user date item",
        "time user item",
        "user rating item",
        "user item plays",
        "user item plays time",
        "user item minutes",
        "user item latitude time",
        "user item clicked",
        "user item country",
        "user item rating rating",
        "user item other other",
        "plays user item rating",
    ],
)
def test_any_other_layout_is_shown_and_asked_about(columns):
    with pytest.raises(InputError, match=r"(?s)has no header.*data.columns.user=1") as refusal:
        recloop.load(saved(columns))
    assert Path("log.txt").read_text().split()[0] in str(refusal.value).split("\n")[2]


def test_once_the_ids_are_named_an_unknown_column_is_not_used():
    data = recloop.load(saved("user date rating plays item"), columns={"user": 1, "item": 5})
    assert data.checksum == recloop.load(LOG[["user", "item", "time"]]).checksum


def test_a_user_with_all_their_items_on_a_line_is_refused_as_that():
    Path("log.txt").write_text("0 31 12\n1 17 25\n2 14 30 22 19\n")
    with pytest.raises(InputError, match="a user and all of their items"):
        recloop.load("log.txt")


def test_a_header_is_no_row_when_columns_are_named_by_place():
    Path("log.csv").write_text("wer,was\n1,7\n2,8\n")
    assert recloop.load("log.csv", columns={"user": 1, "item": 2}).shape == (2, 2)


@pytest.mark.parametrize("form", ["u{0},i{0}\n", "user:{0},item:{0}\n"])
def test_numbered_text_ids_are_no_header(form):
    Path("log.csv").write_text("".join(map(form.format, range(12))))
    assert recloop.load("log.csv").shape == (12, 12)


def test_double_colons_in_a_later_column_are_no_separator():
    Path("log.csv").write_text("1,7,fe80::1\n2,8,fe80::2\n")
    data = recloop.load("log.csv", columns={"user": 1, "item": 2})
    assert data.to_frame().values.tolist() == [["1", "7"], ["2", "8"]]
