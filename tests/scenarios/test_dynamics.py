"""A platform on which users and items come and go."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import recloop
from recloop.agents.audience.motives import are_follow_backs
from recloop.events import Events
from recloop.scenarios.studies import validate
from samples import quick, rounds_of, row, rows

DAY = 86_400


def late(results, metric, arm="organic"):
    return row(results.summary, arm=arm, metric=metric, level=results.experiment.level)["value"]


def curve(results, metric, basis, arm="organic"):
    found = rows(results.metrics, arm=arm, metric=metric, basis=basis)
    return found.groupby("round")["value"].mean()


@pytest.fixture(scope="module")
def news():
    """100 days. Each story lasts three, and a third of the clicks repeat one."""
    rng = np.random.default_rng(0)
    times = np.sort(rng.uniform(0, 100, 6000))
    stories = (4 * (times - rng.uniform(0, 3, len(times)))).astype(int)
    users = (3 * times + rng.integers(0, 60, len(times))).astype(int)
    log = pd.DataFrame({"user": users, "item": stories + 20, "time": 1.7e9 + times * DAY})
    return recloop.load(pd.concat([log, log[::2].assign(time=log["time"][::2] + 60)]))


@pytest.fixture(scope="module")
def messages():
    """People who join over time, and return two ties in three."""
    rng = np.random.default_rng(0)
    times = np.sort(rng.uniform(0, 100, 3000))
    senders, receivers = (4 * times + rng.integers(0, 100, (2, len(times)))).astype(int)
    log = pd.DataFrame({"sender": senders, "receiver": receivers, "time": 1.7e9 + times * DAY})
    replies = log.sample(frac=2 / 3, random_state=0)
    replies = replies.rename(columns={"sender": "receiver", "receiver": "sender"})
    log = pd.concat([log, replies.assign(time=replies["time"] + 600)])
    return recloop.load(log.set_axis(["user", "item", "time"], axis=1), kind="user-to-user")


@pytest.fixture(scope="module")
def hits():
    """No times, and 50 of 400 items hold most events."""
    rng = np.random.default_rng(0)
    weights = np.where(np.arange(400) < 50, 40.0, 1.0)
    items = [rng.choice(400, 12, False, weights / weights.sum()) for _ in range(500)]
    return recloop.load(pd.DataFrame({"user": np.arange(500).repeat(12), "item": np.ravel(items)}))


def test_the_control_goes_on_at_the_logs_own_rates(news):
    results = quick(news, ["organic"], rounds=8, seeds=3)
    added = curve(results, "events", "engagement").sum()
    assert added == pytest.approx(0.2 * len(news.events), rel=0.12)
    assert late(results, "new_item_share") > 0.95
    assert late(results, "new_user_share") > 0.6
    assert 0 < late(results, "retention") < 0.7
    creators = curve(results, "active_creators", "engagement")
    assert creators.max() < len(news.items) / 3  # so old stories have retired
    events = results.events("organic")
    assert events.duplicated(["user", "item"]).mean() == pytest.approx(
        news.repeats / len(news.events), abs=0.1
    )
    text = " ".join(str(results).split())
    assert re.search(r"8 rounds over (2\.[89]|3\.0) weeks", text)
    assert "Users repeat as they do in the log" in text
    assert " set " not in text


def test_the_horizon_sets_the_volume_and_rounds_only_divide_it(news):
    def added(**settings):
        return curve(quick(news, ["organic"], **settings), "events", "engagement").sum()

    assert added(horizon="40d", rounds=2) == pytest.approx(0.4 * len(news.events), rel=0.12)
    assert added(round="5d", rounds=8) == pytest.approx(0.4 * len(news.events), rel=0.12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": "4w", "round": "1d"}, "Drop either"),
        ({"horizon": "soon"}, "should be a length"),
        ({"horizon": "9000w"}, "shorter horizon"),
    ],
)
def test_what_cannot_be_is_refused(news, settings, message):
    with pytest.raises(recloop.InputError, match=message):
        quick(news, ["als"], **settings)


def test_a_stray_date_does_not_set_the_clock(news):
    times = news.events.times.copy()
    times[[0, -1]] = 0, 4.07e9
    strayed = replace(news, events=replace(news.events, times=times))
    for horizon, share in (("20d", 0.2), ("200d", 2)):
        results = quick(strayed, ["organic"], horizon=horizon, seeds=1)
        added = curve(results, "events", "engagement").sum()
        assert added == pytest.approx(share * len(times), rel=0.2)


def test_retention_at_a_date_does_not_depend_on_the_horizon(news):
    short, long = (
        curve(quick(news, ["organic"], round="5d", rounds=rounds), "retention", "total")[3]
        for rounds in (3, 12)
    )
    assert short == pytest.approx(long, abs=0.05)


def test_an_audience_that_responds_for_itself_sees_every_page_alone_and_has_the_last_word(news):
    class EvenOnly(recloop.Audience):
        def respond(self, visit, lists):
            assert len(set(visit.users)) == len(visit.users)
            feedback = super().respond(visit, lists)
            return replace(feedback, engaged=feedback.engaged[feedback.engaged.items % 2 == 0])

    done = rounds_of(news, "organic", audience={"type": EvenOnly})
    engaged = Events.join([own.feedback.engaged for own in done])
    assert len(engaged) > 100
    assert not (engaged.items % 2).any()


def test_a_horizon_needs_times(hits):
    with pytest.raises(recloop.InputError, match="needs times"):
        quick(hits, ["als"], horizon="4w")


def test_options_override_the_part_that_they_name(news):
    def engaged(**settings):
        done = rounds_of(news, "organic", **settings)
        return Events.join([own.feedback.engaged for own in done])

    n_users, n_items = news.shape
    lasting = engaged(catalogue={"lifetime": 0})
    assert lasting.items.max() < n_items <= engaged().items.max()
    assert lasting.users.max() >= n_users
    once = engaged(audience={"repeats": False})
    assert len(once.distinct()) == len(once)
    assert len(engaged(audience={"visiting": 0.5})) < 0.7 * len(engaged())


def test_with_no_times_the_population_is_steady_and_popular_keeps_its_hits(hits):
    results = quick(hits, ["popular"], rounds=60)
    used_up = curve(results, "used_up", "exposure")
    assert (used_up - used_up[1]).abs().max() < 0.03
    visitors = curve(results, "active_users", "engagement")
    assert visitors[-15:].mean() == pytest.approx(visitors[:15].mean(), rel=0.15)
    assert late(results, "retention") == pytest.approx(np.exp(-0.6), abs=0.05)
    tail = row(results.summary, arm="popular", basis="exposure", metric="tail_share")
    assert tail["value"] < 0.12
    assert set(rows(results.summary, arm="organic")["verdict"].dropna()) == {"unchanged"}


def test_people_follow_back_as_often_as_in_the_log(messages):
    start = messages.events.distinct()
    done = rounds_of(messages, "organic", kind="user-to-user", rounds=10)
    ties = Events.join([start, *(own.feedback.engaged for own in done)])
    assert len(ties.distinct()) == len(ties)
    assert (ties.users != ties.items).all()
    back = are_follow_backs(ties)
    assert back[len(start) :].mean() == pytest.approx(back[: len(start)].mean(), abs=0.1)
    assert ties.items.max() >= len(messages.users)  # so newcomers are followed too


@pytest.mark.parametrize("choice", ["clicks", "rank"])
def test_adoption_is_a_share_of_pages_and_no_page_repeats_another(movies, choice):
    done = rounds_of(movies, "als+cp", audience={"adoption": 0.3, "choice": choice})
    assert all(len(own.lists.slots().distinct()) == len(own.lists.slots()) for own in done)
    followed = sum(own.feedback.adopted.sum() for own in done)
    assert followed / sum(len(own.visit.pages) for own in done) == pytest.approx(0.3, abs=0.06)


def test_the_control_does_not_depend_on_adoption_and_at_0_every_arm_is_the_control(news):
    def engaged(arm, adoption):
        done = rounds_of(news, arm, audience={"adoption": adoption})
        return [np.sort(own.feedback.engaged.pairs()).tolist() for own in done]

    assert engaged("als+cp", 0) == engaged("organic", 0) == engaged("organic", 0.7)
    assert engaged("als+cp", 0.7) != engaged("organic", 0.7)


def test_arms_meet_the_same_arrivals_and_seeds_do_not(movies):
    metrics = quick(movies, ["random", "als"]).metrics
    visitors = rows(metrics, metric="active_users").pivot_table("value", "round", ["seed", "arm"])
    assert all(visitors[seed].nunique(axis=1).max() == 1 for seed in (0, 1))
    assert not visitors[0].equals(visitors[1])


def test_a_newcomer_gets_lists_of_their_own_within_the_first_visit(movies):
    def same_as_popular(**options):
        first, second = (
            rounds_of(movies, arm, rounds=1, audience={"adoption": 1}, models=own)[0].lists
            for arm, own in (("als", {"als": options}), ("popular", {}))
        )
        new = first.users >= len(movies.users)
        return (first.items[new] == second.items[new]).all(axis=1).mean()

    assert same_as_popular() < 0.5 < same_as_popular(retrain_every=0)


def test_invented_items_are_never_named_as_real_ones(movies):
    results = quick(movies, ["random"], horizon="20w")
    items = results.events("random")["item"]
    invented = items[~items.isin(movies.items.index)]
    assert len(invented)
    assert invented.str.fullmatch(r"new item \d+").all()
    assert results.movers(count=1000).query("case == 'random'")["name"].is_unique
    assert (results.movers(count=1000)["start"] > 0).all()


def test_the_backtest_is_told_nothing_of_the_future_but_its_length(news):
    events = replace(news.events, times=1.7e9 + 1000.0 * np.arange(len(news.events)))
    other, cut = replace(events, users=events.users.copy(), items=events.items.copy()), 7200
    other.users[cut:], other.items[cut:] = events.users[:1800], events.items[:1800]
    first, second = (
        recloop.validate(data=replace(news, events=own)).table.query("metric != 'log_likelihood'")
        for own in (events, other)
    )
    assert first["simulated"].equals(second["simulated"])
    assert not first["real"].equals(second["real"])


def test_a_study_whose_audience_fails_says_so_first_and_marks_what_rests_on_it(news):
    events = replace(news.events, items=news.events.items.copy())
    events.items[-1800:] = events.items[-1]  # no forecast could know
    results = quick(replace(news, events=events), ["als"])
    assert "failed its check" in results.to_latex()
    text = str(results)
    assert text.startswith("Take care: the simulated audience failed its check")
    assert "engaged*" in text
    assert "*" not in str(quick(news, ["als"]))


def test_the_audience_is_checked_once_however_often_results_are_shown(news, monkeypatch):
    checks, check = [], validate.validate_on
    monkeypatch.setattr(
        validate, "validate_on", lambda *given, **named: checks.append(1) or check(*given, **named)
    )
    results = quick(news, ["organic"], rounds=2)
    assert str(results) == str(results)
    results.to_latex()
    assert len(checks) == 1


def test_the_forecast_of_a_real_log_is_about_as_good_as_the_naive_ones(real_data):
    validation = recloop.validate(data=real_data / "collegemsg", kind="user-to-user")
    table = validation.table.set_index("metric").drop(columns="level")
    misses = table.sub(table["real"], axis=0).abs()
    assert misses["simulated"]["gini"] < misses.loc["gini", ["raw", "previous"]].min()
    assert misses["simulated"][["new_user_share", "new_item_share"]].max() < 0.08
    assert misses["simulated"]["follow_back_share"] < 0.1
    assert table["simulated"]["log_likelihood"] > table["previous"]["log_likelihood"]
    assert set(validation.periods["side"]) == {"real", "simulated"}
