"""Users a second for each re-ranker, from 100 candidates to 10, beside fairsearchcore's FA*IR.

pip install fairsearchcore
python benchmarks/rerankers.py [SOURCE]
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator

from fairsearchcore import Fair
from fairsearchcore.models import FairScoreDoc
from threadpoolctl import threadpool_limits

import recloop
from recloop.agents.models.als import ALS
from recloop.agents.registry import BUILT_IN, find
from recloop.arrays import first_ids
from recloop.core.log import Log
from recloop.popularity import HEAD
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Candidates
from recloop.ranking.top_k import top_candidates

K = 10


def fastest(work: Callable[[], object]) -> float:
    """CPU seconds, at the best of several tries."""
    seconds = []
    for _ in range(15):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def peer_seconds(candidates: Candidates, log: Log) -> tuple[float, float]:
    """From the same arrays as ours, and from its own objects, built off the clock."""
    protected, fair = (log.bands() != HEAD).tolist(), Fair(K, 0.9, 0.1)

    def rankings() -> Iterator[list[FairScoreDoc]]:
        for row in zip(candidates.items.tolist(), candidates.scores.tolist(), strict=True):
            yield [FairScoreDoc(item, s, protected[item]) for item, s in zip(*row, strict=True)]

    def rerank(each: Iterable[list[FairScoreDoc]]) -> object:
        # Unadjusted, since its adjustment fails with current numpy. Either table is cached.
        return [fair._re_rank_unadjusted(ranking) for ranking in each]

    built = list(rankings())
    return fastest(lambda: rerank(rankings())), fastest(lambda: rerank(built))


def main(source: str = "movies") -> None:
    data, luck = recloop.load(source), RandomStream.of_seed(0)
    log, model, users = Log(data), ALS(ALS.Options(), luck), first_ids(len(data.users))
    model.fit(log)
    eligibility = Eligibility.apart_from(data.matrix())
    candidates = top_candidates(model.score, users, eligibility, 100, luck)
    whole, bare = peer_seconds(candidates, log)
    print(f"{data}\n{'':16}users a second  against it  against its merge alone")
    print(f"{'fairsearchcore':16}{len(users) / whole:14,.0f}{'':12}{len(users) / bare:25,.0f}")
    for name in BUILT_IN["rerankers"]:
        builder = find("rerankers", name)
        reranker = builder(builder.Options(), luck)
        reranker.fit(log)
        seconds = fastest(lambda reranker=reranker: reranker.rerank(candidates, K))
        ratios = f"{whole / seconds:11.1f}x{bare / seconds:24.1f}x"
        print(f"{name:16}{len(users) / seconds:14,.0f}{ratios}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
