"""The audience against what real people did with items that they did not choose.

python benchmarks/real_answers.py DATA [slopes] [yahoo] [kuairec] [renaming] [mind]
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import kendalltau

import recloop
from recloop.agents.audience import answers, constants
from recloop.agents.audience.answers import Answers
from recloop.agents.registry import find
from recloop.core.log import Log

FIXES = [f"als+{name}" for name in ("cp", "discount", "xq", "xquad", "fair", "hybrid")]
STARTS = ("skewed", "even")
WORLDS = {"fixed": {"dynamics": "fixed", "rounds": 10}, "fitted": {"rounds": 20}}
TRIAL_PAIRS = 20_000
SEEDS = 5
DEFAULTS = {
    "appeal": (constants, "APPEAL"),
    "breadth": (constants, "BREADTH"),
    "activity": (constants, "LENIENCY"),
    "like_rate": (answers, "LIKE_RATE"),
}


def with_trials(folder: Path) -> dict[str, dict[str, Any]]:
    """For each log, the `[data]` that gives it all of its real answers."""
    yahoo = {
        "source": folder / "yahoo-r3/chosen.csv.gz",
        "trial": folder / "yahoo-r3/random.csv.gz",
    }
    likes = folder / "kuairec/likes.csv.gz"
    return {
        "Yahoo, 4 or 5 stars": yahoo | {"min_rating": 4},
        "Yahoo, all ratings": yahoo,
        **{
            f"KuaiRec, {start}": {
                "source": folder / f"kuairec/start-{start}.csv.gz",
                "likes": likes,
            }
            for start in STARTS
        },
    }


def slopes(folder: Path) -> pd.DataFrame:
    """What each log's real answers say of the audience's defaults."""
    rows = {}
    for name, data in with_trials(folder).items():
        audience = environment(data).state.listed.audience
        real, assumed = audience.parameters.calibrated, audience.parameters.preferences
        log = audience.parameters.catalogue.data
        found, had = real.belief.slopes, Answers.of(log, log).had
        effects = (
            real.own_appeal - found.breadth * real.belief.breadth - found.head * real.belief.head
        )
        rows[name] = {
            "appeal": 2 * found.popularity,
            "head": found.head,
            "breadth": found.breadth,
            "activity": found.activity,
            "taste / the log's": found.taste / assumed.strength,
            "like_rate": (audience.options.like_rate - had) / (1 - had),
            "item spread": np.mean(effects**2 + real.belief.doubts**2) ** 0.5,
        }
    return pd.DataFrame(rows).T


@contextmanager
def defaults_from(fitted: pd.DataFrame | None, source: str) -> Iterator[None]:
    """The defaults as one data set alone would set them, or with no `fitted`, as they are."""
    with ExitStack() as stack:
        for column, name in DEFAULTS.items() if fitted is not None else ():
            value = fitted[column].filter(like=source).mean()
            stack.enter_context(patch.object(*name, float(value)))
        yield


def environment(data: dict[str, Any]) -> recloop.Environment:
    return recloop.Environment(set={"data": data, "rounds": 1})


def policies(data: Any) -> dict[str, np.ndarray]:
    """Users x items scores, by several models and by mild and strong fixes."""
    everyone = [np.arange(size, dtype=np.int32) for size in data.shape]

    def scores(name: str, **options: Any) -> np.ndarray:
        builder = find("models", name)
        model = builder(builder.Options(**options))
        model.fit(Log(data))
        return model.score(*everyone)

    log, counts, als = data.matrix(), data.item_counts, scores("als")
    gram = (log.T @ log).toarray()
    cosines = (gram - np.diag(counts)) / np.sqrt(np.outer(counts, counts))
    cosines[cosines < np.sort(cosines)[:, [-100]]] = 0
    inverse = np.linalg.inv(gram + 500 * np.eye(len(gram)))
    return {
        "als": als,
        "bpr": scores("bpr"),
        "bpr, popular negatives": scores("bpr", negatives="popularity"),
        "item kNN": (log @ sparse.csr_matrix(cosines)).toarray(),
        "EASE": log @ (np.eye(len(gram)) - inverse / np.diag(inverse)),
        "popular": np.broadcast_to(counts, als.shape),
        **{f"als / popularity^{power}": als / counts**power for power in (0.25, 0.5, 0.75, 1)},
        "random": np.random.default_rng(0).random(als.shape),
    }


def yahoo(folder: Path, fitted: pd.DataFrame) -> None:
    """Each policy takes the best 2 of a user's 10 random songs."""
    ratings = pd.read_csv(folder / "yahoo-r3/random.csv.gz")
    in_trial = ratings["user_id"].map(dict(enumerate(np.random.default_rng(0).random(5400) < 0.2)))
    for name, options in list(with_trials(folder).items())[:2]:
        plain = {key: value for key, value in options.items() if key != "trial"}
        data = recloop.load(**plain)
        rows = ratings.assign(
            user=data.users.index.get_indexer(ratings["user_id"].astype(str)),
            item=data.items.index.get_indexer(ratings["item_id"].astype(str)),
            liked=ratings["rating"] >= 4,
        ).query("user >= 0 and item >= 0")
        ties = 1e-9 * np.random.default_rng(1).random(len(rows))
        picks = {
            policy: rows.assign(score=scores[rows["user"], rows["item"]] + ties)
            .groupby("user")["score"]
            .rank(ascending=False, method="first")
            .le(2)
            for policy, scores in policies(data).items()
        }

        def values(likes: pd.Series, tested: pd.Series, picks: Any = picks) -> pd.Series:
            means = pd.Series({own: likes[picks[own] & tested].mean() for own in picks})
            return 100 * (means / means["als"] - 1)

        everyone, table, lines = rows["user"] >= 0, {}, {}
        for label, settings, defaults, tested in (
            ("no trial", plain, None, everyone),
            ("KuaiRec's defaults", plain, fitted, everyone),
            ("trial", plain | {"trial": ratings[in_trial]}, None, ~in_trial[rows.index]),
            (
                "trial, KuaiRec's",
                plain | {"trial": ratings[in_trial]},
                fitted,
                ~in_trial[rows.index],
            ),
        ):
            with defaults_from(defaults, "KuaiRec"):
                env = environment(settings)
            by_seed, real = [], values(rows["liked"], tested)
            for seed in range(SEEDS):
                env.reset(seed)
                liking = env.liking(rows["user"].to_numpy(), rows["item"].to_numpy())
                by_seed.append(values(pd.Series(liking, rows.index), tested))
            table |= {"real": table.get("real", real), label: (mean := sum(by_seed) / SEEDS)}
            errors = [(own - real).drop("als").abs().mean() for own in (mean, *by_seed)]
            taus = [kendalltau(own, real).statistic for own in (mean, *by_seed)]
            lines[label] = {"error": errors[0], "Kendall": taus[0]}
            lines[label] |= {"worst seed's error": max(errors[1:]), "and Kendall": min(taus[1:])}
        show(name, pd.DataFrame(table).round(1), pd.DataFrame(lines).T)


