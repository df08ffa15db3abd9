from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.data.notes import reading_notes
from samples import quick, random_log

LOG = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 3]})
CREATORS = pd.DataFrame({"item": [1, 2, 3], "creator": ["A", "A", "B"]})


def written(text, name="side.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_a_number_in_one_table_is_the_same_item_as_text_in_another():
    creators = pd.DataFrame({"item_id": ["1", "2", "9"], "director": ["A", None, "B"]})
    data = recloop.load(LOG, creators=creators)
    assert (list(data.creators.index), data.creator_of.tolist()) == (["A"], [0, -1, -1])


@pytest.mark.parametrize("role", ["users", "items", "creators", "follows"])
def test_a_table_that_matches_nothing_is_an_error(role):
    table = pd.DataFrame({"user" if role in ("users", "follows") else "item": [9], "creator": "Z"})
    with pytest.raises(InputError, match=r"matches no|has no row in which"):
        recloop.load(LOG, **{"creators": CREATORS, role: table})


@pytest.mark.parametrize(
    "text",
    [
        "item,creator\n1,A\n2,A\n3,B\n",
        "Director;Movie ID\nA;1\nA;2\nB;3\nB;3\n",
        "1::A\n2::A\n3::B\n",
        "Our films\n\nid\tname\n1\tA\n\n2\t A\n3\tB\n",
    ],
)
def test_a_table_of_creators_reads_in_any_form(text):
    data = recloop.load(LOG, creators=written(text))
    assert data.checksum == recloop.load(LOG.merge(CREATORS)).checksum


def test_a_first_row_of_text_ids_is_not_lost_as_a_header():
    log = pd.DataFrame({"user": ["ann", "bo"], "item": ["x", "y"]})
    data = recloop.load(log, creators=written("x,A\ny,B\n"), follows=written("ann,B\nbo,A\n", "f"))
    assert (data.creator_of.tolist(), data.follows.items.tolist()) == ([0, 1], [1, 0])


def test_creators_may_come_from_the_item_table_and_have_a_table_of_their_own():
    about = pd.DataFrame({"creator_id": ["B", "A"], "country": ["NO", "NA"]})
    data = recloop.load(LOG, items=CREATORS, creators=about)
    assert data.attribute("creator.country").tolist() == ["NA", "NA", "NO"]


def test_a_list_in_a_cell_is_several_values():
    pd.DataFrame({"item": [1, 2], "genres": [["War", "Drama"], ["War"]]}).to_parquet("i.parquet")
    for items in ("i.parquet", pd.read_parquet("i.parquet")):
        groups = recloop.load(LOG, items=items).groups("item.genres")
        assert {name: list(members) for name, members in groups.items()} == {
            "Drama": [0],
            "War": [0, 1],
        }


def test_rows_that_disagree_are_named():
    with pytest.raises(InputError, match='line 4: user "1" is listed again with another age'):
        recloop.load(LOG, users=written("user,age\n1,30\n2,40\n1,31\n"))


@pytest.mark.parametrize(
    "headers",
    ["user_id,creator", "userID,friendID", "source,target", "follower_id,user_id", "user,whom"],
)
def test_a_follow_table_is_read_beside_a_log_or_as_one(headers):
    follows = written(f"{headers}\n1,2\n2,3\n3,3\n")
    alone = recloop.load(follows, kind="user-to-user")
    assert (alone.bare, alone.left_out) == (True, {"to oneself": 1})
    assert alone.to_frame().values.tolist() == [["1", "2"], ["2", "3"]]
    posts = LOG.assign(author=[2, 2, 3])
    with pytest.raises(InputError, match=r"data\.people"):
        recloop.load(posts, follows=follows, kind="user-to-user")
    beside = recloop.load(posts, follows=follows, kind="user-to-user", people=True)
    assert beside.people
    assert beside.to_tables()["follows"].values.tolist() == [["1", "2"], ["2", "3"]]


def test_artists_are_not_taken_for_people_because_their_numbers_coincide():
    with pytest.raises(InputError, match=r"set data\.creators"):
        recloop.load(LOG.rename(columns={"item": "artistID"}), kind="user-to-user")


def test_labels_stay_text_and_name_no_file():
    labels = ["<script>", "=1+1", "$x$", "../a"]
    users = pd.DataFrame({"user": range(30), "team": (labels * 8)[:30]})
    data = recloop.load(random_log(0), users=users)
    results = quick(data, ["popular"], rounds=1, seeds=1, groups=["user.team"], out="a/results")
    assert {f"user.team={label}" for label in labels} < set(results.summary["group"])
    assert [path.name for path in Path("a").iterdir()] == ["results"]
    assert "=<script>" not in Path("a/results/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["1", "2", "300", "x4"], "2 item ids differ by leading zeros"),
        (["001", "002", "300", "X4"], "differ by upper and lower case"),
        (["300", "7", "8", "9"], "matches only 1 of 4 items"),
    ],
)
def test_a_join_that_loses_ids_stops_with_the_cause(ids, message):
    log = pd.DataFrame({"user": 1, "item": ["001", "002", "300", "x4"]})
    items = pd.DataFrame({"item": ids, "genre": "War"})
    with pytest.raises(InputError, match=message):
        recloop.load(log, items=items)
    assert 0 < recloop.load(log, items=items, max_loss=1).items["genre"].count() < 4


def test_a_table_may_cover_part_of_the_log_or_far_more():
    part = recloop.load(LOG, creators=CREATORS[:1])
    assert "data.creators for only 1 of the 3 items" in reading_notes(part)[0]
    more = recloop.load(LOG, items=pd.DataFrame({"item": range(99), "genre": "War"}))
    assert more.items["genre"].count() == 3


def test_follows_of_other_people_stop_and_distrust_is_no_follow():
    log = pd.DataFrame({"user": list("abcd"), "item": range(4), "creator": list("WXYZ")})
    with pytest.raises(InputError, match="matches only 1 of 4 users"):
        recloop.load(log, follows=pd.DataFrame({"user": list("apqr"), "creator": "W"}))
    signed = pd.DataFrame({"user": list("ab"), "creator": "W", "trust": [1, -1]})
    assert recloop.load(log, follows=signed).to_tables()["follows"].values.tolist() == [["a", "W"]]


def test_row_numbers_are_not_taken_for_ids():
    with pytest.raises(InputError, match="only row numbers"):
        recloop.load(LOG, items=written(",code,genre\n0,3,War\n1,1,Drama\n2,2,Noir\n"))


def test_ignored_items_may_have_new_users_or_new_items_but_not_both():
    for users, items in (([8, 9], [1, 2]), ([1, 2], [8, 9])):
        ignored = pd.DataFrame({"user": users, "item": items})
        assert len(recloop.load(LOG, ignored=ignored).ignored) == 2
    with pytest.raises(InputError, match="matches no item"):
        recloop.load(LOG, ignored=pd.DataFrame({"user": [8, 9], "item": [8, 9]}))
