"""Recommenders, one in each file."""
