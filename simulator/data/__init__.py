"""Reading interaction logs and their side tables."""
