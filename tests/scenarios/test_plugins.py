import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop import InputError, testing
from recloop.agents.registry import BUILT_IN
from samples import SMALL_FLAGS, quick, row, rows

MODULE = """
import numpy as np
import recloop
from noise import SCALE

class Mine(recloop.Model):
    class Options(recloop.Model.Options):
        power: float = 1.0

    def fit(self, log):
        self.counts = log.item_counts ** self.options.power

    def score(self, users, items):
        return self.counts[items] + SCALE * self.rng.random((len(users), len(items)))
"""


class Noisy(recloop.Model):
    def score(self, users, items):
        return self.rng.random((len(users), len(items)))


class Reversed(recloop.Reranker):
    def rerank(self, candidates, k):
        return candidates.items[:, :k][:, ::-1]


class TopShare(recloop.Metric):
    def of_counts(self, counts):
        return np.sort(counts)[-10:].sum() / counts.sum()


class Engagements(recloop.Metric):
    def fit(self, log):
        self.counts = np.zeros(len(log.data.users))

    def per_user(self, done):
        np.add.at(self.counts, done.feedback.engaged.users, 1)
        return self.counts


class Indifferent(recloop.Audience):
    class Options(recloop.Audience.Options):
        chance: float = 0.5

    def liking(self, users, items):
        return np.full(len(users), self.options.chance)


def test_every_kind_of_plugin_runs_and_gives_the_same_numbers_on_two_jobs(movies):
    settings = {
        "dynamics": "fixed",
        "track": [TopShare, Engagements],
        "grid": {"audience.chance": [0.2, 0.6]},
        "audience": {"type": Indifferent},
    }
    one, two = (
        quick(movies, [(Noisy, Reversed), "popular"], jobs=jobs, **settings) for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.metrics, two.metrics, check_exact=True)
    assert rows(one.summary, arm="Noisy+Reversed", metric="utility")[
        "value"
    ].tolist() == pytest.approx([0.2, 0.6])
    assert set(
        rows(one.summary, arm="popular", basis="exposure", metric="TopShare")["verdict"]
    ) == {"amplified"}
    events = rows(one.summary, arm="popular", basis="total", metric="events")["value"] - len(
        movies.events
    )
    assert rows(one.summary, arm="popular", metric="Engagements")[
        "value"
    ].tolist() == pytest.approx(events / 150)


def test_plugins_work_in_evaluate(movies):
    table = recloop.evaluate(
        data=movies, arms=[Noisy, ("als", Reversed)], track=[TopShare], progress=False
    ).table
    precision = rows(table, metric="precision").set_index("arm")["value"]
    assert precision["als+Reversed"] > precision["Noisy"]
    assert (
        row(table, arm="Noisy", metric="TopShare")["value"]
        < row(table, arm="Noisy", metric="TopShare")["raw"]
    )


def test_a_module_is_found_beside_the_scenario_and_an_edit_invalidates_its_runs(cli):
    Path("study").mkdir()
    Path("study/mine.py").write_text(MODULE)
    Path("study/s.toml").write_text(
        'arms = ["mine"]\nrounds = 2\nseeds = 2\n[models.mine]\ntype = "mine:Mine"\npower = 2'
    )

    def gini(scale, jobs):
        Path("study/noise.py").write_text(f"SCALE = {scale}")
        status, _, messages = cli("run", "study/s.toml", *SMALL_FLAGS, "--jobs", jobs)
        assert status == 0
        folder = Path(messages.split()[-1]).parent
        return folder, row(
            pd.read_csv(f"{folder}/summary.csv"), arm="mine", basis="exposure", metric="gini"
        )["value"]

    first, edited = gini("1e0", 2), gini("1e9", 2)
    assert edited[0] != first[0]
    assert edited[1] < first[1] - 0.3
    assert gini("1e0", 1) == first
    Path("study/mine.py").write_text("raise SystemExit('opening ran my code')")
    assert "mine" in str(recloop.Results.open(first[0]))


