"""Edges of the whole product that other tools have got wrong."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError
from recloop.scenarios.config.overrides import build_scenario
from samples import quick, random_log, row, rows

SCENARIO = 'description = "Café"\nrounds = 3\n\n[data]\nsource = "log.csv"\n'


def test_a_user_who_has_every_item_or_none_finishes():
    log = random_log(0)
    everything = pd.DataFrame({"user": 100, "item": log["item"].unique()})
    data = recloop.load(
        pd.concat([log[["user", "item"]], everything]),
        ignored=pd.DataFrame({"user": [101], "item": [0]}),
    )
    assert (data.user_counts[-2], data.user_counts[-1]) == (len(data.items), 0)
    metrics = quick(data, ["als+cp", "bpr"], rounds=2, seeds=1, k=3, dynamics="fixed").metrics
    for arm in ("als+cp", "bpr"):
        slots = row(metrics, arm=arm, round=1, basis="exposure", metric="events")["value"]
        assert slots == 3 * (len(data.users) - 1)
    summary = quick(data, ["als+cp", "bpr"], rounds=2, seeds=1, k=3).summary
    assert (rows(summary, basis="exposure", metric="events")["value"] > 0).tolist() == [True] * 3


def test_a_seed_of_zero_is_used_in_place_of_the_scenarios(movies):
    def seeds(**settings):
        scenario = {"seed": 5, "seeds": 1, "rounds": 1, "arms": ["random"]}
        return set(
            recloop.run(scenario, data=movies, jobs=1, progress=False, **settings).metrics["seed"]
        )

    assert (seeds(), seeds(seed=0)) == ({5}, {0})


def test_a_hundred_thousand_users_by_fifty_thousand_items_need_no_matrix_of_them():
    log = random_log(0, users=100_000, items=50_000, events=300_000)[["user", "item"]]
    log.loc[:99_999, "user"], log.loc[250_000:, "item"] = np.arange(100_000), np.arange(50_000)
    settings = {"audience.visiting": 0.01, "models.als.factors": 4, "models.als.iterations": 1}
    tracemalloc.start()
    try:
        results = quick(log, ["als"], rounds=1, seeds=1, set=settings)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (results.experiment.data["users"], results.experiment.data["items"]) == (100_000, 50_000)
    assert peak < 100_000 * 50_000 / 8  # less than one bit for each pair


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_scenario_file_reads_as_windows_saves_it(encoding):
    Path("study.toml").write_bytes(SCENARIO.replace("\n", "\r\n").encode(encoding))
    scenario = build_scenario("study.toml")
    assert (scenario.description, scenario.rounds) == ("Café", 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is empty"), (SCENARIO.replace("log.csv", r"C:\Users\log.csv"), "single quotes")],
)
def test_a_scenario_file_that_cannot_be_read_says_why(text, message):
    Path("study.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        build_scenario("study.toml")
