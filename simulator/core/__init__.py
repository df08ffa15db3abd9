"""The environment: the state of a run, what passes in a round, and the log that it leaves."""
