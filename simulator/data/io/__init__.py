"""From files and in-memory tables to cells, and from cells to ids, numbers and times."""
