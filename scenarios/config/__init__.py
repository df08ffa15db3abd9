"""The scenario: its options, its files and its checks."""
