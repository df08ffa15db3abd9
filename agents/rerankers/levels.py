"""What a re-ranker balances: items, or the creators behind them."""

from typing import Literal

import numpy as np
from pydantic import Field

from recloop.agents.component import Component, RerankerOptions
from recloop.arrays import NONE, Ids, first_ids
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.log import Log, creator_bands


class BalancingOptions(RerankerOptions):
    level: Literal["item", "creator"] = Field(
        "item", description="Whose popularity counts: each item's own, or its creator's"
    )


class Balancer(Component):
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
