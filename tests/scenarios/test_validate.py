import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.agents.audience.fitting import fit_preferences
from recloop.agents.audience.options import AudienceOptions
from recloop.arrays import first_ids
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.studies.validate import divide, fit_audience
from samples import SMALL_FLAGS, world_with_known_liking


def test_the_command_prints_rows_of_json_or_a_finding(cli):
    found = pd.DataFrame(json.loads(cli("validate", *SMALL_FLAGS, "--json")[1]))
    assert list(found) == ["level", "metric", "real", "simulated", "raw", "previous"]
    assert {"gini", "entropy", "tail_share", "coverage"} <= set(
        found.query("level == 'creator'")["metric"]
    )
    status, output, _ = cli("validate", *SMALL_FLAGS, "--figure", "a.png")
    assert status == 0
    assert "the last 20% of the log" in output
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_a_log_with_no_times_is_split_at_random_and_says_so(movies):
    notes = recloop.validate(data=movies.to_frame().drop(columns="time")).notes
    assert notes[0].startswith("Read the DataFrame")
    assert "The log has no usable times. Held out: a random" in notes[2]


@pytest.mark.parametrize("truth", ["factors", "neighbours"])
def test_the_held_out_part_reaches_no_fit(movies, truth):
    scenario = build_scenario({"audience": {"truth": truth}})
    data = replace(movies, events=replace(movies.events, times=np.arange(len(movies.events)) * 1.0))
    held = np.isin(data.events.times, divide(scenario, data)[1].times)
    items = data.events.items.copy()
    items[held] = np.random.default_rng(0).permutation(items[held])
    permuted = replace(data, events=replace(data.events, items=items))
    fits = [fit_audience(scenario, divide(scenario, log)[0]) for log in (data, permuted)]
    assert pickle.dumps(fits[0].preferences) == pickle.dumps(fits[1].preferences)


@pytest.mark.parametrize(
    ("truth", "lead"), [("blend", 0.3), ("factors", 0.3), ("neighbours", 0.05)]
)
def test_fitted_liking_tracks_true_liking_better_than_popularity_does(truth, lead):
    events, liking = world_with_known_liking()
    fitted = fit_preferences(events, liking.shape, AudienceOptions(truth=truth)).logged
    unseen = events.matrix(liking.shape).toarray() == 0
    popularity = np.broadcast_to(np.log1p(np.bincount(events.items)), liking.shape)
    found, plain = (
        np.corrcoef(guess[unseen], liking[unseen])[0, 1]
        for guess in (fitted.liking_table(*map(first_ids, liking.shape)), popularity)
    )
    print(f"{truth}: correlation {found:.2f}, popularity alone {plain:.2f}")
    assert found > plain + lead


@pytest.mark.parametrize(
    ("source", "core", "gini", "tail"),
    [
        ("ml-100k", 1, 0.03, 0.05),
        ("ml-latest-small", 1, 0.03, 0.05),
        ("ml-1m-first-331-users", 1, 0.03, 0.05),
        ("higgs-twitter/higgs-activity_time.txt.gz", 5, 0.03, 0.06),
        ("collegemsg/CollegeMsg.txt", 5, 0.05, 0.05),
    ],
)
def test_the_audience_predicts_the_end_of_each_real_history(real_data, source, core, gini, tail):
    changes = {"data.core": core, "validation.split": "user-time"}
    table = recloop.validate(data=real_data / source, set=changes).table
    table = table[table["level"] == "item"].set_index("metric")
    misses = (table["simulated"] - table["real"]).abs()
    assert misses["gini"] < gini
    assert misses["tail_share"] < tail
    assert (misses < (table["raw"] - table["real"]).abs())[["gini", "tail_share"]].all()
    assert table["simulated"]["log_likelihood"] > table["raw"]["log_likelihood"]
