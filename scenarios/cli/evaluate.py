"""The command of the one-shot study."""

from typing import Annotated

import typer

from recloop.scenarios.cli.flags import Arms, Changes, Data, Out, ScenarioName
from recloop.scenarios.cli.sweep import Grid

Tune = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=V1,V2", help="Pick a model's option on a validation split."),
]


def evaluate(
    scenario: ScenarioName = "item-to-user",
    data: Data = None,
    arms: Arms = None,
    grid: Grid = None,
    tune: Tune = None,
    changes: Changes = None,
    out: Out = None,
) -> None:
    """Fit each arm once, with no loop, and measure its accuracy and bias on held-out data."""
    from recloop.report.evaluation import render
    from recloop.scenarios.cli.output import say_where, show
    from recloop.scenarios.evaluation.evaluate import evaluate
    from recloop.scenarios.schema.overrides import parse_assignments, parse_grid

    evaluation = evaluate(
        scenario,
        data=data,
        arms=arms,
        grid=parse_grid(grid or []),
        tune=parse_grid(tune or [], "--tune"),
        set=parse_assignments(changes or []),
        out=out or True,
    )
    show(render(evaluation))
    say_where(evaluation.folder)
