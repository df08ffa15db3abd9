import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from challenge_format import HASHES, write_challenge
from recloop import InputError
from recloop.data.formats import challenge_rows
from samples import quick


def line(tweet, author, reader, done="....", tokens="101\t102", follows="false", **fields):
    """`done` marks reply, retweet, quote and like with an x."""
    post = {"hashtags": "", "media": "", "domains": "", "time": "100"} | fields
    return "\x01".join(
        [
            *(tokens, post["hashtags"], tweet, post["media"], "", post["domains"], "TopLevel"),
            *(post.get("language", HASHES["ja"]), post["time"]),
            *(author, post.get("followers", "10"), "20", "true", "5"),
            *(reader, "1", "2", "false", "6", follows),
            *("999" if mark == "x" else "" for mark in done),
        ]
    )


def load_lines(lines, name="training.tsv", **options):
    Path(name).write_text("\n".join(lines) + "\n")
    return recloop.load(name, **options)


@pytest.fixture(scope="module")
def posts():
    """People and posts, from tables, with only the follows that the format can show."""
    rng = np.random.default_rng(0)
    items = pd.DataFrame(
        {
            "item": range(60),
            "language": rng.choice(["en", "ja", "es", "pt"], 60),
            "type": rng.choice(["TopLevel", "Retweet", "Quote", "Reply"], 60),
            "media": rng.choice(["Photo", "Photo|GIF", None], 60),
            "hashtags": rng.choice(["b|a", "c", None], 60),
            "domains": rng.choice(["d", None], 60),
            "question": rng.choice(["true", "false"], 60),
            "creator": rng.integers(25, size=60),
        }
    )
    rows = pd.DataFrame({"user": rng.integers(40, size=900), "item": rng.integers(60, size=900)})
    rows = rows.merge(items[["item", "creator"]]).query("user != creator")
    rows["time"] = 1_581_000_000 + 60 * rows["item"]
    kinds = ["like", "like|retweet", "reply", "quote"]
    return recloop.load(
        rows[::2].assign(type=lambda log: rng.choice(kinds, len(log))),
        ignored=rows[1::2],
        follows=rows[::9][["creator", "user"]].set_axis(["source", "target"], axis=1),
        follows_in_part=True,
        items=items.drop(columns="creator"),
        creators=items[["item", "creator"]],
        users=pd.DataFrame(
            {"user": range(40), "verified": "false", "followers": range(40), "following": 7}
        ),
    )


def test_each_field_lands_where_it_belongs():
    data = load_lines(
        [
            line("T1", "A", "R", ".x.x", "101\t136\t102", "true", media="Photo\tPhoto\tGIF"),
            line(
                "T1", "A", "S", "....", "101\t136\t102", media="Photo\tPhoto\tGIF", followers="12"
            ),
            line(
                "T2",
                "R",
                "A",
                "x.x.",
                "101\t1360\t2136",
                hashtags="H\tG",
                domains="D\tD",
                time="50",
                language="F00",
            ),
            line("T1", "A", "A", "...x", "101\t136\t102", media="Photo\tPhoto\tGIF"),
        ]
    )
    tables = {role: table.fillna("") for role, table in data.to_tables().items()}
    assert (data.people, data.follows_in_part, data.left_out) == (True, True, {"to oneself": 1})
    assert data.engagement_types == ("like", "retweet", "reply", "quote")
    assert tables["source"].values.tolist() == [
        ["A", "T2", 50, "reply|quote"],
        ["R", "T1", 100, "like|retweet"],
    ]
    assert tables["ignored"].values.tolist() == [["S", "T1", 100]]
    assert tables["follows"].values.tolist() == [["A", "R"]]
    assert tables["items"].values.tolist() == [
        ["T1", "ja", "TopLevel", "Photo|GIF", "", "", "true"],
        ["T2", "F00", "TopLevel", "", "H|G", "D", "false"],
    ]
    assert tables["users"].values.tolist() == [
        ["A", "true", "12", "20", "ja"],
        ["R", "true", "10", "20", "F00"],
        ["S", "false", "1", "2", ""],
    ]


def test_a_data_set_written_in_the_format_reads_back_the_same(posts):
    write_challenge(posts, "training.tsv")
    assert recloop.load("training.tsv").checksum == posts.checksum


def test_row_order_blocks_compression_and_shards_change_nothing(posts, monkeypatch):
    write_challenge(posts, "training.tsv")
    lines = Path("training.tsv").read_bytes().splitlines(keepends=True)
    half = recloop.load("training.tsv", sample=0.5)
    np.random.default_rng(0).shuffle(lines)
    Path("parts").mkdir()
    Path("parts/part-0.gz").write_bytes(gzip.compress(b"".join(lines[:300])))
    Path("parts/part-1").write_bytes(b"".join(lines[300:]).replace(b"\n", b"\r\n"))
    monkeypatch.setattr(challenge_rows, "BLOCK", 2000)
    assert recloop.load("parts").checksum == posts.checksum
    assert recloop.load("parts", sample=0.5).checksum == half.checksum


def test_a_sample_keeps_whole_histories_and_is_part_of_a_larger_one(posts):
    write_challenge(posts, "training.tsv")
    logs = [recloop.load("training.tsv", sample=share).to_frame() for share in (0.3, 0.6, 1)]
    few, more, everyone = (set(log["user"]) for log in logs)
    assert set() < few < more < everyone
    assert logs[0].equals(logs[2][logs[2]["user"].isin(few)].reset_index(drop=True))
    assert set(recloop.load(logs[2], sample=0.3).to_frame()["user"]) == few


def test_text_comes_only_with_the_vocabulary():
    pieces = [f"w{number}" for number in range(119_547)]
    pieces[101:105], pieces[136] = ["[CLS]", "[SEP]", "Ol", "##á"], "?"
    Path("vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
    lines = [line("T", "A", "R", "...x", "101\t103\t104\t7\t136\t102")]
    assert "text" not in load_lines(lines).items
    assert load_lines(lines, vocabulary="vocab.txt").items["text"].tolist() == ["Olá w7 ?"]
    with pytest.raises(InputError, match="is not the vocab"):
        load_lines(lines, vocabulary="training.tsv")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([line("T", "A", "R", "")], "does not say who engaged"),
        ([line("T", "A", "R")], "no row with an engagement"),
        ([line("T", "A", "R", "...x"), line("T", "A", "S", "x")], "Row #2.*Expected 24 columns"),
        ([line("T", "A", "R", "...x", followers="many")], "Row #1.*many"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(lines, message):
    with pytest.raises(InputError, match=message):
        load_lines(lines)


def test_it_starts_a_simulation(posts):
    write_challenge(posts, "training.tsv")
    results = quick("training.tsv", ["popular"], rounds=2, seeds=1, groups=["creator.language"])
    assert "creator.language=ja" in set(results.metrics["group"])
