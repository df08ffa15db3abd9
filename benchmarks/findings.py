"""The tables in docs/people.md and docs/audience.md.

    python benchmarks/findings.py questions|validation|mansoury DATA_FOLDER
    python benchmarks/findings.py intervals

DATA_FOLDER is laid out as for the tests; see CONTRIBUTING.md.
"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

import recloop

ARMS = ["random", "popular", "als", "xgboost"]


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def questions(folder: Path) -> None:
    """Change in Gini from raw, by level, by what is recommended and by language."""
    films = {"source": folder / "ml-1m", "creators": folder / "directors/ml-1m.csv"}
    twitch = {"source": folder / "twitch/friends.csv.gz", "users": folder / "twitch/users.csv"}
    studies = [
        ("ML-1M", films, "item-to-user", []),
        ("ML-1M", films, "user-to-user", []),
        ("social", {"source": "social"}, "item-to-user", ["creator.language"]),
        ("social", {"source": "social"}, "user-to-user", ["creator.language"]),
        ("Twitch", twitch, "user-to-user", ["creator.language"]),
    ]
    for name, data, kind, groups in studies:
        arms = ["random", "popular", "als", "friends-of-friends"] if name == "Twitch" else ARMS
        results = recloop.run(
            {"data": data},
            kind=kind,
            arms=arms,
            groups=groups,
            dynamics="fixed",
            seeds=3,
            progress=False,
        )
        rows = results.summary.query("metric == 'gini' and basis != 'engagement'")
        table = rows.pivot_table("vs_raw", ["group", "basis", "level"], "arm", sort=False)
        table["raw"] = rows.query("arm == 'organic'").set_index(["group", "basis", "level"])["raw"]
        show(
            f"{name}, {kind}; widest interval {(rows['vs_raw_high'] - rows['vs_raw']).max():.3f}",
            table,
        )


def validation(folder: Path) -> None:
    logs = {
        "ml-100k": 1,
        "ml-latest-small": 1,
        "ml-1m-first-331-users": 1,
        "higgs-twitter/higgs-activity_time.txt.gz": 5,
        "collegemsg/CollegeMsg.txt": 5,
        "ml-1m": 1,
        "lastfm-2k/user_artists.dat": 1,
        "twitch/friends.csv.gz": 1,
    }
    for source, core in logs.items():
        data = recloop.load(folder / source, core=core)
        table = recloop.validate(data=data, set={"validation.split": "user-time"}).table
        shown = "level == 'item' and metric in ['gini', 'tail_share', 'log_likelihood']"
        show(source, table.query(shown))


def mansoury(folder: Path) -> None:
    for choice in ("rank", "clicks"):
        changes = {"audience.choice": choice, "groups": ["user.gender"]}
        metrics = recloop.run(
            "mansoury-2020", data=folder / "ml-1m", set=changes, seeds=3, progress=False
        ).metrics
        rows = metrics.query(
            "round in [1, 20] and (metric in ['taste_shift', 'taste_gap', 'homogenisation'] "
            "or group == 'all' and metric in ['arp', 'coverage', 'gini'] and basis != 'engagement')"
        )
        show(choice, rows.pivot_table("value", ["metric", "basis", "group"], ["arm", "round"]))


def intervals() -> None:
    """How often the 95% interval covers 0, for two arms that differ only in their random start."""
    models = {"other": {"type": "als", "start": 1}}
    world = {"users": 150, "items": 300, "events": 5000}
    results = recloop.run(
        arms=["als", "other"],
        models=models,
        world=world,
        rounds=5,
        seeds=1000,
        dynamics="fixed",
        progress=False,
    )
    covered = []
    for first in range(0, 1000, 5):
        cells = [cell for cell in results.experiment.cells if first <= cell.seed < first + 5]
        experiment = recloop.Results(replace(results.experiment, cells=cells), results.open_run)
        rows = experiment.compare("als", "other").query(
            "level == 'item' and metric in ['gini', 'utility']"
        )
        covered.append(rows.assign(covered=(rows["low"] <= 0) & (rows["high"] >= 0)))
    show(
        "200 experiments of 5 seeds",
        pd.concat(covered).groupby(["metric", "basis"])[["covered"]].mean(),
    )


if __name__ == "__main__":
    study, *folders = sys.argv[1:]
    {
        "questions": questions,
        "validation": validation,
        "mansoury": mansoury,
        "intervals": intervals,
    }[study](*map(Path, folders))
