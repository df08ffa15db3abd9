"""The command that checks the audience."""

from pathlib import Path
from typing import Annotated

import typer

from recloop.errors import InputError
from recloop.scenarios.cli.flags import Changes, Data, Json, ScenarioName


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
    from recloop.scenarios.cli.output import say, show, show_json
    from recloop.scenarios.schema.overrides import parse_assignments
    from recloop.scenarios.studies.validate import validate

    if figure and figure.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--figure {figure} should end in .png, .pdf or .svg")
    validation = validate(scenario, data=data, set=parse_assignments(changes or []))
    if json:
        show_json(validation.rows())
        say("\n".join(validation.notes))
    else:
        show(render(validation))
    if figure:
        validation.plot().savefig(figure, dpi=150)
