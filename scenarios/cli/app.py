"""The commands and their flags. Each imports what it needs, so that `--help` is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from recloop.errors import InputError
from recloop.scenarios.cli.audit import audit
from recloop.scenarios.cli.evaluate import evaluate
from recloop.scenarios.cli.flags import (
    SOURCE_HELP,
    Changes,
    Data,
    Json,
    ScenarioName,
)
from recloop.scenarios.cli.report import report
from recloop.scenarios.cli.sweep import run, sweep

app = typer.Typer(
    help="Simulate recommender feedback loops, and measure the popularity bias that they cause.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run)
app.command()(sweep)
app.command()(audit)
app.command()(evaluate)
app.command()(report)


@app.command()
def validate(
    scenario: ScenarioName = "item-to-user",
    data: Data = None,
    changes: Changes = None,
    json: Json = False,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the Lorenz curves.")
    ] = None,
) -> None:
    """Check the simulated audience against a held-out part of the log."""
    from recloop.report.validation import render
    from recloop.scenarios.cli.output import show, show_json
    from recloop.scenarios.schema.overrides import parse_assignments
    from recloop.scenarios.studies.validate import validate

    if figure and figure.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--figure {figure} should end in .png, .pdf or .svg")
    validation = validate(scenario, data=data, set=parse_assignments(changes or []))
    if json:
        show_json(validation.rows())
    else:
        show(render(validation))
    if figure:
        validation.plot().savefig(figure, dpi=150)


@app.command()
def inspect(
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Show how a log was read, and how biased it is to begin with."""
    from recloop.data.facts import facts
    from recloop.scenarios.cli.inspection import render
    from recloop.scenarios.cli.output import show, show_json
    from recloop.scenarios.schema.overrides import build_scenario, parse_assignments
    from recloop.scenarios.studies.load import load_data

    scenario = build_scenario({}, {"data.source": source}, parse_assignments(changes or []))
    found = facts(load_data(scenario), scenario.popularity)
    if json:
        show_json(found)
    else:
        show(render(found))


@app.command("list")
def list_everything() -> None:
    """List the scenarios, data, models and re-rankers, with their options."""
    from recloop.scenarios.cli.listing import render
    from recloop.scenarios.cli.output import show

    show(render())


@app.command()
def init(
    scenario: ScenarioName = "item-to-user",
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path(
        "scenario.toml"
    ),
) -> None:
    """Write a commented scenario file to edit."""
    from recloop.scenarios.cli.output import say
    from recloop.scenarios.schema.describe import commented_file
    from recloop.scenarios.schema.overrides import build_scenario

    text = commented_file(build_scenario(scenario))
    if out.exists():
        raise InputError(
            f"{out} already exists, and is left as it is. Choose another name with --out."
        )
    out.write_text(text, encoding="utf-8")
    say(f"Wrote {out}. Edit it, and then: recloop run {out}")


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError | FileNotFoundError | PermissionError) else 1)
