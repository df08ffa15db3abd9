"""What changes around the platform from round to round."""

from dataclasses import replace

import numpy as np

from recloop.arrays import NONE
from recloop.catalogue import Catalogue
from recloop.contracts import Audience, Feedback, Visit
from recloop.data.dataset import Dataset
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck


def starting_eligibility(data: Dataset, repeats: bool = False) -> Eligibility:
    """Nobody is offered their own items or, without `repeats`, the ones in their history."""
    eligibility = Eligibility.apart_from(
        data.events[:0].matrix(data.shape) if repeats else data.matrix()
    )
    if not data.people:
        return eligibility
    owned = np.flatnonzero(data.creator_of != NONE).astype(np.int32)
    return eligibility.without(Events(data.creator_of[owned], owned))


class World:
    """Keeps track of who visits, of which items are live and of what each user has seen."""

    def __init__(
        self, catalogue: Catalogue, audience: Audience, luck: Luck, repeats: bool = False
    ) -> None:
        self._catalogue, self._audience, self._luck, self._repeats = (
            catalogue,
            audience,
            luck,
            repeats,
        )
        self._eligibility = starting_eligibility(catalogue.data, repeats)

    def advance(self, number: int) -> Visit:
        luck = self._luck.at(number)
        eligibility = replace(self._eligibility, live=self._catalogue.live(number))
        return Visit(number, self._audience.visitors(luck), eligibility, luck)

    def remember(self, feedback: Feedback) -> None:
        # Liked or not: if rejected items stayed eligible, they would soon fill every list.
        if not self._repeats:
            self._eligibility = self._eligibility.without(feedback.looked)
