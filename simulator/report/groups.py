"""Results by group and by level, in words."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recloop.report.sentences import number
from recloop.results.readings import select

if TYPE_CHECKING:
    from recloop.results.results import Results

_WHO_PAYS = ("utility", "upd", "taste_shift", "homogenisation")
MOST_GROUPS_SHOWN = 24


def group_rows(table: pd.DataFrame, key: str) -> pd.DataFrame:
    """The rows of one attribute's groups, with each group named by its value alone."""
    rows = table[table["group"].astype("str").str.startswith(f"{key}=")]
    return rows.assign(group=rows["group"].astype("str").str.removeprefix(f"{key}="))


def measures_of(results: "Results", key: str) -> list[tuple[str, str, str]]:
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


def group_table(results: "Results", key: str) -> tuple[str, list[str], list[list[str]]]:
    """A heading, headers and rows: a row for each group and measure, and a column for each arm."""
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
    return heading, ["", key.partition(".")[2], *results.arms], lines


def level_sentences(results: "Results") -> list[str]:
    """A heading, and how each arm moves Gini at the level that is not the one recommended."""
    level = "item" if results.experiment.level == "creator" else "creator"
    basis = "engagement" if level == "item" else "exposure"
    rows = select(results.summary, level=level, group="all", metric="gini", basis=basis)
    changes = [f"{row.arm} {number(row.vs_raw, '+.3f')}" for row in rows.itertuples()]
    return [f"Change in {basis} Gini from raw at {level} level", ", ".join(changes) + "."]
