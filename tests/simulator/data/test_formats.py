from pathlib import Path

import pandas as pd
import pytest

import recloop
from recloop import InputError
from samples import quick, rows


def test_a_snap_edge_list_keeps_every_edge_and_no_comment():
    Path("graph.txt").write_text(
        "# Directed: a, b\n# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n# end\n3\t1\n"
    )
    Path("plain.txt").write_text("% sym unweighted\n1 2\n2 3\n3 1\n")
    for name in ("graph.txt", "plain.txt"):
        data = recloop.load(name, kind="user-to-user")
        assert data.to_frame().values.tolist() == [["1", "2"], ["2", "3"], ["3", "1"]]
        assert not data.left_out


def test_in_higgs_a_reply_counts_once_and_nothing_to_oneself():
    events = ["1 2 1341100972 MT", "1 2 1341100972 RE", "1 3 1341100972 MT", "1 2 1341100973 MT"]
    Path("higgs.txt").write_text("\n".join([*events, "3 3 1341100974 RT", "2 1 1341100975 RT"]))
    data = recloop.load("higgs.txt")
    assert data.to_frame()["type"].tolist() == ["RE", "MT", "MT", "RT"]
    assert data.left_out == {"to oneself": 1, "that repeat a reply as a mention": 1}


def test_a_recbole_folder_brings_its_side_tables():
    Path("x.inter").write_text("item_id:token\tuser_id:token\trating:float\n7\t1\t4\n8\t1\t2\n")
    Path("x.user").write_text("user_id:token\tgender:token\n1\tF\n")
    Path("x.item").write_text(
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\n7\tToy Story\tAnimation Comedy\n"
    )
    data = recloop.load(".")
    assert data.items.loc["7"].to_dict() == {
        "movie_title": "Toy Story",
        "class": "Animation|Comedy",
    }
    assert (data.users["gender"].tolist(), data.events.ratings.tolist()) == (["F"], [4, 2])


def test_a_folder_with_several_possible_logs_asks_which():
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("user,item\n1,1\n")
    with pytest.raises(InputError, match=r"Name one of: a\.csv, b\.csv"):
        recloop.load(".")


def test_real_logs_of_people_have_their_known_sizes(real_data):
    core = recloop.load(real_data / "higgs-twitter", core=5)
    assert (core.shape, core.left_out["to oneself"]) == ((6045, 1652), 7588)
    messages = recloop.load(real_data / "collegemsg", kind="user-to-user")
    assert (len(messages.users), len(messages.events)) == (1899, 59_835)
    twitch = recloop.load(real_data / "twitch", kind="user-to-user")
    degrees = pd.Series(twitch.item_counts).groupby(twitch.users["language"].array)
    assert degrees.agg(recloop.metrics.gini).to_dict() == pytest.approx(
        {"de": 0.6304, "es": 0.6273, "en": 0.6106, "pt": 0.6069}, abs=5e-5
    )


def test_ml_100k_gives_the_same_als_metrics_in_every_format(real_data):
    path = real_data / "ml-100k" / "u.data"
    frame = pd.read_csv(path, sep="\t", names=["userId", "movieId", "rating", "timestamp"])
    frame[::-1].to_csv("log.csv", index=False)
    frame.to_parquet("log.parquet")
    sources = [path, real_data / "recbole-ml-100k", "log.csv", "log.parquet", frame]
    first, *others = (quick(source, ["als"], rounds=2, seeds=1).metrics for source in sources)
    assert all(first.equals(other) for other in others)


def test_last_fm_runs_as_it_is_distributed(real_data):
    data = recloop.load(real_data / "lastfm-2k")
    assert (len(data.events), data.events.ratings, data.events.weights.max()) == (
        92_834,
        None,
        352_698,
    )
    summary = quick(data, ["als"], rounds=1, seeds=1).summary
    assert 0.9 < rows(summary, arm="als", basis="exposure", metric="gini")["value"].item() < 1
    assert len(recloop.load(real_data / "lastfm-2k", kind="user-to-user").events) == 25_434


def test_a_table_that_cannot_be_a_log_leaves_no_doubt_which_is():
    Path("plays.csv").write_text("user,item\n1,1\n")
    Path("prices.csv").write_text("item,price\n1,9\n")
    assert len(recloop.load(".").events) == 1


@pytest.mark.parametrize(("name", "events"), [("online-retail", 397_924), ("mind", 7542)])
def test_real_logs_with_returns_and_impressions_load_with_no_option(real_data, name, events):
    data = recloop.load(real_data / name)
    assert (len(data.events), data.span > 0) == (events, True)
