"""The commands. Each imports what it needs, so that `--help` is instant."""

import sys
from io import TextIOWrapper

import typer

from recloop.errors import InputError
from recloop.scenarios.cli.audit import audit
from recloop.scenarios.cli.evaluate import evaluate
from recloop.scenarios.cli.prepare import init, inspect, list_everything
from recloop.scenarios.cli.report import report
from recloop.scenarios.cli.sweep import run, sweep
from recloop.scenarios.cli.validate import validate

app = typer.Typer(
    help="Simulate recommender feedback loops, and measure the popularity bias that they cause.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run, sweep, evaluate, validate, audit, inspect, report, init):
    app.command()(command)
app.command("list")(list_everything)


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error already does
    try:
        app()
    except (InputError, OSError) as error:
        from recloop.scenarios.cli.output import say

        say(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError | FileNotFoundError | PermissionError) else 1)
