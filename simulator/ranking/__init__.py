"""From a model's scores to each user's best eligible items."""
