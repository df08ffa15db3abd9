"""The two ways in which an arm makes its lists: by a recommender, or as the control."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recloop.agents.base import Model, Reranker
from recloop.arrays import NONE, places_in_runs
from recloop.core.contracts import Visit
from recloop.core.impressions import Impressions
from recloop.core.log import Log
from recloop.events import Events
from recloop.ranking.lists import Candidates, Lists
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

    def fold_in(self, engaged: Events) -> None:
        if self.model.options.retrain_every:
            self.model.fold_in(engaged)

    def recommend(self, visit: Visit, in_loop: bool = True) -> Lists:
        """A list for each of `visit.users`. A user's next page goes on where the last one ended."""
        k, options = self.k, self.model.options
        chain = [own for own in self.rerankers if not in_loop or own.options.is_on(visit.number)]
        count = max((reranker.options.candidates_for(k) for reranker in chain), default=k)
        pages = places_in_runs(visit.users)
        firsts, depth = np.flatnonzero(pages == 0), int(pages.max(initial=0)) + 1
        lengths = np.diff(firsts, append=len(pages))
        best, retrieved = best_candidates(
            self.model,
            visit.users[firsts],
            visit.eligibility,
            count + (depth - 1) * k,
            visit.luck.of("ties"),
            options.retrieve_above,
        )
        remarks = Counter({RETRIEVED: retrieved * len(pages) // max(len(firsts), 1)})
        if chain:
            remarks[_ONLY_REORDERED] = len(pages) * (count == k)
            best, items = (
                replace(best, round=visit.number if in_loop else None),
                np.empty((len(pages), k), np.int32),
            )
            for page in range(depth):
                lists = _rerank(best.first(count), chain, k)
                items[firsts + page] = lists.items
                remarks.update(lists.remarks)
                if (more := lengths > page + 1).any():
                    best = best.without(lists, np.flatnonzero(more))
                    firsts, lengths = firsts[more], lengths[more]
        else:
            items = best.items.reshape(-1, depth, k)[np.arange(len(firsts)).repeat(lengths), pages]
        lists = Lists(visit.users, items, remarks)
        return _explore(lists, visit, options.explore) if options.explore else lists


def _rerank(best: Candidates, chain: Sequence[Reranker], k: int) -> Lists:
    lists, remarks = Lists(best.users, best.items), Counter[str]()
    for place, reranker in enumerate(chain):
        best = best.led_by(lists) if place else best
        lists = reranker.rerank(best.first(reranker.options.candidates_for(k)), k)
        remarks |= Counter(lists.remarks)
    return replace(lists, remarks=remarks)


@dataclass
class Organic:
    """The control: each list is what the visitor would have come across anyway."""

    audience: Any
    k: int

    def retrain(self, log: Log) -> None:
        """There is nothing to learn."""

    def observe(self, impressions: Impressions) -> None:
        """Nor here."""

    def fold_in(self, engaged: Events) -> None:
        """Nor here."""

    def recommend(self, visit: Visit) -> Lists:
        if visit.pages is not None:
            return Lists(visit.users, visit.pages.items, organic=True)
        return self.audience.browse(visit, self.k)


def _explore(lists: Lists, visit: Visit, slots: int) -> Lists:
    """The lists with their last `slots` places given to eligible items drawn at random."""
    items = lists.items.copy()
    items[:, -slots:] = NONE
    unlisted = visit.eligibility.without(Lists(lists.users, items).slots())
    luck = visit.luck.of("explore")
    users, rows = np.unique(lists.users, return_inverse=True)
    pages, width = places_in_runs(lists.users), min(slots, items.shape[1])
    depth = int(pages.max(initial=0)) + 1
    drawn = top_candidates(luck.table, users, unlisted, depth * width, luck).items
    items[:, -slots:] = drawn.reshape(-1, depth, width)[rows, pages]
    return replace(lists, items=items)