@pytest.mark.parametrize(
    ("base", "method", "body", "message"),
    [
        (recloop.Model, "score", lambda self, u, i: np.full((len(u), len(i)), np.nan), "NaN"),
        (recloop.Model, "score", lambda self, u, i: np.ones(len(i)), "shape"),
        (
            recloop.Model,
            "fit",
            lambda self, log: 1 / 0,
            r"ZeroDivisionError.*, line \d+",
        ),
        (recloop.Reranker, "rerank", lambda self, c, k: c.items[:, [0] * k], "duplicates"),
        (
            recloop.Reranker,
            "rerank",
            lambda self, c, k: np.tile(np.arange(k), (len(c.users), 1)),
            "not an eligible",
        ),
        (recloop.Reranker, "rerank", lambda self, c, k: c.items, "shape"),
        (recloop.Metric, "of_counts", lambda self, counts: np.nan, "NaN"),
        (recloop.Audience, "liking", lambda self, u, i: np.full(len(u), np.nan), "NaN"),
    ],
)
def test_a_broken_contract_is_stopped_with_the_plugins_name(base, method, body, message):
    check = getattr(testing, f"check_{base.__name__.lower()}")
    with pytest.raises(InputError, match=f"Broken.*{message}"):
        check(type("Broken", (base,), {method: body}))


def test_the_checks_pass_sound_plugins_and_catch_unseeded_ones():
    testing.check_model(Noisy)
    testing.check_reranker(Reversed)
    testing.check_metric(TopShare)
    testing.check_audience(Indifferent, chance=0.1)

    class Unseeded(recloop.Model):
        def score(self, users, items):
            return np.random.default_rng().random((len(users), len(items)))

    with pytest.raises(AssertionError, match=r"self\.rng"):
        testing.check_model(Unseeded)


CHECKS = {
    "rerankers": testing.check_reranker,
    "metrics": testing.check_metric,
    "processes": testing.check_process,
}


@pytest.mark.parametrize(
    ("section", "name"), [(own, name) for own in CHECKS for name in BUILT_IN[own]]
)
def test_the_built_ins_pass_the_same_checks(section, name):
    CHECKS[section](name)


@pytest.mark.parametrize(
    ("kind", "message"),
    [("nowhere:Mine", "cannot be loaded"), ("json:JSONDecoder", r"subclass of recloop\.Model")],
)
def test_a_plugin_that_cannot_be_used_is_refused(movies, kind, message):
    with pytest.raises(InputError, match=message):
        quick(movies, ["mine"], models={"mine": {"type": kind}})


def test_a_plugin_that_changes_the_log_in_place_harms_no_other_arm(movies):
    class Careless(Noisy):
        def fit(self, log):
            self.lock = threading.Lock()  # which cannot be copied, either
            log.matrix().data *= 40
            log.item_counts[:] = 0

    alone, beside = (
        rows(quick(movies, arms).metrics, arm="als")
        for arms in (["als"], [Careless, (Careless, "cp"), "als"])
    )
    pd.testing.assert_frame_equal(alone, beside, check_exact=True)


def test_scores_as_large_as_unix_times_keep_their_order(movies):
    class Newest(recloop.Model):
        class Options(recloop.Model.Options):
            since: float = 0

        def score(self, users, items):
            return np.tile(self.options.since + items, (len(users), 1))

    small, large = (
        quick(movies, [Newest], models={"Newest": {"since": since}}).metrics for since in (0, 1.7e9)
    )
    pd.testing.assert_frame_equal(small, large)


def test_a_metric_is_told_which_units_its_counts_are_of(social):
    class Known(recloop.Metric):
        def fit(self, log):
            self.sizes = {"item": len(log.data.items), "creator": len(log.data.creators)}

        def of_counts(self, counts):
            return counts @ np.ones(self.sizes[self.level])[self.units] / counts.sum()

    for kind in ("item-to-user", "user-to-user"):
        table = quick(social, ["popular"], kind=kind, track=[Known], seeds=1).metrics
        values = table[table["metric"] == "Known"]
        assert set(values["level"]) == {"item", "creator"}
        assert values["value"].to_numpy() == pytest.approx(1)


def test_validate_gives_the_likelihood_of_the_users_own_audience(movies):
    class Lost(recloop.Audience):
        def browse(self, visit, k):
            return super().browse(visit, k)

    fitted, indifferent, lost = (
        recloop.validate(data=movies, audience={"type": kind} if kind else None)
        for kind in (None, Indifferent, Lost)
    )
    gains = [
        found.table.set_index("metric")["simulated"]["log_likelihood"]
        for found in (fitted, indifferent, lost)
    ]
    assert gains[1] < gains[0] - 0.01
    assert np.isnan(gains[2])
    assert "nats" not in str(lost)


def test_names_that_would_hide_something_are_refused(movies):
    with pytest.raises(InputError, match="always measured"):
        quick(movies, ["als"], track=["gini"], metrics={"gini": {"type": TopShare}})
    with pytest.raises(InputError, match="two classes"):
        quick(movies, [Noisy, type("Noisy", (Noisy,), {})])
