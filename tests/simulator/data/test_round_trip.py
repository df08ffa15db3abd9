from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import recloop
from recloop.data import ordering
from recloop.data.assembly import most_common
from recloop.data.ids import encode
from recloop.events import Events
from samples import SMALL_WORLD, quick, random_log

LOG = random_log(0).assign(plays=np.arange(400) % 7, type=["a", "b|a", "c", "a"] * 100)
TRIAL = random_log(1).assign(p=np.linspace(0.1, 1, 400), slot=np.arange(400) % 4)
KINDS = {
    "answers": lambda: recloop.load(
        LOG, likes=random_log(2), trial=TRIAL, columns={"propensity": "p", "value": "plays"}
    ),
    "answers among people": lambda: recloop.load(LOG, kind="user-to-user", trial=TRIAL),
    "slots": lambda: recloop.load(TRIAL.assign(click=[1, 0] * 200), columns={"propensity": "p"}),
    "movies": lambda: recloop.load("movies", set=SMALL_WORLD, min_rating=3),
    "social": lambda: recloop.load("social", set={"world.users": 200}),
    "weights and types": lambda: recloop.load(LOG, confidence="linear", types=["b", "c"]),
    "signed": lambda: recloop.load(LOG.assign(rating=LOG["rating"] - 3)),
    "signed and kept": lambda: recloop.load(LOG.assign(rating=LOG["rating"] - 3), min_rating=-1),
    "ignored": lambda: recloop.load(LOG.assign(clicked=[1, 0] * 200)),
    "bare": lambda: recloop.load(LOG, kind="user-to-user", follows=LOG[:50]),
    "numbered people": lambda: recloop.load(LOG.assign(author=LOG["item"] % 35), people=True),
    "not people": lambda: recloop.load(
        LOG.assign(author=LOG["item"] % 9), follows=LOG[:90], follows_in_part=True, people=False
    ),
    "a director that is no creator": lambda: recloop.load(
        LOG, items=pd.DataFrame({"item": range(99), "director": "A"}), columns={"creator": ""}
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_data_set_loads_again_from_its_tables(kind):
    data = KINDS[kind]()
    for role, table in data.to_tables().items():
        table.to_parquet(f"{role}.parquet")
    again = recloop.load(".", **data.to_options())
    assert (again.checksum, again.impressions) == (data.checksum, data.impressions)


@pytest.mark.parametrize("kind", ["weights and types", "numbered people", "answers"])
def test_a_results_folder_reruns_on_the_data_that_it_stored(kind):
    first = quick(KINDS[kind](), ["popular"], rounds=1, seeds=1, out="first")
    again = recloop.run(Path("first/scenario.toml"), jobs=1, progress=False)
    assert again.experiment.data["checksum"] == first.experiment.data["checksum"]


def test_the_frame_holds_all_that_the_log_did():
    data = recloop.load(LOG.assign(creator="c" + (LOG["item"] % 5).astype(str)))
    assert recloop.load(data.to_frame()).checksum == data.checksum


@pytest.mark.parametrize("column", ["user", "item", "rating", "time", "plays", "type"])
def test_the_checksum_notices_one_changed_cell(column):
    changed = LOG.copy()
    changed.loc[0, column] = "c" if column == "type" else LOG[column].max() + 1
    assert recloop.load(changed).checksum != recloop.load(LOG).checksum


@pytest.mark.parametrize("seed", range(5))
def test_ids_are_ordered_as_a_plain_sort_would(seed):
    rng = np.random.default_rng(seed)
    openings = ["", "", "1234567", "user_000", "é"]
    ids = [
        rng.choice(openings) + "".join(rng.choice(list("019aé"), rng.integers(1, 4)))
        for _ in range(400)
    ]
    codes, ordered = encode(pa.array(ids))
    assert list(ordered) == sorted(set(ids), key=lambda id: (len(id) if id.isdigit() else 99, id))
    assert list(ordered[codes]) == ids


@pytest.mark.parametrize("moments", [None, 3, 300])
def test_events_are_ordered_as_one_sort_by_all_keys_would(moments, monkeypatch):
    monkeypatch.setattr(ordering, "_BLOCK", 16)
    rng = np.random.default_rng(0)
    users, items, ratings, types, weights = rng.integers(4, size=(5, 500), dtype=np.int32)
    events = Events(
        users, items, ratings, moments and rng.integers(moments, size=500), types, weights
    )
    keys = [
        name
        for name in ("times", "users", "items", "ratings", "types", "weights")
        if name in events.columns()
    ]
    expected = pd.DataFrame(events.columns()).sort_values(keys, ignore_index=True)
    ordering.put_in_order(events)
    assert pd.DataFrame(events.columns()).equals(expected)


def test_the_most_common_value_breaks_ties_by_the_alphabet():
    owners, values = pd.Series(list("xxxyyz")), pd.Series(["b", "a", "b", "d", "c", None])
    assert most_common(owners, values).to_dict() == {"x": "b", "y": "c"}
