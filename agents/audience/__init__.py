"""Simulated users, fitted to the starting log."""
