"""The peer: a feedback loop written directly on `implicit` or LensKit.

    python benchmarks/hand_loop.py implicit|implicit-warm|lenskit PAIRS.npy [ROUNDS]

A round fits ALS, lists ten unseen items for everyone, adds one of them to each history and takes
the Gini of exposure. It needs no recloop, so that LensKit can live in its own environment.
`implicit-warm` takes one sweep from the last factors, as recloop does; the others refit.
The median seconds of a round are printed, without the first, which is a cold fit for all.
"""

import sys
import time
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

FACTORS, SWEEPS, K = 32, 10, 10


def implicit_als() -> Any:
    from implicit.cpu.als import AlternatingLeastSquares

    return AlternatingLeastSquares(
        FACTORS, regularization=20, alpha=4, iterations=SWEEPS, num_threads=1
    )


def with_implicit(pairs: np.ndarray, als: Any = None) -> np.ndarray:
    """A model that is passed in goes on from its factors in later calls."""
    from scipy import sparse

    matrix = sparse.csr_matrix((np.ones(len(pairs), np.float32), pairs.T))
    als = als or implicit_als()
    with threadpool_limits(1):
        als.fit(matrix, show_progress=False)
        als.iterations = 1
        return als.recommend(np.arange(matrix.shape[0]), matrix, N=K)[0]


def with_lenskit(pairs: np.ndarray) -> np.ndarray:
    import pandas as pd
    from lenskit import als, batch, data, pipeline

    recommender = pipeline.topn_pipeline(
        als.ImplicitMFScorer(embedding_size=FACTORS, epochs=SWEEPS), n=K
    )
    recommender.train(
        data.from_interactions_df(pd.DataFrame(pairs, columns=["user_id", "item_id"]))
    )
    users = np.unique(pairs[:, 0])
    found = batch.recommend(recommender, users, K, n_jobs=1)
    return np.stack([found.lookup(user).ids() for user in users])


def time_rounds(library: str, pairs: np.ndarray, rounds: int) -> list[float]:
    if library == "implicit-warm":
        recommend = partial(with_implicit, als=implicit_als())
    else:
        recommend = {"implicit": with_implicit, "lenskit": with_lenskit}[library]
    generator, seconds = np.random.default_rng(0), []
    for _ in range(rounds):
        started = time.perf_counter()
        lists = recommend(pairs)
        users = np.arange(len(lists))
        taken = lists[users, generator.integers(K, size=len(users))]
        pairs = np.vstack([pairs, np.column_stack([users, taken])])
        held = np.cumsum(np.sort(np.bincount(lists.ravel(), minlength=pairs[:, 1].max() + 1)))
        gini = 1 + (1 - 2 * held.sum() / held[-1]) / len(held)
        seconds.append(time.perf_counter() - started)
        print(f"{library}: Gini {gini:.3f}", file=sys.stderr)
    return seconds


if __name__ == "__main__":
    count = int(sys.argv[3]) if len(sys.argv) > 3 else 4
    print(np.median(time_rounds(sys.argv[1], np.load(sys.argv[2]), count)[1:]))
