"""The synthetic worlds, by name."""

WORLDS = {
    "movies": "recloop.scenarios.worlds.movies:movies",
    "social": "recloop.scenarios.worlds.social:social",
}

WORLDS_OF_PEOPLE = {"social"}
"""Those whose users are also their creators, which their ids alone do not always show."""
