"""The command that measures lists from any system."""

from typing import TYPE_CHECKING, Annotated

import typer

from recloop.scenarios.cli.flags import SOURCE_HELP, Changes, Json

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType


def audit(
    data: Annotated[str, typer.Option(metavar="SOURCE", help=f"The log. {SOURCE_HELP}")],
    lists: Annotated[
        str, typer.Option(metavar="FILE", help="A table of user and item, with any rank or score.")
    ],
    changes: Changes = None,
    json: Json = False,
) -> None:
    """Measure the bias of lists from any system against raw, with no simulation."""
    from recloop.scenarios.cli.output import say, show, show_json
    from recloop.scenarios.schema.overrides import parse_assignments
    from recloop.scenarios.studies.audit import audit

    table = audit(data, lists, set=parse_assignments(changes or []))
    if json:
        show_json(table.astype(object).where(table.notna(), None).to_dict("records"))
    else:
        show(_render(table))
    say("\n".join(table.attrs["notes"]))


def _render(table: "pd.DataFrame") -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    from recloop.report.sentences import number
    from recloop.report.terminal import text_table

    parts: list[RenderableType] = []
    for (level, group), rows in table.groupby(["level", "group"], sort=False):
        cells = [
            [name, *(number(value, ",.0f" if name == "events" else ".4f") for value in values)]
            for name, *values in rows[["metric", "value", "raw"]].itertuples(index=False)
        ]
        title = Text(f"{level}s" if group == "all" else f"{level}s, {group}", "bold")
        parts += [title, text_table(["metric", "lists", "raw"], cells), Text()]
    key = "raw is what as many slots would give, if drawn in proportion to popularity in the log."
    return Group(*parts, Text(key, "dim"))
