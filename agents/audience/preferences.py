"""The truth about a fitted audience."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.fortune import Fortune
from recloop.agents.audience.taste import Taste
from recloop.arrays import Array, Floats, Ids, Singles


@dataclass(frozen=True)
class Preferences:
    """A user likes an item with chance L = sigmoid(appeal + leniency + strength x affinity).

    Browsing alone, they come across it in proportion to visibility x L, and so engage with it in
    proportion to visibility x L^2. It is this product that is fitted to the log.
    """

    taste: Taste
    strength: float
    appeal: Singles
    leniency: Singles
    visibility: Floats
    popularity: Floats
    """The shares of engagement that visibility is balanced to give."""
    power: int
    """2, or 1 if users take what they look at whether they like it or not."""
    fortune: Fortune

    def liking(self, users: Ids, items: Ids) -> Floats:
        return self.given(self.taste.affinity(users, items), users, items).astype(np.float64)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return self.given(self.taste.affinity_table(users, items), users[:, None], items)

    def for_items(self, models: Ids) -> "Preferences":
        """For a catalogue whose item i is like this one's `models[i]`."""
        taste = self.taste.for_items(models)
        return replace(
            self,
            taste=taste,
            appeal=self.appeal[models],
            visibility=self.visibility[models],
            popularity=self.popularity[models],
            fortune=self.fortune[models],
        )

    def given(self, affinity: Array, users: Array, items: Array | slice = slice(None)) -> Array:
        """The liking of pairs whose affinity is known."""
        logits = self.strength * affinity
        logits += self.appeal[items]
        logits += self.leniency[users]
        return sigmoid(logits)


def sigmoid(logits: Array) -> Array:
    """1 / (1 + exp(-logits)), which overwrites `logits`. It never quite reaches 0."""
    np.negative(logits, out=logits)
    np.exp(np.minimum(logits, 30, out=logits), out=logits)
    logits += 1
    np.reciprocal(logits, out=logits)
    return logits
