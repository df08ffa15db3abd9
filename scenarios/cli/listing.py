"""What `recloop list` prints."""

from collections.abc import Iterable
from pkgutil import resolve_name

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from recloop.agents.registry import BUILT_IN, NOUNS, find
from recloop.data.downloads import DATA_SETS
from recloop.scenarios.config.describe import (
    SHARED,
    as_toml,
    first_line,
    own_options,
    plain_options,
    tables,
)
from recloop.scenarios.config.files import bundled, read_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.synthetic import WORLDS

Row = tuple[str, str]


def render() -> Group:
    scenarios = [(name, read_scenario(name)["description"]) for name in bundled()]
    worlds = [
        (name, f"Synthetic. {first_line(resolve_name(home))}") for name, home in WORLDS.items()
    ]
    files = [
        *((name, f"Downloaded once. {entry.description}") for name, entry in DATA_SETS.items()),
        (
            "FILE",
            "A log in CSV, Parquet, JSON Lines or xlsx, an edge list, or a RecSys Challenge file",
        ),
        ("FOLDER", "MovieLens, Last.fm or RecBole files, as distributed"),
    ]
    keys = [
        row
        for path, options in tables(Scenario())
        for row in _options(plain_options(type(options)), f"{path}.".lstrip("."))
    ]
    return Group(
        *_section("Scenarios", scenarios),
        *_section("Data", worlds + files),
        *_section("Models", _components("models")),
        *_section("Re-rankers", _components("rerankers")),
        *_section("Metrics to track", _components("metrics")),
        *_section("Processes", _components("processes")),
        *_section("Other keys of a scenario", keys),
    )


def _components(section: str) -> list[Row]:
    rows, shared = [], SHARED[section]
    for name in BUILT_IN[section]:
        builder = find(section, name)
        rows += [(name, first_line(builder)), *_options(own_options(builder.Options, shared), "  ")]
    heading = f"every {NOUNS[section]}", f"Set options as {section}.NAME.OPTION"
    return [*rows, heading, *_options(plain_options(shared), "  ")]


def _options(options: Iterable[tuple[str, object, str]], prefix: str) -> list[Row]:
    return [(f"{prefix}{name} = {as_toml(default)}", text) for name, default, text in options]


def _section(title: str, rows: list[Row]) -> list[RenderableType]:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    for name, text in rows:
        table.add_row(Text(f"  {name}", "" if "=" in name else "bold"), Text(text))
    return [Text(title, "bold underline"), table, Text()]
