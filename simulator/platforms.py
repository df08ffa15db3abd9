"""The two ways in which an arm makes its lists."""

from dataclasses import dataclass, replace
from math import inf

from recloop.contracts import Audience, Model, Reranker, Visit
from recloop.exploration import explore
from recloop.lists import Lists
from recloop.log import Log
from recloop.retrieval import RETRIEVED, best_candidates

_ONLY_REORDERED = "could only be reordered, since the re-ranker's candidates are no more than k"


@dataclass(frozen=True)
class Reranking:
    """A re-ranker, how many candidates it gets, and the rounds in which it is switched on."""

    reranker: Reranker
    candidates: int
    rounds: range


@dataclass
class Recommender:
    """A model fitted to the starting log, and perhaps a re-ranker, retrained on a schedule."""

    model: Model
    reranking: Reranking | None
    k: int
    retrain_every: int = 1
    explore: int = 0
    retrieve_above: float = inf

    def retrain(self, log: Log) -> None:
        if log.round > 0:
            if self.retrain_every == 0 or log.round % self.retrain_every:
                return
            self.model.fit(log)
        if self.reranking:
            self.reranking.reranker.fit(log)

    def recommend(self, visit: Visit) -> Lists:
        reranking = self.reranking
        if reranking and visit.number not in reranking.rounds:
            reranking = None
        count = reranking.candidates if reranking else self.k
        ties = visit.luck.of("ties")
        best, retrieved = best_candidates(
            self.model, visit.users, visit.eligibility, count, ties, self.retrieve_above
        )
        lists = (
            reranking.reranker.rerank(best, self.k) if reranking else Lists(visit.users, best.items)
        )
        if reranking and count == self.k:
            lists = replace(lists, remarks={**lists.remarks, _ONLY_REORDERED: len(visit.users)})
        if retrieved:
            lists = replace(lists, remarks={**lists.remarks, RETRIEVED: retrieved})
        return explore(lists, visit, self.explore) if self.explore else lists


@dataclass
class Organic:
    """The control: each list is what the visitor would have come across anyway."""

    audience: Audience
    k: int

    def retrain(self, log: Log) -> None:
        """There is nothing to learn."""

    def recommend(self, visit: Visit) -> Lists:
        return self.audience.browse(visit, self.k)