def loops(data: dict[str, Any], world: str) -> tuple[pd.DataFrame, float]:
    """Each fix's cost in points, and what ALS gains by retraining."""
    frozen = {"models.frozen": {"type": "als", "retrain_every": 0}, "baseline": "als"}
    settings = {"data": data, "audience.adoption": 1.0, **frozen, **WORLDS[world]}
    results = recloop.run(arms=["als", *FIXES, "frozen"], set=settings, seeds=SEEDS, progress=False)
    table = results.trade_off().set_index("arm")
    table[table.filter(regex="^cost(?!_front)|^offline").columns] *= 100
    return table.loc[FIXES], 100 / (1 - table.loc["frozen", "cost"] / 100) - 100


def random_trial(likes: pd.DataFrame) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    trial = pd.DataFrame({own: generator.choice(likes[own].unique(), TRIAL_PAIRS) for own in likes})
    liked = pd.MultiIndex.from_frame(trial).isin(pd.MultiIndex.from_frame(likes))
    return trial.assign(engaged=liked)


def kuairec(folder: Path, fitted: pd.DataFrame, worlds: list[str]) -> None:
    """Whole loops, under the fitted audience and under the real one."""
    likes = folder / "kuairec/likes.csv.gz"
    trial = {"trial": random_trial(pd.read_csv(likes))}
    for world in worlds:
        for start in STARTS:
            data = {"source": folder / f"kuairec/start-{start}.csv.gz"}
            real, real_gain = loops(data | {"likes": likes}, world)
            true, lines = real["cost"], {"real": {"retraining": real_gain}}
            table = {"real": true.round(1), "offline": real["offline_loss"].round(1)}
            for label, more, defaults in (
                ("no trial", {}, None),
                ("Yahoo's defaults", {}, fitted),
                ("trial", trial, None),
            ):
                with defaults_from(defaults, "Yahoo"):
                    own, gain = loops(data | more, world)
                cost, best, worst = own["cost"], own["cost_best"], own["cost_worst"]
                table[label] = [
                    f"{row.cost:.1f} ({row.cost_best:.1f} to {row.cost_worst:.1f})"
                    for row in own.itertuples()
                ]
                lines[label] = {
                    "retraining": gain,
                    "stated / true": cost.sum() / true.sum(),
                    "in range": true.between(best, worst).sum(),
                    "useful": (worst - best <= np.maximum(4, 2 * cost)).sum(),
                    "mean width": (worst - best).mean(),
                    "interval": (own["cost_high"] - own["cost_low"]).mean(),
                    "wrongly within": ((own["budget"] == "within") & (true > 4)).sum(),
                }
            show(f"KuaiRec, {start}, {world}", pd.DataFrame(table), pd.DataFrame(lines).T)


