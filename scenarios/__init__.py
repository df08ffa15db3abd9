"""What to run: scenario files and scripts, with the schema, worlds, studies and command line."""
