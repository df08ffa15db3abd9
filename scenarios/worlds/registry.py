"""The synthetic worlds, by name."""

WORLDS = {
    "movies": "recloop.scenarios.worlds.movies:movies",
    "social": "recloop.scenarios.worlds.social:social",
}
