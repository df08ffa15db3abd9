"""The two ways in which an arm makes its lists."""

from dataclasses import dataclass

from recloop.contracts import Audience, Model, Reranker, Visit
from recloop.lists import Lists
from recloop.log import Log
from recloop.ranking import top_candidates


@dataclass
class Recommender:
    """A model fitted to the starting log, and perhaps a re-ranker, retrained on a schedule."""

    model: Model
    reranker: Reranker | None
    k: int
    candidates: int
    retrain_every: int

    def retrain(self, log: Log) -> None:
        if log.round > 0:
            if self.retrain_every == 0 or log.round % self.retrain_every:
                return
            self.model.fit(log)
        if self.reranker:
            self.reranker.fit(log)

    def recommend(self, visit: Visit) -> Lists:
        count = max(self.candidates, self.k) if self.reranker else self.k
        ties = visit.luck.of("ties")
        best = top_candidates(self.model.score, visit.users, visit.eligibility, count, ties)
        return (
            self.reranker.rerank(best, self.k) if self.reranker else Lists(best.users, best.items)
        )


@dataclass
class Organic:
    """The control: each list is what the visitor would have come across anyway."""

    audience: Audience
    k: int

    def retrain(self, log: Log) -> None:
        """There is nothing to learn."""

    def recommend(self, visit: Visit) -> Lists:
        return self.audience.browse(visit, self.k)
