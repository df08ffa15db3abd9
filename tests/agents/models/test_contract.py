"""What every model promises."""

import pickle
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.agents.models import MODELS
from recloop.agents.registry import find
from recloop.agents.rerankers import RERANKERS
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from samples import add_round, quick, random_log, rounds_of, row, rows

NAMES = [name for name in MODELS if name != "oracle"]
RANKERS = [name for name in NAMES if name not in ("random", "personal-average")]
every_model = pytest.mark.parametrize("name", NAMES)


def fitted(name, log, **options):
    builder = find("models", name)
    model = builder(builder.Options(**options), RandomStream.of_seed(0))
    model.check(log.data)
    model.fit(log)
    return model


def all_scores(model, data):
    return model.score(first_ids(len(data.users)), first_ids(len(data.items)))


def play_a_round(log):
    new = log.data.events[:200]
    add_round(log, replace(new, items=np.roll(new.items, 7)))


@every_model
def test_a_score_does_not_depend_on_what_else_is_asked(movies, name):
    model = fitted(name, Log(movies))
    users, items = np.int32([9, 2, 77]), np.int32([1, 5, 200, 201])
    some = model.score(users, items)
    scores = all_scores(model, movies)
    assert scores.shape == movies.shape
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(some, scores[np.ix_(users, items)], atol=1e-5)
    scores[:] = np.nan  # the caller may write on them
    assert np.isfinite(all_scores(model, movies)).all()


@every_model
def test_a_copy_and_a_second_fit_go_on_exactly_as_the_first(movies, name):
    log = Log(movies)
    model = fitted(name, log)
    all_scores(model, movies)
    twins = [deepcopy(model), pickle.loads(pickle.dumps(model)), fitted(name, log)]
    play_a_round(log)
    for each in (model, *twins):
        each.fit(log)
    for twin in twins:
        np.testing.assert_array_equal(all_scores(twin, movies), all_scores(model, movies))


@every_model
@pytest.mark.parametrize("size", [1, 400])
def test_it_runs_on_bare_pairs_with_newcomers_and_empty_rounds(name, size):
    data = recloop.load(random_log(0)[["user", "item"]])
    events = data.events[(data.events.users > 0) & (data.events.items > 0)][:size]
    log = Log(replace(data, events=events))
    model = fitted(name, log)
    add_round(log, events[:0])
    model.fit(log)
    add_round(log, data.events[:5], data.events[5:9])
    model.fit(log)
    assert np.isfinite(all_scores(model, data)).all()


@pytest.fixture(scope="module")
def study(movies):
    return quick(movies, NAMES, seeds=1, k=20).summary


@pytest.mark.parametrize("name", RANKERS)
def test_it_beats_random_on_utility(study, name):
    random, ours = (row(study, arm=arm, metric="utility").value for arm in ("random", name))
    assert ours > random + 0.01


def test_every_model_runs_under_every_reranker(movies):
    arms = [f"{name}+{reranker}" for name in NAMES for reranker in RERANKERS]
    summary = quick(movies, arms, seeds=1, rounds=1).summary
    slots = 10 * len(rounds_of(movies, "organic", rounds=1)[0].lists.users)
    assert slots > 10 * row(summary, arm="organic", metric="active_users").value  # several pages
    for arm in arms:
        assert row(summary, arm=arm, metric="events", basis="exposure").value == slots


@every_model
def test_items_that_nothing_tells_apart_are_not_listed_by_id(name):
    users = np.arange(1000) // 5
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": users, "item": rng.permutation(1000) % 200})
    results = quick(log, [name], seeds=1, rounds=1, set={"audience.adoption": 1})
    key = next(cell.key for cell in results.experiment.cells if cell.arm == name)
    exposure = results.open_run(key).counts("item", "exposure")["new"]
    assert 0.1 < exposure[:100].sum() / exposure.sum() < 0.9


def test_relabelling_the_items_moves_no_gini_by_more_than_seed_noise(movies):
    """The new ids run in order of popularity, which is the worst case for a lean to low ids."""
    log = movies.to_frame().drop(columns="time")
    ranks = {item: rank for rank, item in enumerate(log["item"].value_counts().index)}
    ginis = [
        rows(quick(data, NAMES, seeds=4, rounds=1).metrics, metric="gini", basis="exposure")
        .groupby("arm", observed=True)["value"]
        .agg(["mean", "var"])
        for data in (log, log.assign(item=log["item"].map(ranks)))
    ]
    noise = np.sqrt((ginis[0]["var"] + ginis[1]["var"]) / 2)
    assert ((ginis[0]["mean"] - ginis[1]["mean"]).abs() <= 3 * noise + 0.002).all()
