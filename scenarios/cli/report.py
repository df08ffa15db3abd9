"""The command that reports on a results folder."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    latex: Annotated[
        bool, typer.Option("--latex", help="Print the main table for a paper instead.")
    ] = False,
) -> None:
    """Rebuild a folder's report.html and figures, from the folder alone."""
    from recloop.report.control_codes import spell_control_codes
    from recloop.results.evaluation import Evaluation
    from recloop.results.folder import Folder
    from recloop.results.results import Results
    from recloop.scenarios.cli.output import say

    study = (Evaluation if Folder(folder).holds_evaluation() else Results).open(folder)
    if latex:
        print(spell_control_codes(study.to_latex()))
    else:
        say(f"Wrote {study.report()}")
