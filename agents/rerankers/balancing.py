"""What the built-in re-rankers share: balancing items or their creators, by greedy steps.

Candidates come best first, and those of one group differ only in score. So only the first that is
left of each group can win a step, and a list costs a few evaluations for each slot.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from recloop.agents.base import Reranker, RerankerOptions
from recloop.arrays import NONE, Floats, Ids, first_ids
from recloop.compiled import compiled
from recloop.core.log import Log, creator_bands
from recloop.data.dataset import Dataset
from recloop.errors import InputError


class BalancingOptions(RerankerOptions):
    level: Literal["item", "creator"] = Field(
        "item", description="Whose popularity counts: each item's own, or its creator's"
    )


class Balancer(Reranker):
    """At level `creator`, an item with no known creator stands for itself."""

    def check(self, data: Dataset) -> None:
        if self.options.level == "creator" and (data.creator_of == NONE).all():
            raise InputError(
                f'a re-ranker has level = "creator", and {data.name} names no creators. '
                "Give a table of them as data.creators."
            )

    def bands(self, log: Log) -> Ids:
        """For each item, `HEAD`, `MID` or `TAIL`."""
        if self.options.level == "item":
            return log.bands()
        theirs = creator_bands(log.data, log.item_counts, log.popularity)
        return np.where(log.data.creator_of == NONE, log.bands(), theirs)

    def owners(self, data: Dataset) -> Ids:
        """For each item, a number that it shares with the items that count as one with it."""
        items = first_ids(len(data.items))
        if self.options.level == "item":
            return items
        return np.where(data.creator_of == NONE, len(data.creators) + items, data.creator_of)


@compiled
def next_of_group(items: Ids, groups: Ids, group: int, after: int) -> int:
    """The first place past `after` whose item is in `group`, or `NONE`."""
    for place in range(after + 1, len(items)):
        if items[place] != NONE and groups[items[place]] == group:
            return place
    return NONE


@compiled
def beats(value: float, place: int, best_value: float, best_place: int) -> bool:
    """Whether a candidate is the best so far. A tie goes to the model's order."""
    return best_place == NONE or value > best_value or (value == best_value and place < best_place)


@compiled
def keep_best(values: Floats, places: Ids, row: int, value: float, place: int) -> None:
    """Enter a candidate in a row of the best so far, if it belongs there. Ties keep their order."""
    slot = values.shape[1] - 1
    if value > values[row, slot]:
        while slot and value > values[row, slot - 1]:
            values[row, slot], places[row, slot] = values[row, slot - 1], places[row, slot - 1]
            slot -= 1
        values[row, slot], places[row, slot] = value, place
