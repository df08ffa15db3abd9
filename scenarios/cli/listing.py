"""What `recloop list` prints."""

from pkgutil import resolve_name

from pydantic import BaseModel
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from recloop.agents.component import ModelOptions, RerankerOptions
from recloop.agents.registry import BUILT_IN, NOUNS, find
from recloop.data.downloads import DATA_SETS
from recloop.options import Options
from recloop.scenarios.schema.describe import as_toml, first_line, plain_options, tables
from recloop.scenarios.schema.files import bundled, read_scenario
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.worlds.registry import WORLDS

Row = tuple[str, str]


def render() -> Group:
    scenarios = [(name, read_scenario(name)["description"]) for name in bundled()]
    worlds = [
        (name, f"Synthetic. {first_line(resolve_name(home))}") for name, home in WORLDS.items()
    ]
    files = [
        *((name, f"Downloaded once. {entry.description}") for name, entry in DATA_SETS.items()),
        ("FILE", "A log in CSV or Parquet, an edge list, or a RecSys Challenge file"),
        ("FOLDER", "MovieLens, Last.fm or RecBole files, as distributed"),
    ]
    keys = [
        row
        for path, options in tables(Scenario())
        for row in _options(type(options), f"{path}.".lstrip("."))
    ]
    return Group(
        *_section("Scenarios", scenarios),
        *_section("Data", worlds + files),
        *_section("Models", _components("models", ModelOptions)),
        *_section("Re-rankers", _components("rerankers", RerankerOptions)),
        *_section("Metrics to track", _components("metrics", Options)),
        *_section("Other keys of a scenario", keys),
    )


def _components(section: str, shared: type[BaseModel]) -> list[Row]:
    rows = []
    for name in BUILT_IN[section]:
        builder = find(section, name)
        own = [row for row in _options(builder.Options, "  ") if row not in _options(shared, "  ")]
        rows += [(name, first_line(builder)), *own]
    return [
        *rows,
        (f"every {NOUNS[section]}", f"Set these as {section}.NAME.OPTION"),
        *_options(shared, "  "),
    ]


def _options(declared: type[BaseModel], prefix: str) -> list[Row]:
    return [
        (f"{prefix}{name} = {as_toml(default)}", text)
        for name, default, text in plain_options(declared)
    ]


def _section(title: str, rows: list[Row]) -> list[RenderableType]:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    for name, text in rows:
        table.add_row(Text(f"  {name}", "" if "=" in name else "bold"), Text(text))
    return [Text(title, "bold underline"), table, Text()]
