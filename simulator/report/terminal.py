"""Sections on a terminal. A user's labels are never read as markup, or obeyed as control codes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from recloop.report.sections import Section

_COLOURS = {"amplified": "red", "reduced": "green"}
_CODES = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"]
_SPELLED = {code: f"\\x{code:02x}" for code in _CODES}
_DROPPED = dict.fromkeys(_CODES)


def spell_control_codes(text: str) -> str:
    r"""
    >>> print(spell_control_codes("\x1b[2J"))
    \x1b[2J
    """
    return text.translate(_SPELLED)


@dataclass(frozen=True)
class WithoutControlCodes:
    """Drops them after layout, in which they take no room. The content's own styles stay."""

    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segment in console.render(self.content, options):
            yield segment._replace(text=segment.text.translate(_DROPPED))


def render(sections: Iterable[Section]) -> Group:
    return Group(*[part for section in sections for part in (Text(), *_parts(section))][1:])


def as_text(sections: Iterable[Section]) -> str:
    page = StringIO()
    Console(file=page, width=100, force_jupyter=False, color_system=None).print(
        WithoutControlCodes(render(sections))
    )
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _parts(section: Section) -> Iterator[RenderableType]:
    if section.heading:
        yield Text(section.heading, "bold")
    yield from map(Text, section.lines)
    columns, cut = list(range(len(section.headers))), section.break_at
    tables = [columns[:cut], columns[: section.labels] + columns[cut:]] if cut else [columns]
    for place, part in enumerate(tables if section.rows else []):
        if section.lines or place:
            yield Text()
        yield _table(section, part)
    yield from (Text(note, "dim") for note in section.notes)


def _table(section: Section, columns: list[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        words = column < section.labels
        header = Text(section.headers[column])
        table.add_column(header, justify="left" if words else "right", overflow="fold")
    for row in section.rows:
        table.add_row(*(Text(row[column], _COLOURS.get(row[column], "")) for column in columns))
    return table
