"""The findings that only some studies have, for the terminal and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from recloop.report.decomposition import decomposition_sentences
from recloop.report.groups import group_table, level_sentences
from recloop.report.stress import stress_sentences
from recloop.results.decomposition import frozen_twins
from recloop.results.stress import as_set, is_stress_test

if TYPE_CHECKING:
    from recloop.results.results import Results


@dataclass(frozen=True)
class Section:
    heading: str
    lines: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    labels: int = 2
    """How many of the table's columns are words. The others are numbers."""
    notes: list[str] = field(default_factory=list)
    figure: str = ""
    """The name of the figure that goes with it."""


def sections(whole: "Results") -> Iterator[Section]:
    results = as_set(whole)
    if not results.experiment.grid:
        if results.outcomes["level"].nunique() > 1:
            heading, *lines = level_sentences(results)
            yield Section(heading, lines, figure="levels")
        for number, key in enumerate(results.scenario["groups"], 1):
            heading, headers, rows = group_table(results, key)
            yield Section(heading, [], headers, rows, figure=f"groups-{number}")
        if frozen_twins(results):
            heading, *lines = decomposition_sentences(results)
            yield Section(heading, lines, figure="decomposition")
    if stress := stress_section(whole):
        yield stress


def stress_section(whole: "Results") -> Section | None:
    if not is_stress_test(whole):
        return None
    heading, *lines = stress_sentences(whole)
    return Section(heading, lines)
