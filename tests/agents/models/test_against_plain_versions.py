import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgboost

import recloop
from recloop.agents.features.table import FeatureTable
from recloop.agents.models.knn import build_search
from recloop.agents.models.svdpp import run_epoch
from recloop.agents.registry import find
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.errors import InputError
from recloop.events import Events
from recloop.random_stream import RandomStream
from samples import SMALL_FLAGS


def fitted(name, data, **options):
    builder = find("models", name)
    model = builder(builder.Options(**options), RandomStream.of_seed(0))
    model.check(data)
    model.fit(Log(data))
    return model


@pytest.fixture(scope="module")
def task(movies):
    """A log with ignored pairs, and its plain rows and labels."""
    events, liked = movies.events, movies.events.ratings >= 4
    data = replace(movies, events=events[liked], ignored=events[~liked])
    return data, FeatureTable(data, ["attributes"]).rows(events.users, events.items)[:], liked


def test_xgboost_on_distinct_rows_is_xgboost_on_all(movies, task):
    data, rows, labels = task
    settings = {"objective": "binary:logistic", "max_depth": 4, "eta": 0.01, "nthread": 1}
    settings["base_score"] = labels.mean()
    plain = xgboost.train(settings, xgboost.DMatrix(rows, labels), 30)
    ours = fitted("xgboost", data, preset="elahi-2021", trees=30, depth=4)
    found = ours.predict(movies.events.users, movies.events.items)
    np.testing.assert_allclose(found, plain.inplace_predict(rows), atol=1e-6)


def test_a_scikit_learn_classifier_is_as_if_fitted_on_all_rows(movies, task):
    from sklearn.naive_bayes import BernoulliNB

    data, rows, labels = task
    options = {"estimator": "sklearn.naive_bayes:BernoulliNB", "parameters": {"alpha": 5}}
    ours = fitted("sklearn", data, features="attributes", **options)
    plain = BernoulliNB(alpha=5).fit(rows, labels).predict_proba(rows)[:, 1]
    np.testing.assert_allclose(
        ours.predict(movies.events.users, movies.events.items), plain, atol=1e-5
    )


@pytest.mark.parametrize("name", ["neighbors:KNeighborsClassifier", "linear_model:RidgeClassifier"])
def test_classifiers_without_weights_or_chances_work_too(task, name):
    data = task[0]
    scores = fitted("sklearn", data, estimator=f"sklearn.{name}").score(first_ids(9), first_ids(99))
    assert 0 <= scores.min() < scores.max() <= 1


@pytest.mark.parametrize("name", ["no.such:Thing", "pathlib:Path", "sklearn.linear_model:Ridge"])
def test_what_is_not_a_classifier_is_refused(movies, name):
    with pytest.raises(InputError, match="cannot be used"):
        fitted("sklearn", movies, estimator=name)


@pytest.mark.parametrize(
    ("method", "columns", "recall"), [("exact", 4, 1), ("exact", 20, 1), ("annoy", 20, 0.8)]
)
def test_each_search_finds_the_nearest_points(method, columns, recall):
    points, queries = np.split(np.random.default_rng(0).random((1700, columns), np.float32), [1500])
    nearest = np.argsort(np.linalg.norm(points - queries[:, None], axis=2), axis=1)[:, :3]
    found = build_search(points, 3, method, RandomStream.of_seed(0))(queries)
    assert (found[:, :, None] == nearest[:, None]).any(axis=2).mean() >= recall


def test_knn_is_the_vote_of_three_rows(task):
    """Where the three nearest rows are not in doubt, neither is their vote."""
    data, rows, labels = task
    queries = np.unique(rows, axis=0)[::3]
    distances = (queries**2).sum(1)[:, None] - 2 * queries @ rows.T + (rows**2).sum(1)
    order = np.argsort(distances, axis=1)[:, :4]
    clear = np.diff(np.take_along_axis(distances, order, axis=1))[:, -1] > 0
    votes = labels[order[clear, :3]].sum(axis=1)
    assert clear.sum() > 30
    found = fitted("knn", data, preset="elahi-2021").chances(queries[clear])
    np.testing.assert_allclose(found, (votes + labels.mean()) / 4)


