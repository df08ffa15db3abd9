"""The arguments and flags that commands share."""

from pathlib import Path
from typing import Annotated

import typer

ScenarioName = Annotated[
    str, typer.Argument(metavar="[SCENARIO]", help="A bundled name or a TOML file.")
]
SOURCE_HELP = "A file, a folder, a data set's name or a synthetic world."
Data = Annotated[str | None, typer.Option(metavar="SOURCE", help=SOURCE_HELP)]
Arms = Annotated[
    list[str] | None,
    typer.Option("--arm", metavar="ARM", help="MODEL or MODEL+RERANKER. Repeat for more."),
]
Rounds = Annotated[int | None, typer.Option(metavar="N", help="Rounds of the loop.")]
Seeds = Annotated[int | None, typer.Option(metavar="N", help="Replicates.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Parallel runs; all cores by default.")]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change any key of the scenario."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The results folder; under outputs/ by default.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
