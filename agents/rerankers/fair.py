"""FA*IR (Zehlike et al. 2017)."""

import numpy as np
from pydantic import Field

from recloop.agents.rerankers.greedy import next_of_group
from recloop.agents.rerankers.levels import Balancer, BalancingOptions
from recloop.agents.rerankers.minimums import minimum_table
from recloop.arrays import NONE, Counts, Ids
from recloop.compiled import compiled
from recloop.data.dataset import Dataset
from recloop.errors import InputError, unknown
from recloop.lists import Candidates, Lists
from recloop.log import Log
from recloop.popularity import HEAD, TAIL


class Fair(Balancer):
    """Guarantees protected items a minimum number of places in every prefix of the list."""

    class Options(BalancingOptions):
        protected: str = Field(
            "mid+tail",
            description='"mid+tail", "tail", or an attribute such as "item.genres=Horror"',
        )
        p: float = Field(0.9, ge=0, le=1, description="Share of protected items that is aimed at")
        alpha: float = Field(0.1, gt=0, lt=1, description="Chance of rejecting a fair ranking")
        adjusted: bool = Field(
            True, description="Hold alpha for the whole list, not for each prefix"
        )

    options: Options

    def check(self, data: Dataset) -> None:
        super().check(data)
        self.fit(Log(data))

    def attributes(self, data: Dataset) -> set[str]:
        return {self.options.protected.partition("=")[0].partition(".")[2]}

    def fit(self, log: Log) -> None:
        protected = self.options.protected
        if protected == "mid+tail":
            chosen = self.bands(log) != HEAD
        elif protected == "tail":
            chosen = self.bands(log) == TAIL
        elif protected.startswith(("item.", "creator.")) and "=" in protected:
            key, _, label = protected.partition("=")
            groups = log.data.groups(key)
            if label not in groups:
                raise unknown(f"value of {key}", label, list(groups)[:50])
            chosen = log.data.marks(key, groups[label])
        else:
            raise InputError(
                f'fair cannot protect "{protected}". Use "mid+tail", "tail", '
                'or an item or creator attribute, as in "item.genres=Horror"'
            )
        self._protected = chosen.astype(np.int32)

    def rerank(self, candidates: Candidates, k: int) -> Lists:
        minimums = minimum_table(k, self.options.p, self.options.alpha, self.options.adjusted)
        places, short = _merge(candidates.items, self._protected, minimums)
        remarks = {"had too few protected candidates to meet FA*IR's minimums": short}
        if not minimums.any():
            remarks["were unchanged, since FA*IR's minimums are all 0 at this k, p and alpha"] = (
                len(places)
            )
        return candidates.pick(places, remarks)


@compiled
def _merge(items: Ids, protected: Ids, minimums: Counts) -> tuple[Ids, int]:
    places = np.full((len(items), len(minimums)), NONE, np.int32)
    shortfalls = 0
    for row in range(len(items)):
        other = next_of_group(items[row], protected, 0, -1)
        favoured = next_of_group(items[row], protected, 1, -1)
        listed, short = 0, False
        for slot in range(len(minimums)):
            due = listed < minimums[slot]
            if favoured != NONE and (due or other == NONE or favoured < other):
                places[row, slot] = favoured
                favoured = next_of_group(items[row], protected, 1, favoured)
                listed += 1
            elif other != NONE:
                places[row, slot] = other
                other = next_of_group(items[row], protected, 0, other)
                short |= due
        shortfalls += short
    return places, shortfalls
