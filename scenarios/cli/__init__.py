"""The `recloop` command."""
