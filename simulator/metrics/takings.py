"""What the lists bring: engagements, their value, and how both rest on the audience's guesses."""

from collections import Counter

import numpy as np

from recloop.arrays import Floats
from recloop.core.catalogue import Catalogue
from recloop.core.contracts import Round
from recloop.events import Events
from recloop.metrics.segments import Segment


class Takings:
    """Adds up one run's engagements on lists."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._values = _item_values(catalogue)
        self._totals: dict[str, Counter[str]] = {}
        self.doubt: tuple[Floats, Floats] | None = None
        """`Truth.doubt_about` of all of them."""

    def record(self, done: Round) -> Events:
        """Returns the round's engagements on lists."""
        taken = done.lists.slots(done.feedback.taken)
        worth = np.ones(len(taken)) if self._values is None else self._values[taken.items]
        if own := done.truth.doubt_about(taken, worth):
            self.doubt = (own[0] + self.doubt[0], own[1]) if self.doubt else own
        return taken

    def add(self, taken: Events, segment: Segment) -> tuple[dict[str, float], dict[str, float]]:
        """The segment's metrics in this round, and over all rounds so far."""
        items = taken.items[segment.includes(taken)]
        found = {"list_events": float(len(items))}
        if self._values is not None:
            found["value"] = float(self._values[items].sum())
        totals = self._totals.setdefault(segment.group, Counter())
        totals.update(found)
        return found, dict(totals)


def _item_values(catalogue: Catalogue) -> Floats | None:
    """Each item's mean in the log, or else the log's own. A new item has its template's."""
    events, counts = catalogue.data.events, catalogue.data.item_counts
    if events.values is None:
        return None
    sums = np.bincount(events.items, events.values, len(counts))
    means = np.where(counts > 0, sums / counts.clip(1), sums.sum() / counts.sum())
    return means[catalogue.template_item]
