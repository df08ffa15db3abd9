"""The papers' models beside plain implementations, in CPU seconds on one thread.

python benchmarks/models.py quality ML-100K [EPOCHS]   knn, mlp and deepfm; the paper had 200
python benchmarks/models.py svdpp ML-100K      against scikit-surprise, which has to be installed
python benchmarks/models.py xgboost ML-1M      a fit, and scores for every pair
python benchmarks/models.py rounds SOURCE [CREATORS] [ROUNDS]    each model in the loop
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from case import timed_rounds
from threadpoolctl import threadpool_limits

import recloop
from recloop.agents.features.table import FeatureTable
from recloop.agents.registry import find
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.metrics.accuracy import pr_auc
from recloop.random_stream import RandomStream
from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import SharedFit
from recloop.scenarios.runner.prepare import prepare
from recloop.scenarios.studies.engagement import EngagementSplit, pair_scores
from recloop.scenarios.studies.splits import rows_of


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def fitted(name: str, data: Dataset, options: dict[str, Any]) -> Any:
    builder = find("models", name)
    model = builder(builder.Options(**options), RandomStream.of_seed(0))
    model.fit(Log(data))
    return model


def predictions(name: str, data: Dataset, options: dict[str, Any], pairs: Events) -> np.ndarray:
    return pair_scores(fitted(name, data, options), pairs)


def the_papers_task(source: str) -> tuple[EngagementSplit, Callable[[Events], np.ndarray]]:
    """The split of Elahi et al., and a function from pairs to their 46 features."""
    split = EngagementSplit(build_scenario("elahi-2021"), recloop.load(source), 0)
    table = FeatureTable(split.training, ["attributes"])
    return split, lambda pairs: table.rows(pairs.users, pairs.items)[:]


def quality(source: str, epochs: str = "40") -> None:
    """Ours gets more epochs until it is as good as the plain one at its best on the test itself."""
    import plain_models

    split, features = the_papers_task(source)
    (pairs, labels), (test, truth) = rows_of(split.training), rows_of(split.test)
    for name in ("knn", "mlp", "deepfm"):
        started = time.process_time()
        stages = getattr(plain_models, name)(features(pairs), labels, features(test))
        history = [
            (pr_auc(truth, chances), time.process_time() - started)
            for chances in islice(stages, int(epochs))
        ]
        for stage, (area, took) in (("last", history[-1]), ("best", max(history))):
            print(f"{name}, plain, {stage} of {len(history)}: PR-AUC {area:.4f} in {took:.1f} s")
        predictions(name, split.training, {"features": ["attributes"]}, test)  # imports, compiles
        for effort in [{}] if name == "knn" else [{"epochs": 8 << more} for more in range(4)]:
            options = {"features": ["attributes"], **effort}
            ours, seconds = timed(predictions, name, split.training, options, test)
            reached = pr_auc(truth, ours)
            print(f"  ours {effort}: {reached:.4f} in {seconds:.3f} s, {took / seconds:.1f}x")
            if reached >= area:
                break


def svdpp(source: str) -> None:
    import surprise

    names = ["user", "item", "rating", "time"]
    base, test = (
        pd.read_csv(Path(source, f"u1.{part}"), sep="\t", names=names) for part in ("base", "test")
    )
    data = recloop.load(pd.concat([base, test]))
    asked = Events(
        *(
            np.int32(table.index.get_indexer(test[role].astype(str)))
            for role, table in (("user", data.users), ("item", data.items))
        )
    )
    data = replace(data, events=data.events[~np.isin(data.events.pairs(), asked.pairs())])
    training = surprise.Dataset.load_from_df(
        base[names[:3]], surprise.Reader()
    ).build_full_trainset()
    fitted("svdpp", data, {"epochs": 1})  # compiles
    for preset, theirs in (("loop", {}), ("elahi-2021", {"lr_all": 0.001, "n_epochs": 30})):
        model, seconds = timed(fitted, "svdpp", data, {"preset": preset})
        error = np.sqrt(np.mean((pair_scores(model, asked).clip(1, 5) - test["rating"]) ** 2))
        peer, took = timed(surprise.SVDpp(random_state=0, **theirs).fit, training)
        peers = surprise.accuracy.rmse(
            peer.test(test[names[:3]].to_numpy().tolist()), verbose=False
        )
        print(
            f"svdpp, {preset}: RMSE {error:.4f} in {seconds:.3f} s; "
            f"surprise {peers:.4f} in {took:.1f} s: {took / seconds:.0f}x"
        )


def xgboost(source: str) -> None:
    """The plain model scores one user in 50, and its time is scaled up."""
    import plain_models

    split, features = the_papers_task(source)
    users, items = map(first_ids, split.training.shape)
    pairs, labels = rows_of(split.training)
    model, fitting = timed(fitted, "xgboost", split.training, {"preset": "elahi-2021"})
    scores, scoring = timed(
        lambda: np.vstack([model.score(block, items) for block in np.array_split(users, 100)])
    )
    plain, plain_fitting = timed(plain_models.boosted_trees, features(pairs), labels)
    some = Events(np.repeat(users[::50], len(items)), np.tile(items, len(users[::50])))
    plain_scores, plain_scoring = timed(plain.inplace_predict, features(some))
    plain_scoring *= scores.size / len(some)
    print(f"xgboost: fit {fitting:.1f} s, every pair {scoring:.1f} s")
    print(f"plain: fit {plain_fitting:.1f} s, every pair {plain_scoring:.0f} s")
    print(f"{(plain_fitting + plain_scoring) / (fitting + scoring):.0f}x as fast in all")
    gaps = np.abs(scores[::50].ravel() - plain_scores)
    print(f"gap in a prediction: mean {gaps.mean():.1e}, largest {gaps.max():.1e}")


def rounds(source: str, creators: str | None = None, count: str = "20") -> None:
    scenario = build_scenario("papers", {"rounds": int(count)})
    data = recloop.load(source, creators=creators or None)
    fit = SharedFit.of(scenario, prepare(scenario, data, "run"))
    for arm in resolve_arms(scenario)[:-1]:
        first, seconds, run = timed_rounds(fit, scenario, arm)
        utility = run.outcome["value"][run.outcome["metric"] == "utility"][0]
        print(
            f"{arm.name}: first fit {first:.1f} s, slowest round {max(seconds):.2f} s, "
            f"{first + sum(seconds):.1f} s in all, utility {utility:.3f}"
        )


if __name__ == "__main__":
    import scipy.linalg  # noqa: F401  (a BLAS is limited only if it is already loaded)

    with threadpool_limits(1):
        {task.__name__: task for task in (quality, svdpp, xgboost, rounds)}[sys.argv[1]](
            *sys.argv[2:]
        )