def test_deepfm_is_its_formula(task):
    data, rows, _ = task
    model = fitted("deepfm", data, features="attributes", hidden=[5], epochs=2)
    embeddings, linear, first, bias, second, last = (w.detach().numpy() for w in model._weights)
    for row, found in zip(rows[:5], model.chances(rows[:5]), strict=True):
        fields = row[:, None] * embeddings
        pairs = sum(fields[a] @ fields[b] for a in range(len(row)) for b in range(a))
        deep = np.maximum(fields.ravel() @ first + bias, 0) @ second + last
        assert found == pytest.approx(1 / (1 + np.exp(-row @ linear - pairs - deep[0])), abs=1e-5)


def test_an_epoch_of_svdpp_is_the_textbooks():
    rng, rate, penalty = np.random.default_rng(0), np.float32(0.05), np.float32(0.1)
    starts, turns = np.array([0, 4, 4, 9]), np.array([2, 0, 1])
    rated, ratings = np.int32([0, 3, 5, 1, 2, 3, 4, 0, 5]), rng.random(9, np.float32)
    ours = [rng.random(shape, np.float32) / 2 for shape in (3, 6, (3, 4), (6, 4), (6, 4))]
    bu, bi, p, q, y = (values.copy() for values in ours)
    run_epoch(turns, starts, rated, ratings, *ours, rate, penalty)
    for u in turns:
        theirs = slice(starts[u], starts[u + 1])
        items = rated[theirs]
        for i, rating in zip(items, ratings[theirs], strict=True):
            taste = p[u] + y[items].sum(axis=0) / len(items) ** 0.5
            error = rating - bu[u] - bi[i] - q[i] @ taste
            bu[u] += rate * (error - penalty * bu[u])
            bi[i] += rate * (error - penalty * bi[i])
            p[u] += rate * (error * q[i] - penalty * p[u])
            y[items] += rate * (error * q[i] / len(items) ** 0.5 - penalty * y[items])
            q[i] += rate * (error * taste - penalty * q[i])
    for found, expected in zip(ours, (bu, bi, p, q, y), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("preset", "surprise"), [("loop", 0.933), ("elahi-2021", 0.966)])
def test_svdpp_has_the_error_of_scikit_surprise_on_u1(real_data, preset, surprise):
    data = recloop.load(real_data / "ml-100k")
    test = pd.read_csv(real_data / "ml-100k/u1.test", sep="\t", header=None, dtype={0: str, 1: str})
    asked = Events(data.users.index.get_indexer(test[0]), data.items.index.get_indexer(test[1]))
    base = replace(data, events=data.events[~np.isin(data.events.pairs(), asked.pairs())])
    scores = fitted("svdpp", base, preset=preset).score(*map(first_ids, data.shape))
    errors = scores[asked.users, asked.items].clip(1, 5) - test[2]
    assert np.sqrt((errors**2).mean()) == pytest.approx(surprise, abs=0.01)


def test_personal_average_is_each_users_rate_or_everyones(task):
    data = task[0]
    data = replace(
        data,
        **{
            name: getattr(data, name)[getattr(data, name).users != 1]
            for name in ("events", "ignored")
        },
    )
    engaged, ignored = (np.sum(events.users == 0) for events in (data.events, data.ignored))
    everyone = len(data.events) / (len(data.events) + len(data.ignored))
    found = fitted("personal-average", data).predict(first_ids(2), first_ids(2))
    np.testing.assert_allclose(found, [engaged / (engaged + ignored), everyone], rtol=1e-6)


def test_a_feature_model_prefers_a_new_item_by_a_creator_whom_the_user_likes():
    rng = np.random.default_rng(0)
    users = rng.integers(40, size=4000)
    log = pd.DataFrame(
        {"user": users, "item": range(4000), "creator": [f"c{u % 8}" for u in users]}
    )
    data = recloop.load(log)
    new = first_ids(4000)[-200:]
    model = fitted("xgboost", replace(data, events=data.events[data.events.items < new[0]]))
    best = new[model.score(first_ids(40), new).argmax(axis=1)]
    assert list(data.creators.index[data.creator_of[best]]) == [f"c{u % 8}" for u in range(40)]


def test_without_torch_or_annoy_the_rest_works_and_the_extra_is_named(cli, monkeypatch):
    for module in ("torch", "annoy"):
        monkeypatch.setitem(sys.modules, module, None)
    assert cli("list")[0] == 0
    assert cli("evaluate", "--arm", "knn", "--arm", "xgboost", *SMALL_FLAGS)[0] == 0
    for flags, extra in (("mlp", "neural"), ("knn --set models.knn.search=annoy", "annoy")):
        status, _, message = cli("run", "--arm", *flags.split(), *SMALL_FLAGS)
        assert status == 2
        assert f".[{extra}]" in message
