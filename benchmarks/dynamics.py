"""What docs/dynamics.md says of steadiness, trends and speed.

    python benchmarks/dynamics.py steady|verdicts|trend|speed DATA_FOLDER

DATA_FOLDER is laid out as for the tests; see CONTRIBUTING.md.
"""

import sys
import time
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import recloop
from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import SharedFit, make_platform, replicate, start
from recloop.scenarios.runner.prepare import prepare

PEOPLE = "user-to-user"
LOGS = [
    ("ml-100k", None),
    ("ml-latest-small", None),
    ("ml-1m-first-331-users", None),
    ("online-retail/sales.csv.gz", None),
    ("mind/impressions.csv.gz", None),
    ("collegemsg/CollegeMsg.txt", None),
    ("collegemsg/CollegeMsg.txt", PEOPLE),
    ("higgs-twitter", PEOPLE),
    ("ml-1m", None),
    ("lastfm-2k/user_artists.dat", None),
    ("yahoo-r3/chosen.csv.gz", None),
    ("kuairec/start-skewed.csv.gz", None),
    ("twitch/friends.csv.gz", PEOPLE),
    ("political-retweet/retweets.csv.gz", PEOPLE),
]


class ByRaw(recloop.Model):
    """Samples in proportion to the starting counts, and so never lists a new item."""

    def fit(self, log: Any) -> None:
        start = log.follows[0] if log.data.bare else log.data.events  # a tie counts once
        self.counts = np.bincount(start.items, minlength=len(log.data.items))
        self.draws = self.luck.at(log.round)

    def score(self, users: Any, items: Any) -> Any:
        return self.counts[items] / -np.log(self.draws.table(users, items).clip(1e-9))


class ByRawWithNewItems(ByRaw):
    """As raw itself, in which a new item has the count of the one that it takes after."""

    templates: ClassVar[Any] = None

    def fit(self, log: Any) -> None:
        super().fit(log)
        self.counts = self.counts[self.templates]


def overall(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    wanted = {"level": table["level"].iloc[0], "group": "all", **wanted}
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def quarters(results: Any, metric: str, basis: str) -> pd.DataFrame:
    """Each arm's mean in each quarter of the rounds."""
    rows = overall(results.metrics, metric=metric, basis=basis).query("round > 0")
    rows = rows.assign(quarter=1 + (rows["round"] - 1) * 4 // rows["round"].max())
    return rows.pivot_table(["value", "raw"], "arm", "quarter", sort=False)


def steady(folder: Path) -> None:
    """60 rounds of the control."""
    for source, kind in LOGS:
        results = recloop.run(
            data=folder / source, kind=kind, arms=["organic"], rounds=60, progress=False
        )
        curve = overall(results.metrics, metric="used_up").groupby("round")["value"].mean()
        events = quarters(results, "events", "engagement")["value"].iloc[0]
        biased = results.summary["verdict"].isin(["amplified", "reduced"]).sum()
        print(
            f"{source}, {kind or 'items'}: used_up {curve[1]:.3f} to {curve[60]:.3f}, furthest "
            f"{(curve - curve[1]).abs().max():.3f}; events in the last quarter "
            f"{events[4] / events[1]:.2f} of the first; {biased} verdicts of bias",
            flush=True,
        )


def verdicts(folder: Path) -> None:
    """Of the two arms whose answers are known."""
    for source, kind in (log for log in LOGS if log[0] != "higgs-twitter"):
        study = {"data": recloop.load(folder / source, kind=kind), "kind": kind}
        catalogue = recloop.Environment(**study).state.listed.catalogue
        ByRawWithNewItems.templates = catalogue.template_item
        results = recloop.run(
            arms=[ByRaw, ByRawWithNewItems, "random"], jobs=1, progress=False, **study
        )
        rows = overall(results.summary, metric="gini", basis="exposure")
        found = [f"{row.arm} {row.vs_raw:+.3f} {row.verdict}" for row in rows.itertuples()]
        print(f"{source}, {kind or 'items'}: {'; '.join(found)}", flush=True)


def trend(folder: Path) -> None:
    """Exposure Gini less raw, and the whole log's Gini, by quarter of a long run."""
    for source, length in (
        ("ml-100k", {"horizon": "26w"}),
        ("online-retail/sales.csv.gz", {"horizon": "26w"}),
        ("ml-1m", {"rounds": 60}),
    ):
        arms = ["popular", "als"]
        results = recloop.run(data=folder / source, arms=arms, progress=False, **length)
        lists, total = (
            quarters(results, "gini", "exposure"),
            overall(results.summary, basis="total"),
        )
        print(f"\n{source}, {length}\n{(lists['value'] - lists['raw']).round(3)}")
        print(total.query("metric == 'gini'")[["arm", "value", "vs_organic", "verdict"]].round(3))


def speed(folder: Path) -> None:
    """The time for each engagement of 20 rounds, after the first fit, on one thread."""
    for source in ("ml-100k", "online-retail/sales.csv.gz", "lastfm-2k/user_artists.dat", "ml-1m"):
        data, costs = recloop.load(folder / source), {}
        for dynamics in ("fixed", "fitted"):
            scenario = build_scenario({"arms": ["als", "als+cp"], "dynamics": dynamics})
            with threadpool_limits(1):
                fit = SharedFit.of(scenario, prepare(scenario, data, "run"))
                for arm in resolve_arms(scenario):
                    costs[arm.name, dynamics] = min(_cost(fit, scenario, arm) for _ in range(3))
        table = pd.Series(costs).unstack()
        table["ratio"] = table["fitted"] / table["fixed"]
        print(f"\n{source}, microseconds\n{table.round(2)}", flush=True)


def _cost(fit: SharedFit, scenario: Any, arm: Any) -> float:
    make_platform(arm, scenario.k, start(fit, scenario, 0)[0])  # the run reuses this first fit
    counts, started = list[int](), time.perf_counter()
    replicate(fit, scenario, arm, 0, lambda done: counts.append(len(done.feedback.engaged)))
    return 1e6 * (time.perf_counter() - started) / sum(counts)


if __name__ == "__main__":
    studies = {"steady": steady, "verdicts": verdicts, "trend": trend, "speed": speed}
    studies[sys.argv[1]](Path(sys.argv[2]))
