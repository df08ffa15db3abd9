"""The results on a terminal."""

from io import StringIO

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from recloop.report.answer import pick_sentences
from recloop.report.control_codes import WithoutControlCodes
from recloop.report.headline import Headline, headlines
from recloop.report.sections import sections
from recloop.report.sentences import (
    arm_sentence,
    caveats,
    describe_design,
    describe_logs,
    number,
    reading_notes,
)
from recloop.results.cases import a_few, describe
from recloop.results.results import Results
from recloop.results.stress import as_set
from recloop.results.tradeoff import MAX_COST

MOST_ROWS = 60
_COLOURS = {"amplified": "red", "reduced": "green"}


def headline_table(results: Results, lines: list[Headline]) -> tuple[list[str], list[list[str]]]:
    """The headers and the rows, as text."""
    headers = ["arm", "verdict", "gini", "raw", "aplt", "tail", "upd", "total", "engaged"]
    rows = [
        [
            line.arm,
            line.verdict,
            *map(
                number,
                (line.gini, line.raw, line.aplt, line.tail_share, line.upd, line.total_gini),
            ),
            number(line.engagement_change, "+.1%"),
        ]
        for line in lines
    ]
    if any(line.case.values for line in lines):
        headers.insert(1, "at")
        for row, line in zip(rows, lines, strict=True):
            row.insert(1, describe(line.case.values))
    return headers, rows


def table_key(results: Results) -> str:
    return (
        "gini, aplt and tail (the shares outside the head and on the tail) and upd describe the "
        "last round's lists. total is the whole log's Gini. engaged is the change in engagement "
        f"against {results.scenario['baseline']}."
    )


def text_table(headers: list[str], rows: list[list[str]], labels: int = 1) -> Table:
    """A table whose first `labels` columns are words and whose others are numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, header in enumerate(headers):
        table.add_column(
            Text(header), justify="left" if place < labels else "right", overflow="fold"
        )
    for row in rows:
        # As Text, a user's label is never read as markup.
        table.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in row))
    return table


def render(whole: Results, max_cost: float = MAX_COST) -> Group:
    results = as_set(whole)
    lines = headlines(results)
    shown = {id(case) for case in a_few(results.cases, MOST_ROWS)}
    headers, rows = headline_table(results, [line for line in lines if id(line.case) in shown])
    more = f" These are {len(rows)} of {len(lines):,} rows; the summary has all."
    parts: list[Text | Table] = [
        Text("\n".join(describe_logs(results)), "bold"),
        *map(Text, reading_notes(results.experiment)),
        Text(describe_design(results) + "\n"),
        text_table(headers, rows, labels=headers.index("verdict") + 1),
        Text(table_key(results) + (more if lines[len(rows) :] else "") + "\n", "dim"),
    ]
    if "at" not in headers:
        for line in lines:
            parts.append(Text.assemble((line.arm, "bold"), " ", arm_sentence(results, line)))
        parts.append(Text())
    for section in sections(whole):
        table = [text_table(section.headers, section.rows, labels=2)] if section.rows else []
        parts += [Text(section.heading, "bold"), *map(Text, section.lines), *table, Text()]
    if picks := pick_sentences(results, max_cost):
        parts += [Text(picks[0], "bold"), Text("\n".join(picks[1:]) + "\n")]
    return Group(*parts, Text("\n".join(caveats(results)), "dim"))


def as_text(results: Results) -> str:
    return as_plain_text(render(results))


def as_plain_text(content: Group) -> str:
    page = StringIO()
    Console(file=page, width=100, force_jupyter=False, color_system=None).print(
        WithoutControlCodes(content)
    )
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
