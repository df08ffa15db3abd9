"""What all studies share: one preparation of the data, one planner and one executor."""
