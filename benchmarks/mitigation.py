"""How far each way of mitigating lowers Gini, at an equal cost in held-out precision.

python benchmarks/mitigation.py SOURCE           offline, on five random 80/20 splits
python benchmarks/mitigation.py SOURCE --loop    the trade-off after 50 rounds of the loop
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import recloop
from recloop.agents.registry import find
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.metrics import gini
from recloop.metrics.exposure import per_list_metrics
from recloop.metrics.segments import make_segments
from recloop.popularity import PopularityOptions
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Candidates, Lists
from recloop.ranking.top_k import top_candidates

K, SPLITS, LOSSES = 10, 5, (0.05, 0.10)
WEIGHTS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.96, 0.98, 0.99, 1]
SHARES = [0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99, 1]
PRICES = [0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.4, 0.5]
# Each family is a re-ranker, the option that sets its strength with its values, and other options.
FAMILIES: dict[str, tuple[str, str, list[float], dict[str, Any]]] = {
    "cp": ("cp", "weight", WEIGHTS, {}),
    "xq": ("xq", "weight", WEIGHTS, {}),
    "xquad": ("xquad", "weight", WEIGHTS, {}),
    "xquad, binary": ("xquad", "weight", WEIGHTS, {"variant": "binary"}),
    "fair": ("fair", "p", SHARES, {}),
    "fair, tail": ("fair", "p", SHARES, {"protected": "tail"}),
    "discount": ("discount", "exponent", [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8], {}),
    "hybrid": ("hybrid", "price", PRICES, {}),
    "hybrid, no stakes": ("hybrid", "price", PRICES, {"stakes": False, "weight": 0.8}),
}
PUBLISHED = [family for family in FAMILIES if not family.startswith(("discount", "hybrid"))]
DEBIAS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]


def one_split(data: Dataset, seed: int) -> list[dict[str, Any]]:
    luck = RandomStream.of_seed(seed)
    held = luck.of("split").uniform(data.events.users, data.events.items) < 0.2
    train, test = replace(data, events=data.events[~held]), data.events[held]
    log, segment = Log(train), make_segments(train, PopularityOptions())[0]
    unseen, wrong = (Eligibility.apart_from(part.matrix(data.shape)) for part in (log.events, test))

    def fitted(section: str, name: str, **options: Any) -> Any:
        builder = find(section, name)
        component = builder(builder.Options(**options), luck)
        component.fit(log)
        return component

    def candidates(debias: float) -> Candidates:
        model = fitted("models", "als", debias=debias)
        return top_candidates(model.score, np.unique(test.users), unseen, 100, luck)

    def measured(family: str, setting: float, lists: Lists) -> dict[str, Any]:
        slots = lists.slots()
        return {
            "family": family,
            "setting": setting,
            "precision": (~wrong.allows(slots.users, slots.items)).sum() / lists.items.size,
            "gini": gini(np.bincount(slots.items, minlength=len(data.items))),
            "arp": segment.at_start.reach[slots.items].mean(),
        } | {name: per_list_metrics(slots, segment)[name] for name in ("aplt", "upd")}

    rows = []
    for debias in DEBIAS[::-1]:
        best = candidates(debias)
        rows.append(measured("als.debias", debias, Lists(best.users, best.items[:, :K])))
    for family, (name, option, values, others) in FAMILIES.items():
        for value in values:
            reranker = fitted("rerankers", name, **{option: value}, **others)
            rows.append(measured(family, value, reranker.rerank(best, K)))
    return rows


def at_cost(curve: pd.DataFrame, most: float) -> pd.Series | None:
    """The lowest Gini for at most that cost, at any setting or between two that are adjacent."""
    reached = [row for _, row in curve.iterrows() if row["cost"] <= most]
    for place in range(len(curve) - 1):
        weaker, stronger = curve.iloc[place], curve.iloc[place + 1]
        if weaker["cost"] <= most < stronger["cost"]:
            share = (most - weaker["cost"]) / (stronger["cost"] - weaker["cost"])
            reached.append(weaker + share * (stronger - weaker))
    return min(reached, key=lambda row: row["gini"], default=None)


def report(means: pd.DataFrame, plain: pd.Series, costs: tuple[float, ...]) -> None:
    """`means` has a row for each family and setting, with its `cost`."""
    means = means.assign(drop=plain["gini"] - means["gini"]).sort_index()
    print(f"als: {plain.round(3).to_dict()}\ncp at 0.9: {means.loc['cp', 0.9].round(3).to_dict()}")
    for cost in costs:
        found = {
            family: at_cost(curve.droplevel(0).reset_index(), cost)
            for family, curve in means.groupby("family")
        }
        table = pd.DataFrame({name: row for name, row in found.items() if row is not None}).T
        table["lead"] = table["drop"] / table["drop"].reindex(PUBLISHED).max()
        print(f"\nat a cost of at most {cost:.0%}:\n{table.round(3).to_string()}")


def offline(data: Dataset) -> None:
    with threadpool_limits(1):
        rows = pd.DataFrame(row for seed in range(SPLITS) for row in one_split(data, seed))
    means = rows.groupby(["family", "setting"]).mean()
    plain = means.loc["als.debias", 0]
    report(means.assign(cost=1 - means["precision"] / plain["precision"]), plain, LOSSES)


def loop(data: Dataset) -> None:
    """The cost is in engagement. The settings are those that matter offline."""
    settings = {
        "cp": [0.9, 0.96, 0.99, 1],
        "xq": [0.3, 0.6, 1],
        "xquad": [0.5, 1],
        "fair": [0.9, 1],
        "fair, tail": [0.3, 0.5, 0.7, 0.9],
        "discount": [0.25, 0.5, 0.8],
        "hybrid": [0.06, 0.13, 0.25],
    }
    variants = [(family, value) for family in settings for value in settings[family]]
    tables = {}
    for number, (family, value) in enumerate(variants):
        name, option, _, others = FAMILIES[family]
        tables[f"variant{number}"] = {"type": name, option: value, **others}
    arms = [f"als+{name}" for name in tables]
    results = recloop.run(
        {"rerankers": tables, "dynamics": "fixed"},
        data=data,
        arms=["als", *arms],
        baseline="als",
        rounds=50,
        seeds=3,
    )
    rows = results.summary.query("level == 'item' and group == 'all'")
    values = rows.pivot_table("value", "arm", ["basis", "metric"])
    means = values["exposure"][["gini", "arp", "aplt", "upd"]].assign(
        total_gini=values["total", "gini"],
        cost=-results.trade_off().set_index("arm")["engagement"],
    )
    plain, means = means.loc["als"], means.loc[arms]
    means.index = pd.MultiIndex.from_tuples(variants, names=["family", "setting"])
    print(means.round(3).to_string())
    report(means, plain, (0.02,))


if __name__ == "__main__":
    log = recloop.load(sys.argv[1])
    print(log)
    (loop if "--loop" in sys.argv else offline)(log)
