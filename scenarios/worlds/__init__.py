"""Synthetic worlds, generated on demand."""
