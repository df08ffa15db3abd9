"""What changes a run's state from round to round."""

PROCESSES: dict[str, str] = {}
"""Those that a scenario can ask for, as `"name": "module:Class"`. `standard` has the rest."""
