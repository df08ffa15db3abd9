"""Pins every number of a spread of studies, to show that a change to the code moves none.

    python benchmarks/pins.py write FOLDER [DATA]     before the change
    python benchmarks/pins.py check FOLDER [DATA]     after it; exits 1 if a number differs

DATA is the folder of real data that CONTRIBUTING.md describes. The last digits depend on the
machine and its libraries, so pins are compared only where they were made.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import recloop

MOVIES = {"world.users": 200, "world.items": 300, "world.events": 7000}
SOCIAL = {"world.users": 300}
MODELS = ["random", "popular", "als", "bpr", "friends-of-friends", "personal-average", "knn"]
MODELS += ["xgboost", "mlp", "svdpp", "deepfm", "sklearn"]
FIXES = [f"als+{name}" for name in ("cp", "xq", "xquad", "fair", "discount", "hybrid")]
FEW = ["popular", "als+cp"]
TRACKED = ["homogenisation", "taste_shift", "taste_gap"]


class Noisy(recloop.Model):
    def fit(self, log: Any) -> None:
        self.counts = log.item_counts + sum(map(len, log.ignored)) % 7

    def score(self, users: Any, items: Any) -> Any:
        return self.counts[items] * self.rng.random((len(users), len(items)))


class Shuffled(recloop.Reranker):
    def rerank(self, candidates: Any, k: int) -> Any:
        return self.rng.permuted(candidates.items[:, : 2 * k], axis=1)[:, :k]


class TopShare(recloop.Metric):
    def of_counts(self, counts: Any) -> float:
        return float(np.sort(counts)[-10:].sum() / counts.sum())


class Picky(recloop.Audience):
    def liking(self, users: Any, items: Any) -> Any:
        return super().liking(users, items) ** 2


def loop(data: Any, arms: list[Any], changes: dict[str, Any], **more: Any) -> pd.DataFrame:
    settings = {"rounds": 4, "seeds": 2, "jobs": 1, "progress": False} | more
    results = recloop.run(data=data, arms=arms, set=changes, **settings)
    return pd.concat([results.metrics, results.summary], ignore_index=True)


def offline(data: Any, arms: list[Any], changes: dict[str, Any], **more: Any) -> pd.DataFrame:
    return recloop.evaluate(data=data, arms=arms, set=changes, progress=False, **more).table


def validation(data: Any, changes: dict[str, Any]) -> pd.DataFrame:
    return recloop.validate(data=data, set=changes).table


def audit(source: str, changes: dict[str, Any], **more: Any) -> pd.DataFrame:
    data = recloop.load(source, set=changes)
    offered = data.creators if "kind" in more else data.items
    rng = np.random.default_rng(0)
    lists = pd.DataFrame({"user": data.users.index.repeat(40)})
    lists = lists.assign(item=rng.choice(offered.index, len(lists)), score=rng.random(len(lists)))
    chosen = recloop.rerank(data, lists.drop_duplicates(["user", "item"]), "hybrid", **more)
    return recloop.audit(data, chosen, groups=["user.taste"], track=[TopShare], **more)


def studies(real: Path | None) -> Iterator[tuple[str, Callable[[], pd.DataFrame]]]:
    movies, social, people = partial(loop, "movies"), partial(loop, "social"), "user-to-user"
    yield "models", partial(movies, [*MODELS, "oracle"], MOVIES)
    yield "re-rankers", partial(movies, FIXES, MOVIES, groups=["user.taste", "item.genres"])
    yield "tracked", partial(movies, FEW, MOVIES, track=TRACKED, groups=["user.gender"])
    plugins = {"track": [TopShare], "audience": {"type": Picky}}
    yield "plug-ins", partial(movies, [Noisy, (Noisy, Shuffled), "oracle"], MOVIES, **plugins)
    yield "frozen", partial(movies, ["als"], MOVIES, decompose=True)
    yield "frozen re-ranked", partial(movies, ["als+cp"], MOVIES | {"models.als.retrain_every": 0})
    yield "stress", partial(movies, ["als"], MOVIES, stress=True, rounds=2)
    rising = {"rerankers.discount": {"from_round": 2, "rise_over": 3}, "models.als.explore": 2}
    yield "rising", partial(movies, ["als+discount"], MOVIES | rising)
    for name, change in {
        "drift": {"audience.drift": 0.1},
        "neighbours": {"audience.drift": 0.1, "audience.truth": "neighbours"},
        "repeats": {"audience.repeats": True, "audience.visiting": 0.5},
        "real time": {"round": "30d", "audience.choice": "logit"},
        "lifetime": {"catalogue.lifetime": 2},
    }.items():
        yield name, partial(movies, FEW, MOVIES | change)
        yield f"{name}, directors", partial(movies, FEW, MOVIES | change, kind=people)
    graph = ["friends-of-friends", "als+cp", "xgboost"]
    twitter = SOCIAL | {"models.xgboost.features": ["twitter"]}
    yield "fixed", partial(loop, "movies", FEW, MOVIES, dynamics="fixed")
    yield "timeline", partial(social, graph, twitter, groups=["creator.language"])
    yield "people", partial(social, graph, twitter, kind=people, track=[TopShare])
    again = SOCIAL | {"audience": {"repeats": True, "drift": 0.05}}
    yield "timeline, repeats", partial(social, FEW, again)
    yield "people, repeats", partial(social, FEW, again, kind=people)
    yield "lists", partial(offline, "movies", MODELS + FIXES, MOVIES, groups=["user.gender"])
    tuned = {"tune": {"models.als.factors": [2, 16]}, "grid": {"k": [5, 10]}, "track": [TopShare]}
    in_time = {"evaluate": {"split": "time", "in_sample": True}}
    yield "tuned", partial(offline, "movies", ["als", "als+cp"], MOVIES | in_time, **tuned)
    predicted = {"evaluate.form": "engagement"}
    yield "engagement", partial(offline, "movies", ["als", "knn", "xgboost"], MOVIES | predicted)
    yield "types", partial(offline, "social", ["popular", "xgboost"], SOCIAL | predicted)
    yield "follows", partial(offline, "social", graph, SOCIAL, kind=people)
    yield "rated follows", partial(offline, "movies", ["svdpp", "als+cp"], MOVIES, kind=people)
    yield "validate", partial(validation, "movies", MOVIES)
    yield "validate people", partial(validation, "social", SOCIAL | {"kind": people})
    yield (
        "validate by history",
        partial(validation, "social", SOCIAL | {"validation.split": "user-time"}),
    )
    yield "audit", partial(audit, "movies", MOVIES)
    yield "audit people", partial(audit, "movies", MOVIES, kind=people)
    if real:
        yield "ml-100k", partial(loop, real / "ml-100k", ["popular", *FIXES], {})
        replay = {"round": "7d", "catalogue.replay_from": "1998-02-01"}
        yield "ml-100k replayed", partial(loop, real / "ml-100k", FEW, replay)
        yield "last.fm", partial(loop, real / "lastfm-2k", FEW, {}, seeds=1)
        messages = real / "collegemsg/CollegeMsg.txt"
        yield "collegemsg", partial(loop, messages, graph, {}, kind=people, seeds=1, rounds=2)
        paper = {"scenario": "klimashevskaia-2022"}
        yield "klimashevskaia", partial(offline, real / "ml-100k", None, {}, **paper)


def main(action: str, folder: str, real: str | None = None) -> int:
    Path(folder).mkdir(exist_ok=True)
    moved = 0
    for name, study in studies(Path(real) if real else None):
        table, path = study(), Path(folder, f"{name}.parquet")
        if action == "write":
            table.to_parquet(path)
            continue
        pinned = pd.read_parquet(path)
        try:
            pd.testing.assert_frame_equal(table[list(pinned)], pinned, False, check_exact=True)
            print(f"{name}: {len(pinned):,} rows are identical", flush=True)
        except AssertionError as error:
            print(f"{name}: DIFFERS. {str(error).strip().splitlines()[0]}", flush=True)
            moved += 1
    return int(moved > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
