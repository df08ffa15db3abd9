"""The facts about a log, and the audit of lists, on a terminal."""

from collections.abc import Iterator, Mapping
from math import nan
from typing import Any

import pandas as pd
from rich.console import Group

from recloop.metrics.definitions import MARGIN
from recloop.popularity import BANDS
from recloop.report import terminal
from recloop.report.sections import Section
from recloop.report.sentences import describe_data, number

_COLUMNS = ["table", "column", "read as"]
_HEADERS = ["level", "catalogue", "events", "gini", "entropy", "entropy_bits", "head / mid / tail"]


def render(facts: Mapping[str, Any]) -> Group:
    rows = [_row(facts, "item", "")]
    if "creators" in facts:
        rows.append(_row(facts, "creator", "creator_"))
    notes = [
        f"Ratings: {'yes' if facts['ratings'] else 'none'}",
        *(["Weights: yes"] if facts["weights"] else []),
        *([f"Types: {_counts(facts['types'])}"] if facts["types"] else []),
        *([f"Shown and ignored: {facts['ignored']:,} pairs"] if facts["ignored"] else []),
        *_answers(facts),
        *([f"Follows: {facts['listed_follows']:,}"] if facts["listed_follows"] else []),
        *(["Users and creators are the same people"] if facts["people"] else []),
        f"Times: {facts['seconds'] / 86_400:,.1f} days" if facts["seconds"] else "Times: none",
        f"Repeated pairs: {facts['repeats']:,} events",
        f"Attributes: {', '.join(facts['attributes']) or 'none'}",
        f"Split-half gap: {facts['split_half_gap']:.3f}"
        + (", which verdicts will correct for" if facts["split_half_gap"] > MARGIN else ""),
    ]
    columns = [
        ["" if place else name, column, role]
        for name, roles in ({} if facts["synthetic"] else facts["columns"]).items()
        for place, (column, role) in enumerate(roles.items())
    ]
    read = Section(describe_data(facts), facts["reading"], _COLUMNS, columns, labels=3)
    return terminal.render([read, Section("", [], _HEADERS, rows, labels=1), Section("", notes)])


def _answers(facts: Mapping[str, Any]) -> Iterator[str]:
    """What the data set knows of how people respond to what they are shown."""
    if facts["impressions"]:
        rate = facts["interactions"] / (facts["interactions"] + facts["ignored"])
        yield f"Impressions: all are recorded, and {rate:.1%} brought an engagement"
    elif facts["ignored"]:
        yield "Impressions: only some are recorded, so they give no rate"
    yield from (f"{name.capitalize()}: yes" for name in ("ranks", "propensities") if facts[name])
    if facts["mean_value"] is not None:
        yield f"Value: {facts['mean_value']:,.2f} for the mean event"
    if facts["likes"]:
        yield f"Likes: {facts['likes']:,} pairs, and any other is a no"
    if facts["trial"]:
        rate = facts["trial_engaged"] / facts["trial"]
        yield f"Trial: {facts['trial']:,} pairs, of which {rate:.1%} brought an engagement"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _row(facts: Mapping[str, Any], level: str, prefix: str) -> list[str]:
    bias = [facts[prefix + name] for name in ("gini", "entropy", "entropy_bits")]
    return [
        level,
        f"{facts[f'{level}s']:,}",
        f"{facts[f'{prefix}interactions']:,}",
        *(number(nan if value is None else value, ".4f") for value in bias),
        " / ".join(f"{facts[prefix + band]:,}" for band in BANDS),
    ]


def render_audit(table: pd.DataFrame) -> Group:
    parts = []
    for (level, group), rows in table.groupby(["level", "group"], sort=False):
        cells = [
            [name, *(number(value, ",.0f" if name == "events" else ".4f") for value in values)]
            for name, *values in rows[["metric", "value", "raw"]].itertuples(index=False)
        ]
        title = f"{level}s" if group == "all" else f"{level}s, {group}"
        parts.append(Section(title, [], ["metric", "lists", "raw"], cells, labels=1))
    key = "raw is what as many slots would give, if drawn in proportion to popularity in the log."
    return terminal.render([*parts, Section("", notes=[key])])
