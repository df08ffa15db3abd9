"""The synthetic worlds, by name."""

WORLDS = {"movies": "recloop.scenarios.worlds.movies:movies"}
