"""What changes a run's state from round to round."""

PROCESSES: dict[str, str] = {}
"""The optional ones, as `"name": "module:Class"`. The automatic ones are in standard.py."""
