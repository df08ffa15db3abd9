"""Small inputs, and short ways to run and read a study."""

import numpy as np
import pandas as pd

import recloop

SMALL_WORLD = {"world.users": 150, "world.items": 300, "world.events": 5000}
SMALL_FLAGS = [word for key, value in SMALL_WORLD.items() for word in ("--set", f"{key}={value}")]


def quick(data, arms, **settings):
    return recloop.run(
        data=data, arms=arms, **{"rounds": 4, "seeds": 2, "jobs": 1, "progress": False} | settings
    )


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
