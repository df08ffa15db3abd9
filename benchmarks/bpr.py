"""`bpr` beside `implicit`'s BPR and `als`, on random 80/20 splits, in CPU seconds on one thread.

python benchmarks/bpr.py SOURCE [SPLITS]

`implicit` draws negatives by popularity, so its like is "bpr, popularity", whose settings it gets.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from implicit.cpu.bpr import BayesianPersonalizedRanking
from models import fitted, timed
from threadpoolctl import threadpool_limits

import recloop
from recloop.agents.models.bpr import BPR
from recloop.data.dataset import Dataset
from recloop.metrics import gini
from recloop.metrics.accuracy import list_accuracy
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Lists
from recloop.ranking.top_k import top_candidates
from recloop.scenarios.studies.splits import part_of, rows_of


def with_implicit(data: Dataset) -> Any:
    shared = {"factors", "iterations", "learning_rate", "regularization"}
    settings = BPR.Options(negatives="popularity").model_dump(include=shared)
    model = BayesianPersonalizedRanking(**settings, num_threads=1, random_state=0)
    model.fit(data.matrix(), show_progress=False)
    return model


FITS: dict[str, Callable[[Dataset], Any]] = {
    "als": partial(fitted, "als", options={}),
    "bpr": partial(fitted, "bpr", options={}),
    "bpr, popularity": partial(fitted, "bpr", options={"negatives": "popularity"}),
    "implicit": with_implicit,
}


def dot_products(model: Any, users: np.ndarray, items: np.ndarray) -> np.ndarray:
    return model.user_factors[users] @ model.item_factors[items].T


def one_split(data: Dataset, luck: RandomStream) -> Iterator[dict[str, Any]]:
    rows, engaged = rows_of(data)
    held = luck.uniform(rows.users, rows.items) < 0.2
    training, test = part_of(data, ~held), data.events[held[engaged]]
    unseen = Eligibility.apart_from(training.matrix())
    users = np.intersect1d(test.users, training.events.users)
    for name, fit in FITS.items():
        model, seconds = timed(fit, training)
        lists = Lists(
            users, top_candidates(partial(dot_products, model), users, unseen, 10, luck).items
        )
        yield {
            "model": name,
            "ndcg": list_accuracy(lists, test[np.isin(test.users, users)])["ndcg"],
            "gini": gini(np.bincount(lists.slots().items, minlength=len(data.items))),
            "seconds": seconds,
        }


def main(source: str, splits: str = "3") -> None:
    for fit in FITS.values():  # so that no timing includes compiling
        fit(recloop.load("movies", set={"world.users": 100, "world.items": 200}))
    data = recloop.load(source)
    rows = (
        row for seed in range(int(splits)) for row in one_split(data, RandomStream.of_seed(seed))
    )
    table = pd.DataFrame(rows).groupby("model").mean()
    table["of als's ndcg"] = table["ndcg"] / table["ndcg"]["als"]
    table["as fast as implicit"] = table["seconds"]["implicit"] / table["seconds"]
    print(f"{data}\n{table.round(3).to_string()}")


if __name__ == "__main__":
    import scipy.linalg  # noqa: F401  (a BLAS is limited only if it is already loaded)

    with threadpool_limits(1):
        main(*sys.argv[1:])
