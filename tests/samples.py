"""Small inputs, and short ways to run and read a study."""

import numpy as np
import pandas as pd

import recloop
from recloop.core.impressions import Impressions
from recloop.events import Events
from recloop.ranking.lists import Lists
from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import SharedFit, replicate
from recloop.scenarios.runner.prepare import prepare

SMALL_WORLD = {"world.users": 150, "world.items": 300, "world.events": 5000}
SMALL_FLAGS = [word for key, value in SMALL_WORLD.items() for word in ("--set", f"{key}={value}")]


def quick(data, arms, **settings):
    return recloop.run(
        data=data, arms=arms, **{"rounds": 4, "seeds": 2, "jobs": 1, "progress": False} | settings
    )


def shared_fit(scenario, data):
    return SharedFit.of(scenario, prepare(scenario, data, "run"))


def rounds_of(data, arm, **settings):
    """All that happens in each round of one arm's first seed."""
    scenario, rounds = build_scenario({"arms": [arm], "rounds": 6}, settings), []
    replicate(shared_fit(scenario, data), scenario, resolve_arms(scenario)[0], 0, rounds.append)
    return rounds


def add_round(log, engaged, ignored=None, follows=None):
    """A round in which these were found by browsing, and those listed in vain."""
    ignored = ignored or engaged[:0]
    lists = Lists(ignored.users, ignored.items[:, None])
    shown = Impressions(log.round + 1, None, lists, lists.filled[:, 0], ~lists.filled, engaged)
    log.append(shown, engaged, follows)


def world_with_known_liking(users=800, items=600):
    """Events, and the true chances of liking. Visibility and quality are independent."""
    rng = np.random.default_rng(0)
    tastes = rng.normal(size=(users, 6)) @ rng.normal(size=(6, items)) * 0.7
    liking = 1 / (1 + np.exp(1.5 - tastes - rng.normal(0, 0.7, items)))
    seen = rng.random(liking.shape) < 0.25 * rng.lognormal(0, 0.8, items) * rng.lognormal(
        0, 0.4, (users, 1)
    )
    return Events(
        *np.argwhere(seen & (rng.random(liking.shape) < liking)).astype(np.int32).T.copy()
    ), liking


def random_log(seed, users=30, items=40, events=400):
    """A log with skewed popularity, repeats, ratings and times."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "user": rng.integers(users, size=events),
            "item": (items * rng.random(events) ** 2).astype(int),
            "rating": rng.integers(1, 6, events),
            "time": rng.integers(10**9, 10**9 + 10**6, events),
        }
    )


def rows(table, **wanted):
    """The rows with these values, for everyone and at item level unless it says otherwise."""
    wanted = {"level": "item", "group": "all"} | wanted
    chosen = table[np.logical_and.reduce([table[key] == value for key, value in wanted.items()])]
    return chosen.reset_index(drop=True)


def row(table, **wanted):
    found = rows(table, **wanted)
    assert len(found) == 1
    return found.iloc[0]
