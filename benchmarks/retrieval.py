"""Ranking every pair, beside exact pruning and beside retrieval.

python benchmarks/retrieval.py [SOURCE, or USERSxITEMS for a generated world] [MODELS]
"""

import re
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

import recloop
from recloop.agents.registry import find
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.retrieval import best_candidates
from recloop.ranking.top_k import top_candidates


def compare(name: str, log: Log, count: int) -> None:
    builder, luck = find("models", name), RandomStream.of_seed(0)
    model = builder(builder.Options(), luck)
    model.fit(log)
    n_users, n_items = log.data.shape
    question = first_ids(n_users), Eligibility.apart_from(log.matrix()), count, luck
    ways = {
        "every pair": lambda: (top_candidates(model.score, *question), 0),
        "exact": lambda: best_candidates(model, *question, np.inf),
        "retrieval allowed": lambda: best_candidates(model, *question, 0),
    }
    truth = None
    for way, rank in ways.items():
        started = time.process_time()
        best, retrieved = rank()
        seconds, lists = time.process_time() - started, best.items[:, :10]
        truth = lists if truth is None else truth
        kept = (truth[:, :, None] == lists[:, None]).any(axis=2).mean()
        gini = recloop.metrics.gini(np.bincount(lists[lists >= 0], minlength=n_items))
        print(
            f"{name}, top {count}, {way}: {seconds:.2f} s, Gini {gini:.4f}, "
            f"{kept:.2%} of the exact top 10, {retrieved / n_users:.0%} of lists from a pool"
        )


def main(source: str = "20000x30000", models: str = "als,xgboost") -> None:
    if size := re.fullmatch(r"(\d+)x(\d+)", source):
        users, items = map(int, size.groups())
        world = {"users": users, "items": items, "events": 50 * users}
        log = Log(recloop.load("movies", set={"world": world}))
    else:
        log = Log(recloop.load(source))
    print(log.data)
    with threadpool_limits(1):
        for name in models.split(","):
            for count in (10, 100):
                compare(name, log, count)


if __name__ == "__main__":
    main(*sys.argv[1:])
