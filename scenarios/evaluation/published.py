"""The MovieLens figures of the two papers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from recloop.scenarios.schema.scenario import Scenario


@dataclass(frozen=True)
class Published:
    source: str
    data: str
    sizes: tuple[int, int, int]
    """Users, items and events, by which the paper's data is recognised."""
    target: str
    metrics: tuple[str, ...]
    rows: dict[str, tuple[float, ...]]

    @property
    def cells(self) -> list[tuple[str, str, str, float]]:
        """The arm, target, metric and value of each figure."""
        return [
            (arm, self.target, metric, value)
            for arm, values in self.rows.items()
            for metric, value in zip(self.metrics, values, strict=True)
        ]


PUBLISHED = {
    "klimashevskaia-2022": Published(
        "Klimashevskaia et al. (2022), Table 1",
        "MovieLens 100K with ratings of 2 or more",
        (943, 1612, 93_890),
        "in-sample",
        ("precision", "upd_distance", "arp", "aplt", "aclt", "coverage", "gini"),
        {
            "popular": (0.381, 0.629, 0.381, 0.000, 0.000, 0.007, 0.993),
            "als": (0.738, 0.261, 0.243, 0.634, 0.391, 0.425, 0.851),
            "als+xq": (0.656, 0.378, 0.167, 0.989, 0.442, 0.412, 0.848),
            "als+fair": (0.697, 0.237, 0.202, 0.839, 0.397, 0.432, 0.835),
            "als+cp": (0.720, 0.101, 0.223, 0.676, 0.408, 0.477, 0.821),
        },
    ),
    "elahi-2021": Published(
        "Elahi et al. (2021), Table 1",
        "MovieLens 1M",
        (6040, 3706, 1_000_209),
        "engagement",
        ("pr_auc", "rce"),
        {"knn": (0.05, 7.01), "xgboost": (0.28, 1.37), "mlp": (0.25, 1.20), "svdpp": (0.25, 1.81)},
    ),
}


def beside_the_paper(
    scenario: Scenario, table: pd.DataFrame, data: Mapping[str, Any]
) -> tuple[pd.DataFrame, list[str]]:
    """The rows that have a published figure, with that figure, and what to say of them.

    There are none on other data than the paper's, where a match would mean nothing.
    """
    if scenario.evaluate.published is None:
        return pd.DataFrame(), []
    paper = PUBLISHED[scenario.evaluate.published]
    if (data["users"], data["items"], data["interactions"]) != paper.sizes:
        return pd.DataFrame(), [
            f"The figures of {paper.source} are not shown: they are for {paper.data}, "
            "and this is other data. Give its folder as --data."
        ]
    cells = pd.DataFrame(paper.cells, columns=["arm", "target", "metric", "published"])
    rows = table.query("level == 'item' and group == 'all'").drop(columns="raw").merge(cells)
    return rows, [f"Figures in brackets are from {paper.source}."] if len(rows) else []
