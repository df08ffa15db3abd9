"""The two ways in which an arm makes its lists: by a recommender, or as the control."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from recloop.agents.base import Model, Reranker
from recloop.arrays import NONE
from recloop.core.contracts import Visit
from recloop.core.impressions import Impressions
from recloop.core.log import Log
from recloop.ranking.lists import Lists
from recloop.ranking.retrieval import RETRIEVED, best_candidates
from recloop.ranking.top_k import top_candidates

_ONLY_REORDERED = "could only be reordered, since the re-ranker's candidates are no more than k"


@dataclass
class Recommender:
    """A model that has had its first fit, and any re-rankers, each with its own schedule."""

    model: Model
    rerankers: Sequence[Reranker]
    k: int

    def retrain(self, log: Log) -> None:
        for component in (self.model, *self.rerankers) if log.round else self.rerankers:
            every = component.options.retrain_every
            if log.round == 0 or (every and log.round % every == 0):
                component.fit(log)

    def observe(self, impressions: Impressions) -> None:
        for component in (self.model, *self.rerankers):
            component.observe(impressions)

    def recommend(self, visit: Visit, in_loop: bool = True) -> Lists:
        k, options = self.k, self.model.options
        chain = [own for own in self.rerankers if not in_loop or own.options.is_on(visit.number)]
        count = max((reranker.options.candidates_for(k) for reranker in chain), default=k)
        ties = visit.luck.of("ties")
        best, retrieved = best_candidates(
            self.model, visit.users, visit.eligibility, count, ties, options.retrieve_above
        )
        best = replace(best, round=visit.number if in_loop else None)
        lists, remarks = Lists(visit.users, best.items), Counter[str]()
        for place, reranker in enumerate(chain):
            best = best.led_by(lists) if place else best
            lists = reranker.rerank(best.first(reranker.options.candidates_for(k)), k)
            remarks |= Counter(lists.remarks)
        remarks[_ONLY_REORDERED] = len(visit.users) if chain and count == k else 0
        remarks[RETRIEVED] = retrieved
        lists = replace(lists, remarks=remarks)
        return _explore(lists, visit, options.explore) if options.explore else lists


@dataclass
class Organic:
    """The control: each list is what the visitor would have come across anyway."""

    audience: Any
    k: int

    def retrain(self, log: Log) -> None:
        """There is nothing to learn."""

    def observe(self, impressions: Impressions) -> None:
        """Nor here."""

    def recommend(self, visit: Visit) -> Lists:
        return self.audience.browse(visit, self.k)


def _explore(lists: Lists, visit: Visit, slots: int) -> Lists:
    """The lists with their last `slots` places given to eligible items drawn at random."""
    items = lists.items.copy()
    items[:, -slots:] = NONE
    unlisted = visit.eligibility.without(Lists(lists.users, items).slots())
    luck = visit.luck.of("explore")
    items[:, -slots:] = top_candidates(luck.table, lists.users, unlisted, slots, luck).items
    return replace(lists, items=items)
