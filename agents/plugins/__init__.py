"""A user's own models, re-rankers, audiences and metrics."""
