"""The findings that only some studies have, for the terminal and the report alike."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isnan

import numpy as np
import pandas as pd

from recloop.report.headline import headlines
from recloop.report.sentences import number
from recloop.results.cases import CONTROL
from recloop.results.decomposition import decompose, has_twins
from recloop.results.outcomes import select
from recloop.results.results import Results
from recloop.results.stress import AS_SET, ASSUMPTION, as_set, flips, is_stress_test, reversals

BASES = ("exposure", "total")

_WHO_PAYS = ("utility", "upd", "taste_shift", "homogenisation")
MOST_GROUPS_SHOWN = 24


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
    break_at: int = 0
    """The column at which a terminal starts a second table, since it would fold a wide one."""


def sections(whole: Results) -> Iterator[Section]:
    results = as_set(whole)
    if not results.experiment.grid:
        if results.outcomes["level"].nunique() > 1:
            yield _level_section(results)
        for place, key in enumerate(results.scenario["groups"], 1):
            yield _group_section(results, key, f"groups-{place}")
        if has_twins(results):
            yield _decomposition_section(results)
    if is_stress_test(whole):
        yield stress_section(whole)


def _decomposition_section(results: Results) -> Section:
    lines = []
    for arm, rows in decompose(results, "gini", "exposure").groupby("arm", sort=False):
        *parts, whole = rows.itertuples()
        words = [
            f"{part.part} {number(part.change, '+.3f')}"
            + ("" if isnan(part.low) else f" ({part.low:+.3f} to {part.high:+.3f})")
            for part in parts
        ]
        lines.append(f"{arm}, {number(whole.change, '+.3f')} from raw: {', '.join(words)}.")
    return Section("Where the change in exposure Gini comes from", lines, figure="decomposition")


def stress_section(results: Results) -> Section:
    """Whether each arm's headline verdict and the order of the arms hold."""
    verdicts: dict[str, dict[str, str]] = {}
    for line in headlines(results):
        verdicts.setdefault(line.arm, {})[line.case.cells[0].point[ASSUMPTION]] = line.verdict
    others = [assumption for assumption in verdicts.pop(CONTROL, {}) if assumption != AS_SET]
    lines = []
    for arm, found in verdicts.items():
        verdict = found.get(AS_SET, "no verdict")
        changed = [
            f"{other} with {assumption}" for assumption, other in found.items() if other != verdict
        ]
        lines.append(
            f"{arm}: {verdict}, but {'; '.join(changed)}."
            if changed
            else f"{arm}: {verdict} holds in all."
        )
    order, turned = reversals(results)
    if len(order) > 1:
        lines.append(
            f"From least to most biased: {', '.join(order)}."
            + ("" if turned else " No assumption turns a pair round.")
        )
    for assumption, pairs in turned.items():
        lines.append(
            f"With {assumption}, "
            + " and ".join(f"{low} is above {high}" for low, high in pairs)
            + "."
        )
    holds = flips(results)["holds"]
    lines.append(f"{holds.sum():,} of all {len(holds):,} verdicts hold in all.")
    return Section(f"Stress test, changing one assumption at a time: {', '.join(others)}", lines)


def group_rows(table: pd.DataFrame, key: str) -> pd.DataFrame:
    """The rows of one attribute's groups, with each group named by its value alone."""
    rows = table[table["group"].astype("str").str.startswith(f"{key}=")]
    return rows.assign(group=rows["group"].astype("str").str.removeprefix(f"{key}="))


def measures_of(results: Results, key: str) -> list[tuple[str, str, str]]:
    """The (level, basis, metric) to show: who pays among users, or else how biased a group is."""
    rows = group_rows(results.outcomes, key)
    known = list(dict.fromkeys(zip(rows["level"], rows["basis"], rows["metric"], strict=True)))
    if key.startswith("user."):
        level = results.experiment.level
        return [found for metric in _WHO_PAYS for found in known if found[::2] == (level, metric)]
    levels = dict.fromkeys(level for level, _, _ in known)
    bases = {
        level: "exposure" if (level, "exposure", "gini") in known else "engagement"
        for level in levels
    }
    return [(level, bases[level], metric) for metric in ("gini", "entropy") for level in levels]


def _group_section(results: Results, key: str, figure: str) -> Section:
    """A row for each group and measure, and a column for each arm."""
    rows, of_users = group_rows(results.summary, key), key.startswith("user.")
    values = rows.set_index(["level", "basis", "metric", "group", "arm"])[
        "value" if of_users else "vs_raw"
    ]
    shown = [found for found in measures_of(results, key) if of_users or found[2] == "gini"]
    lines = [
        [
            metric if of_users else f"{level} {basis}",
            group,
            *(
                number(
                    values.get((level, basis, metric, group, arm), np.nan),
                    ".3f" if of_users else "+.3f",
                )
                for arm in results.arms
            ),
        ]
        for level, basis, metric in shown
        for group in rows["group"].unique()[:MOST_GROUPS_SHOWN]
    ]
    heading = (
        f"Who pays, by {key}" if of_users else f"Change in Gini from each group's own raw, by {key}"
    )
    return Section(heading, [], ["", key.partition(".")[2], *results.arms], lines, figure=figure)


def _level_section(results: Results) -> Section:
    """How each arm moves Gini at the level that is not the one recommended."""
    level = "item" if results.experiment.level == "creator" else "creator"
    basis = "engagement" if level == "item" else "exposure"
    rows = select(results.summary, level=level, group="all", metric="gini", basis=basis)
    changes = [f"{row.arm} {number(row.vs_raw, '+.3f')}" for row in rows.itertuples()]
    heading = f"Change in {basis} Gini from raw at {level} level"
    return Section(heading, [", ".join(changes) + "."], figure="levels")
