"""Public data sets that have a file layout of their own."""
