"""The commands. Each imports what it needs, so that `--help` is instant."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

import recloop
from recloop.errors import InputError

_SOURCES = "A file, a folder, a data set's name or a synthetic world."
ScenarioName = Annotated[
    str, typer.Argument(metavar="[SCENARIO]", help="A bundled name or a TOML file.")
]
Data = Annotated[str | None, typer.Option(metavar="SOURCE", help=_SOURCES)]
Arms = Annotated[
    list[str] | None,
    typer.Option("--arm", metavar="ARM", help="A model, and any +RERANKER. Repeat for more."),
]
Rounds = Annotated[int | None, typer.Option(metavar="N", help="Rounds of the loop.")]
Seeds = Annotated[int | None, typer.Option(metavar="N", help="Replicates.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Parallel runs; all cores by default.")]
Address = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change any key of the scenario."),
]
Grid = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=V1,V2", help="Values to try for any key. Repeat for more keys."),
]
MaxCost = Annotated[
    float | None,
    typer.Option(
        "--max-cost", metavar="SHARE", min=0, max=1, help="What a fix may cost; 0.02 by default."
    ),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The results folder; under outputs/ by default.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

app = typer.Typer(
    help="Simulate recommender feedback loops, and measure the popularity bias that they cause.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def run(
    scenario: ScenarioName = "item-to-user",
    data: Data = None,
    arms: Arms = None,
    rounds: Rounds = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    cluster: Address = None,
    stress: Annotated[
        bool, typer.Option("--stress", help="Repeat under other assumptions, and say what holds.")
    ] = False,
    budget: MaxCost = None,
    changes: Changes = None,
    out: Out = None,
) -> None:
    """Run the feedback loop for each arm, against raw and the control."""
    flags = dict(locals())
    from recloop.scenarios.cli.output import showing_study

    with showing_study(flags) as (arguments, show):
        show(recloop.run(**arguments))


@app.command()
def sweep(
    scenario: ScenarioName = "item-to-user",
    grid: Grid = None,
    data: Data = None,
    arms: Arms = None,
    rounds: Rounds = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    cluster: Address = None,
    budget: MaxCost = None,
    changes: Changes = None,
    out: Out = None,
) -> None:
    """Run it over a grid of settings, and find the least bias for a cost. Repeat to go on."""
    flags = dict(locals())
    from recloop.scenarios.cli.output import showing_study

    with showing_study(flags) as (arguments, show):
        show(recloop.sweep(**arguments))


@app.command()
def evaluate(
    scenario: ScenarioName = "item-to-user",
    data: Data = None,
    arms: Arms = None,
    grid: Grid = None,
    tune: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=V1,V2", help="Pick a model's option on a validation split."),
    ] = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    cluster: Address = None,
    changes: Changes = None,
    out: Out = None,
) -> None:
    """Fit each arm once, with no loop, and measure its accuracy and bias on held-out data."""
    flags = dict(locals())
    from recloop.scenarios.cli.output import showing_study

    with showing_study(flags) as (arguments, show):
        show(recloop.evaluate(**arguments))


@app.command()
def validate(
    scenario: ScenarioName = "item-to-user",
    data: Data = None,
    changes: Changes = None,
    json: Json = False,
    figure: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the real and simulated weeks, and Lorenz curves."),
    ] = None,
) -> None:
    """Check the simulated audience against a held-out part of the log."""
    from recloop.report.terminal import render
    from recloop.scenarios.cli.output import say, show, show_json
    from recloop.scenarios.config.overrides import parse_assignments

    if figure and figure.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--figure {figure} should end in .png, .pdf or .svg")
    validation = recloop.validate(scenario, data=data, set=parse_assignments(changes or []))
    if json:
        show_json(validation.rows())
        say("\n".join(validation.notes))
    else:
        show(render(validation.overview()))
    if figure:
        validation.plot().savefig(figure, dpi=150)


@app.command()
def audit(
    data: Annotated[str, typer.Option(metavar="SOURCE", help=f"The log. {_SOURCES}")],
    lists: Annotated[
        str, typer.Option(metavar="FILE", help="A table of user and item, with any rank or score.")
    ],
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Measure the bias of lists from any system against raw, with no simulation."""
    from recloop.scenarios.cli.inspection import render_audit
    from recloop.scenarios.cli.output import say, show, show_json
    from recloop.scenarios.config.overrides import parse_assignments

    table = recloop.audit(data, lists, set=parse_assignments(changes or []))
    if json:
        show_json(table.astype(object).where(table.notna(), None).to_dict("records"))
    else:
        show(render_audit(table))
    say("\n".join(table.attrs["notes"]))


@app.command()
def inspect(
    source: Annotated[str, typer.Argument(help=f"{_SOURCES} Or a scenario file, for its data.")],
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Show how a log was read, and how biased it is to begin with."""
    from recloop.metrics.facts import facts
    from recloop.scenarios.cli.inspection import render
    from recloop.scenarios.cli.output import show, show_json
    from recloop.scenarios.config.overrides import build_scenario, parse_assignments
    from recloop.scenarios.runner.load import load_for

    base = source if source.lower().endswith(".toml") else {"data.source": source}
    scenario = build_scenario(base, parse_assignments(changes or []), plugins=False)
    found = facts(load_for("inspect", scenario)[0], scenario.popularity)
    if json:
        show_json(found)
    else:
        show(render(found))


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    latex: Annotated[
        bool, typer.Option("--latex", help="Print the main table for a paper instead.")
    ] = False,
) -> None:
    """Rebuild a folder's report.html and figures, from the folder alone."""
    from recloop.report.terminal import spell_control_codes
    from recloop.results.folder import Folder
    from recloop.scenarios.cli.output import say

    of_loop = Folder(folder).read().study == "run"
    study = (recloop.Results if of_loop else recloop.Evaluation).open(folder)
    if latex:
        print(spell_control_codes(study.to_latex()))
    else:
        say(f"Wrote {study.report()}")


@app.command()
def init(
    scenario: ScenarioName = "item-to-user",
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path(
        "scenario.toml"
    ),
) -> None:
    """Write a commented scenario file to edit."""
    from recloop.scenarios.cli.output import say
    from recloop.scenarios.config.describe import commented_file
    from recloop.scenarios.config.overrides import build_scenario

    text = commented_file(build_scenario(scenario, plugins=False))
    if out.exists():
        raise InputError(
            f"{out} already exists, and is left as it is. Choose another name with --out."
        )
    out.write_text(text, encoding="utf-8")
    say(f"Wrote {out}. Edit it, and then: recloop run {out}")


@app.command("list")
def list_everything() -> None:
    """List the scenarios, data, models and re-rankers, with their options."""
    from recloop.scenarios.cli.listing import render
    from recloop.scenarios.cli.output import show

    show(render())


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error already does
    try:
        app()
    except (InputError, OSError) as error:
        from recloop.scenarios.cli.output import say

        say("\n".join([f"error: {error}", *getattr(error, "__notes__", [])]))
        mistake = isinstance(error, InputError | FileNotFoundError | PermissionError)
        sys.exit(2 if mistake and not hasattr(error, "__notes__") else 1)
