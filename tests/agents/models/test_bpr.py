from dataclasses import replace

import numpy as np
import pytest
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy import stats

import recloop
from recloop.agents.models import bpr
from recloop.agents.models.bpr import BPR, ascend
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from recloop.threads import using_threads
from samples import add_round, random_log, row


def fitted(log, seed=0, **options):
    model = BPR(BPR.Options(**options), RandomStream.of_seed(seed))
    model.fit(log)
    return model


def scores(model):
    return model.user_factors @ model.item_factors.T


@pytest.fixture
def steps(monkeypatch):
    """The triples and learning rate of each block that a fit asks for."""
    asked = []
    monkeypatch.setattr(bpr, "ascend", lambda *given: asked.append((given[0], given[3])))
    return asked


@pytest.mark.parametrize("factors", [3, 32])
def test_the_steps_are_those_of_the_paper(factors):
    rng, rate, penalty = np.random.default_rng(0), np.float32(0.1), np.float32(0.05)
    users, items = (rng.normal(0, 0.4, (size, factors + 1)).astype(np.float32) for size in (4, 6))
    users[:, -1] = 1
    triples = np.int32([[rng.integers(4), *rng.permutation(6)[:2]] for _ in range(200)])
    w, h, b = (part.astype(float) for part in (users[:, :-1], items[:, :-1], items[:, -1]))
    ascend(triples, users, items, rate, penalty)
    for u, i, j in triples:
        error = 1 / (1 + np.exp(w[u] @ (h[i] - h[j]) + b[i] - b[j]))
        w[u], h[i], h[j], b[i], b[j] = [
            value + rate * (error * slope - penalty * value)
            for value, slope in zip(
                (w[u], h[i], h[j], b[i], b[j]), (h[i] - h[j], w[u], -w[u], 1, -1), strict=True
            )
        ]
    np.testing.assert_allclose(users, np.column_stack([w, np.ones(4)]), atol=1e-4)
    np.testing.assert_allclose(items, np.column_stack([h, b]), atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"negatives": "popularity"}, {"debias": 0.7}], ids=str)
def test_each_triple_is_drawn_at_its_stated_rate(steps, options):
    data = recloop.load(
        random_log(0, users=60, items=70, events=1800).drop_duplicates(["user", "item"])
    )
    fitted(Log(data), iterations=1000, **options)
    had, counts = data.matrix().toarray() > 0, data.item_counts
    liked = had * counts ** -options.get("debias", 0.0)
    other = ~had * (counts / counts.sum() if "negatives" in options else 1 / len(counts))
    expected = 1000 * had.sum() * (liked / liked.sum())[:, :, None] * other[:, None, :]
    found, valid = np.zeros(expected.shape), expected > 0
    np.add.at(found, tuple(np.concatenate([triples for triples, _ in steps]).T), 1)
    assert not found[~valid].any()
    misfit = ((found - expected)[valid] ** 2 / expected[valid]).mean()
    assert misfit == pytest.approx(1, abs=0.05)


def test_the_rate_falls_over_a_fit_and_a_warm_start_goes_on_from_its_end(steps):
    log = Log(recloop.load(random_log(0)))
    fitted(log, iterations=3, learning_rate=0.4, end_factor=0.5).fit(log)
    assert [rate for _, rate in steps] == pytest.approx([0.4, 0.3, 0.2, 0.2, 0.2])


def test_negatives_by_popularity_learn_what_implicit_does(movies):
    def agreement(first, second):
        return stats.pearsonr(first.ravel(), second.ravel())[0]

    def with_implicit(seed):
        model = BayesianPersonalizedRanking(
            32, 0.05, 0.01, iterations=150, num_threads=1, random_state=seed
        )
        model.fit(movies.matrix(), show_progress=False)
        return scores(model)

    options = {"iterations": 150, "learning_rate": 0.05, "end_factor": 1, "regularization": 0.01}
    ours, uniform = (
        scores(fitted(Log(movies), negatives=negatives, **options))
        for negatives in ("popularity", "uniform")
    )
    theirs, again, had = with_implicit(0), with_implicit(1), movies.matrix().toarray() > 0
    assert agreement(ours, theirs) > agreement(again, theirs) - 0.02 > agreement(uniform, theirs)
    assert ours[had].mean() == pytest.approx(theirs[had].mean(), rel=0.03)
    assert ours.std() == pytest.approx(theirs.std(), rel=0.03)


def test_negatives_by_popularity_have_their_own_defaults_which_give_way():
    options = BPR.Options(negatives="popularity", iterations=7)
    assert (options.iterations, options.learning_rate, options.end_factor) == (7, 0.02, 1)


def test_a_fit_depends_on_the_seed_and_not_on_the_threads(movies):
    def found(seed, threads):
        with using_threads(threads):
            return scores(fitted(Log(movies), seed, iterations=5)).tobytes()

    assert found(0, 1) == found(0, 2) != found(1, 1)


def test_an_item_takes_no_part_until_it_has_an_event(movies):
    new = movies.events.items == np.argmax(movies.item_counts)
    item, log = movies.events.items[new][0], Log(replace(movies, events=movies.events[~new]))
    model = fitted(log)
    assert not model.item_factors[item].any()
    add_round(log, movies.events[new])
    model.fit(log)
    assert scores(model)[movies.events.users[new], item].mean() > 0.5


def test_it_comes_within_a_tenth_of_the_ndcg_of_als(real_data):
    table = recloop.evaluate(data=real_data / "ml-100k", arms=["als", "bpr"], progress=False).table
    als, ours = (row(table, arm=arm, metric="ndcg").value for arm in ("als", "bpr"))
    assert ours > 0.9 * als
