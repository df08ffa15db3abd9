"""All who act in the loop: the audience, the models and the re-rankers."""
