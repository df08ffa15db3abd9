"""The commands that help to set up a study: `inspect`, `list` and `init`."""

from pathlib import Path
from typing import Annotated

import typer

from recloop.errors import InputError
from recloop.scenarios.cli.flags import SOURCE_HELP, Changes, Json, ScenarioName


def inspect(
    source: Annotated[str, typer.Argument(help=f"{SOURCE_HELP} Or a scenario file, for its data.")],
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Show how a log was read, and how biased it is to begin with."""
    from recloop.data.facts import facts
    from recloop.scenarios.cli.inspection import render
    from recloop.scenarios.cli.output import show, show_json
    from recloop.scenarios.schema.effects import check_effects
    from recloop.scenarios.schema.overrides import build_scenario, parse_assignments
    from recloop.scenarios.studies.load import load_data

    base = source if source.lower().endswith(".toml") else {"data.source": source}
    scenario = build_scenario(base, parse_assignments(changes or []), plugins=False)
    check_effects("inspect", scenario)
    data = load_data(scenario)
    check_effects("inspect", scenario, data=data)
    found = facts(data, scenario.popularity)
    if json:
        show_json(found)
    else:
        show(render(found))


def list_everything() -> None:
    """List the scenarios, data, models and re-rankers, with their options."""
    from recloop.scenarios.cli.listing import render
    from recloop.scenarios.cli.output import show

    show(render())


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

    text = commented_file(build_scenario(scenario, plugins=False))
    if out.exists():
        raise InputError(
            f"{out} already exists, and is left as it is. Choose another name with --out."
        )
    out.write_text(text, encoding="utf-8")
    say(f"Wrote {out}. Edit it, and then: recloop run {out}")
