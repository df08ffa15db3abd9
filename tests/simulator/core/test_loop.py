import numpy as np
import pandas as pd
import pytest

from samples import quick, random_log, rounds_of, rows


@pytest.mark.parametrize("arm", ["organic", "popular", "als+cp"])
def test_nothing_that_was_seen_is_listed_again(movies, arm):
    seen = set(movies.events.pairs())
    for done in rounds_of(movies, arm, dynamics="fixed", **{"models.popular.explore": 3}):
        listed = done.lists.slots().pairs()
        assert len(set(listed)) == len(listed) == 10 * len(movies.users)
        assert not seen & (set(listed) | set(done.feedback.looked.pairs()))
        assert set(done.feedback.engaged.pairs()) <= set(done.feedback.looked.pairs())
        seen |= set(done.feedback.looked.pairs())


@pytest.mark.parametrize("arm", ["organic", "popular", "als+cp"])
def test_nothing_engaged_with_or_passed_over_on_a_list_returns_in_a_later_visit(movies, arm):
    known = set(movies.events.pairs())
    for done in rounds_of(movies, arm, **{"models.popular.explore": 3}):
        looked, engaged = done.feedback.looked.pairs(), done.feedback.engaged.pairs()
        assert done.lists.filled.mean() > 0.9  # a heavy user may have had nearly everything
        assert not known & {*done.lists.slots().pairs(), *looked}
        assert len(set(looked)) == len(looked)
        assert set(engaged) <= set(looked)
        known |= set(engaged)
        if arm != "organic":
            known |= set(looked) & set(done.lists.slots(done.feedback.adopted[:, None]).pairs())


def test_at_adoption_zero_every_arm_engages_as_the_control_does(movies):
    results = quick(movies, ["popular", "als+fair", "oracle"], audience={"adoption": 0})
    control = rows(results.metrics, arm="organic", basis="engagement").drop(columns="arm")
    for arm in results.arms:
        own = rows(results.metrics, arm=arm, basis="engagement").drop(columns="arm")
        pd.testing.assert_frame_equal(own, control, check_exact=True)
    assert len(control) > 0
    assert set(rows(results.metrics, metric="engagement_rate")["value"].isna()) == {True}


def test_a_frozen_model_starts_as_its_retrained_twin_and_then_parts_from_it(movies):
    frozen, slow = (
        rounds_of(movies, "als", dynamics="fixed", models={"als": {"retrain_every": every}})
        for every in (0, 3)
    )
    same = [(a.lists.items == b.lists.items).all() for a, b in zip(frozen, slow, strict=True)]
    assert same == [True] * 3 + [False] * 3


def test_a_reranker_acts_only_in_its_rounds(movies):
    late = rounds_of(movies, "als+xq", rerankers={"xq": {"from_round": 3}})
    same = [
        np.array_equal(a.lists.items, b.lists.items)
        for a, b in zip(late, rounds_of(movies, "als"), strict=True)
    ]
    assert same == [True] * 2 + [False] * 4


@pytest.mark.parametrize(("dynamics", "variety"), [("fixed", 3), ("fitted", 2)])
def test_exploration_takes_only_the_last_slots(movies, dynamics, variety):
    def first_pages(**options):
        (done,) = rounds_of(
            movies, "popular", rounds=1, dynamics=dynamics, models={"popular": options}
        )
        return done.lists.items[np.unique(done.lists.users, return_index=True)[1]]

    plain, exploring = first_pages(), first_pages(explore=2)
    assert (exploring[:, :8] == plain[:, :8]).all()
    assert len(np.unique(exploring[:, 8:])) > variety * len(np.unique(plain[:, 8:]))


def test_lists_shorten_and_then_empty_when_the_catalogue_runs_out():
    log = random_log(0, users=12, items=5, events=25)
    arms = ["random", "als+cp", "bpr+fair", "popular+xquad"]
    results = quick(log, arms, k=3, rounds=12, dynamics="fixed", audience={"position_bias": 0})
    last = rows(results.metrics, round=12, basis="exposure")
    assert set(last.loc[last["metric"] == "events", "value"]) == {0}
    assert set(last.loc[last["metric"] == "gini", "value"].isna()) == {True}
    assert "the catalogue ran out" in " ".join(str(results).split())
    results.save()
