"""The commands that run the loop: `run`, and `sweep`, which is `run` over a grid."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recloop.errors import InputError
from recloop.scenarios.cli.flags import Arms, Changes, Data, Jobs, Out, Rounds, ScenarioName, Seeds

if TYPE_CHECKING:
    from recloop.results.results import Results

Grid = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=V1,V2", help="Values to try for any key. Repeat for more keys."),
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Stress = Annotated[
    bool, typer.Option("--stress", help="Repeat under other assumptions, and say what holds.")
]
MaxCost = Annotated[
    float,
    typer.Option(metavar="SHARE", min=0, max=1, help="The engagement that less bias may cost."),
]


def run(
    scenario: ScenarioName = "item-to-user",
    data: Data = None,
    arms: Arms = None,
    rounds: Rounds = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    stress: Stress = False,
    max_cost: MaxCost = 0.02,
    changes: Changes = None,
    out: Out = None,
) -> None:
    """Run the feedback loop for each arm, against raw and the control."""
    _carry_out("run", **locals())


def sweep(
    scenario: ScenarioName = "item-to-user",
    grid: Grid = None,
    data: Data = None,
    arms: Arms = None,
    rounds: Rounds = None,
    seeds: Seeds = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    max_cost: MaxCost = 0.02,
    changes: Changes = None,
    out: Out = None,
) -> None:
    """Run it over a grid of settings, and find the least bias for a cost. Repeat to go on."""
    _carry_out("sweep", **locals())


def _carry_out(command: str, changes: list[str] | None, max_cost: float, **flags: Any) -> None:
    from recloop.scenarios.cli.output import say

    try:
        _show(_prepare(command, changes or [], flags), max_cost)
    except KeyboardInterrupt as stop:
        say(" ".join(["Stopped.", *getattr(stop, "__notes__", [])]))
        raise typer.Exit(130) from None
    except OSError as error:
        if not hasattr(error, "__notes__"):
            raise
        say("\n".join([f"error: {error}", *error.__notes__]))
        raise typer.Exit(1) from None


def _prepare(command: str, changes: list[str], flags: dict[str, Any]) -> Callable[[], "Results"]:
    from recloop.scenarios.schema.grid import check_size
    from recloop.scenarios.schema.overrides import parse_assignments, parse_grid

    flags |= {"set": parse_assignments(changes), "out": flags["out"] or True}
    flags["stress"] = flags.get("stress") or None  # leaves the scenario's own value
    if "grid" in flags:
        flags["grid"] = parse_grid(flags["grid"] or [])
        check_size(flags["grid"])
    from recloop.scenarios.studies import run as studies

    return lambda: getattr(studies, command)(**flags)


def _show(study: Callable[[], "Results"], max_cost: float) -> None:
    from recloop.report.terminal import render
    from recloop.scenarios.cli.output import say, say_where, show
    from recloop.scenarios.studies.failures import RunError

    results: Results | None
    try:
        results, failure = study(), None
    except RunError as error:
        results, failure = error.results, error
    if results:
        show(render(results, max_cost))
        say_where(results.folder)
    if failure:
        say(f"{failure.tracebacks}\nerror: {failure}".lstrip())
        say("Repeat the command to try these again." if results else "No run finished.")
        raise typer.Exit(2 if isinstance(failure, InputError) else 1)
