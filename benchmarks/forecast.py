"""The forecast tables in docs/dynamics.md: `recloop validate` on each log, cut at three points.

    python benchmarks/forecast.py DATA_FOLDER [development|held-out]

DATA_FOLDER is laid out as for the tests; see CONTRIBUTING.md.
"""

import sys
from pathlib import Path

import pandas as pd

import recloop
from recloop.data.dataset import Dataset

PEOPLE = "user-to-user"
LOGS = {
    "development": [
        ("ML-100K", "ml-100k", None),
        ("online-retail", "online-retail/sales.csv.gz", None),
        ("CollegeMsg, messages", "collegemsg/CollegeMsg.txt", None),
        ("CollegeMsg, ties", "collegemsg/CollegeMsg.txt", PEOPLE),
    ],
    "held-out": [
        ("ml-latest-small", "ml-latest-small", None),
        ("Higgs, events", "higgs-twitter", None),
        ("Higgs, ties", "higgs-twitter", PEOPLE),
    ],
}
SHARES = ("new_user_share", "new_item_share", "repeat_share", "follow_back_share")


def errors(data: Dataset, kind: str | None, cut: float) -> dict[str, float]:
    table = recloop.validate(data=data, kind=kind, set={"validation.test_share": 1 - cut}).table
    rows = table[table["level"] == table["level"][0]].set_index("metric").drop(columns="level")
    misses, likelihood = rows.sub(rows["real"], axis=0), rows.loc["log_likelihood"]
    return {
        "real gini": rows["real"]["gini"],
        **misses.loc["gini"].drop("real"),
        **{name: misses["simulated"].get(name) for name in SHARES},
        "volume": rows["simulated"]["events"] / rows["real"]["events"],
        "nats over previous": likelihood["simulated"] - likelihood["previous"],
        "nats over raw": likelihood["simulated"] - likelihood["raw"],
    }


def main(folder: Path, parts: list[str]) -> None:
    for part in parts or LOGS:
        found = {}
        for name, source, kind in LOGS[part]:
            data = recloop.load(folder / source, kind=kind)
            found |= {(name, cut): errors(data, kind, cut) for cut in (0.6, 0.7, 0.8)}
        table = pd.DataFrame(found).T.astype(float)
        sizes = table.drop(columns=["real gini", "volume"]).abs()
        print(f"\n{part}: forecast less real\n{table.round(3).to_string()}")
        print(f"\nMean absolute\n{sizes.groupby(level=0, sort=False).mean().round(3).to_string()}")
        print(sizes.mean().round(3).to_frame("all").T.to_string(), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
