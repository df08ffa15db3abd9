"""Drawing the people of a social world who follow an author or see a post."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recloop.arrays import Array, Counts, Floats, Ids
from recloop.compiled import compiled
from recloop.events import Events
from recloop.random_stream import RandomStream, draw

_OWN_CIRCLE, _OWN_LANGUAGE = 0.55, 0.95  # cumulative shares of strangers, by how near they are


@dataclass(frozen=True)
class Population:
    """People in order of language and, within a language, of circle."""

    language: Array
    circle: Array
    activity: Floats

    def around(
        self,
        authors: Array,
        counts: Counts,
        luck: RandomStream,
        followers: sparse.csr_matrix | None = None,
        loyal: float = 0.0,
    ) -> Events:
        """For each entry of `authors`, `counts` distinct other people, as (person, entry).

        A share `loyal` are drawn from the author's row of `followers`. The rest are drawn by their
        activity, most from the author's own circle and language.
        """
        rings = [self.circle, self.language, np.zeros(len(self.circle))]
        bounds = np.stack(
            [[np.searchsorted(ring, ring, side) for side in ("left", "right")] for ring in rings]
        )
        if followers is None:
            followers = sparse.csr_matrix((len(self.circle), 1))
        counts = np.minimum(counts, len(self.circle) // 2)
        running = np.append(0, np.cumsum(self.activity))
        people = _draw(
            luck.key, authors, counts, running, bounds, followers.indptr, followers.indices, loyal
        )
        return Events(people, np.repeat(np.arange(len(authors), dtype=np.int32), counts))


@compiled
def _draw(
    key: np.uint64,
    authors: Array,
    counts: Counts,
    running: Floats,
    bounds: Array,
    starts: Ids,
    followers: Ids,
    loyal: float,
) -> Ids:
    people, last_entry = np.empty(counts.sum(), np.int32), np.full(len(running), -1)
    filled = 0
    for entry, author in enumerate(authors):
        last_entry[author], attempt, end = entry, 0, filled + counts[entry]
        own = followers[starts[author] : starts[author + 1]]
        while filled < end:
            source = draw(key, entry, attempt)
            nearness = draw(key, entry, attempt + 1)
            point = draw(key, entry, attempt + 2)
            attempt += 3
            if len(own) and source < loyal:
                person = own[int(point * len(own))]
            else:
                ring = int(nearness >= _OWN_CIRCLE) + int(nearness >= _OWN_LANGUAGE)
                low, high = bounds[ring, 0, author], bounds[ring, 1, author]
                point = running[low] + point * (running[high] - running[low])
                person = low + np.searchsorted(running[low + 1 : high], point, side="right")
            if last_entry[person] != entry:
                last_entry[person], people[filled] = entry, person
                filled += 1
    return people
