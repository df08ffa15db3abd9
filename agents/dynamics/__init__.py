"""How a platform goes on: who and what arrives, is active and leaves, as fitted to the log."""