def renaming(folder: Path, studies: int = 16) -> None:
    """How often one study's interval holds the result of the same study with other ids."""
    log = recloop.load(folder / "ml-100k").to_frame()[["user", "item", "time"]]
    for world, settings in WORLDS.items():
        rows = []
        for number in range(studies):
            generator = np.random.default_rng(number)
            renamed = {
                role: generator.permutation(log[role].nunique())[pd.factorize(log[role])[0]]
                for role in ("user", "item")
            }
            arms = ["als", "als+cp", "als+xq"]
            results = recloop.run(data=log.assign(**renamed), arms=arms, progress=False, **settings)
            rows.append(results.trade_off().set_index("arm").loc[arms[1:]])
        found = {}
        for name in ("cost", "change", "value", "utility"):
            value, low, high = (
                np.array([own[name + end] for own in rows]) for end in ("", "_low", "_high")
            )
            inside = (low[:, None] <= value) & (value <= high[:, None])
            middle = value.mean(axis=0)
            found[name] = {
                "holds another's result": inside[~np.eye(studies, dtype=bool)].mean(),
                "holds the mean of all": ((low <= middle) & (middle <= high)).mean(),
            }
        show(f"ML-100K renamed {studies} times, {world}", pd.DataFrame(found).T)


def mind(folder: Path) -> None:
    data = recloop.load(folder / "mind/impressions.csv.gz")
    rates = {"logged": len(data.events) / (len(data.events) + len(data.ignored))}
    for world, settings in WORLDS.items():
        summary = recloop.run(data=data, arms=["organic"], progress=False, **settings).summary
        rates[world] = summary.query("metric == 'engagement_rate'")["value"].iloc[0]
    show("mind: the control's engagement for each slot, in %", 100 * pd.Series(rates))


def show(title: str, *tables: pd.DataFrame | pd.Series) -> None:
    print(title, *(table.round(2).to_string() for table in tables), "", sep="\n\n", flush=True)


def main() -> None:
    parts = ["slopes", "yahoo", "kuairec", "renaming", "mind"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--world", action="append", choices=WORLDS)
    arguments = parser.parse_args()
    folder, asked = arguments.data.resolve(), set(arguments.parts)
    if asked & set(parts[:3]):
        show("What real answers say", fitted := slopes(folder))
    if "yahoo" in asked:
        yahoo(folder, fitted)
    if "kuairec" in asked:
        kuairec(folder, fitted, arguments.world or list(WORLDS))
    if "renaming" in asked:
        renaming(folder)
    if "mind" in asked:
        mind(folder)


if __name__ == "__main__":
    main()
