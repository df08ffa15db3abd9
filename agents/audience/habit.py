"""Coming back to the same items."""

from dataclasses import replace

from recloop.agents.audience.detours import divert
from recloop.arrays import Ids, Mask
from recloop.contracts import Visit
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.lists import Lists
from recloop.world import starting_eligibility


class Habit:
    """Users return to their own history about as often as they did in the starting log."""

    def __init__(self, data: Dataset, like_rate: float) -> None:
        self._untried = starting_eligibility(data)
        repeats = data.repeats / len(data.events)
        # An old favourite is always liked, so it needs fewer slots than its share of engagement.
        self._share = repeats * like_rate / (1 - repeats + repeats * like_rate)

    def favourites(self, users: Ids, items: Ids) -> Mask:
        return ~self._untried.allows(users, items)

    def favourites_table(self, users: Ids, items: Ids) -> Mask:
        return replace(self._untried, live=items).table(users) == 0

    def exploring(self, visit: Visit) -> Visit:
        """The visit, among only the items that are new to each user."""
        return replace(visit, eligibility=replace(self._untried, live=visit.eligibility.live))

    def notice(self, engaged: Events) -> None:
        self._untried = self._untried.without(engaged)

    def add_returns(self, pages: Lists, visit: Visit) -> None:
        live, n_items = visit.eligibility.live, len(visit.eligibility.columns)
        themselves = Events(live, live).matrix((n_items, n_items))
        divert(pages, visit, self._share, self._untried.barred, themselves, visit.luck.of("habit"))
