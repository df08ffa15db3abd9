"""Re-rankers, which cut a model's candidates to a less biased list."""
