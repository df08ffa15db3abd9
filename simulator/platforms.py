"""The two ways in which an arm makes its lists."""

from dataclasses import dataclass

from recloop.contracts import Audience, Model, Reranker, Visit
from recloop.exploration import explore
from recloop.lists import Candidates, Lists
from recloop.log import Log
from recloop.ranking import top_candidates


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

    def retrain(self, log: Log) -> None:
        if log.round > 0:
            if self.retrain_every == 0 or log.round % self.retrain_every:
                return
            self.model.fit(log)
        if self.reranking:
            self.reranking.reranker.fit(log)

    def recommend(self, visit: Visit) -> Lists:
        if self.reranking and visit.number in self.reranking.rounds:
            best = self._best(visit, max(self.reranking.candidates, self.k))
            lists = self.reranking.reranker.rerank(best, self.k)
        else:
            lists = Lists(visit.users, self._best(visit, self.k).items)
        return explore(lists, visit, self.explore) if self.explore else lists

    def _best(self, visit: Visit, count: int) -> Candidates:
        ties = visit.luck.of("ties")
        return top_candidates(self.model.score, visit.users, visit.eligibility, count, ties)


@dataclass
class Organic:
    """The control: each list is what the visitor would have come across anyway."""

    audience: Audience
    k: int

    def retrain(self, log: Log) -> None:
        """There is nothing to learn."""

    def recommend(self, visit: Visit) -> Lists:
        return self.audience.browse(visit, self.k)
