"""The facts about a log, on a terminal."""

from collections.abc import Mapping
from math import nan
from typing import Any

from rich.console import Group
from rich.text import Text

from recloop.metrics.definitions import MARGIN
from recloop.report.sentences import describe_data, number
from recloop.report.terminal import text_table

_HEADERS = ["level", "catalogue", "events", "gini", "entropy", "entropy_bits", "head / mid / tail"]


def render(facts: Mapping[str, Any]) -> Group:
    rows = [_row(facts, "item", "")]
    if "creators" in facts:
        rows.append(_row(facts, "creator", "creator_"))
    notes = [
        f"Ratings: {'yes' if facts['ratings'] else 'none'}",
        f"Times: {facts['seconds'] / 86_400:,.1f} days" if facts["seconds"] else "Times: none",
        f"Repeated pairs: {facts['repeats']:,} events",
        f"Attributes: {', '.join(facts['attributes']) or 'none'}",
        *(f"Left out: {count:,} rows {reason}" for reason, count in facts["left_out"].items()),
        f"Split-half gap: {facts['split_half_gap']:.3f}"
        + (", so verdicts will rest on the control" if facts["split_half_gap"] > MARGIN else ""),
    ]
    return Group(
        Text(describe_data(facts) + "\n", "bold"),
        text_table(_HEADERS, rows),
        Text("\n" + "\n".join(notes)),
    )


def _row(facts: Mapping[str, Any], level: str, prefix: str) -> list[str]:
    bias = [facts[prefix + name] for name in ("gini", "entropy", "entropy_bits")]
    return [
        level,
        f"{facts[f'{level}s']:,}",
        f"{facts[f'{prefix}interactions']:,}",
        *(number(nan if value is None else value, ".4f") for value in bias),
        " / ".join(f"{facts[prefix + band]:,}" for band in ("head", "mid", "tail")),
    ]
