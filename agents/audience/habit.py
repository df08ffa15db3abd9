"""Coming back to the same items."""

from recloop.agents.audience.detours import divert
from recloop.arrays import Mask
from recloop.contracts import Visit
from recloop.data.dataset import Dataset
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.lists import Lists


class Habit:
    """Users return to their own history about as often as they did in the starting log."""

    def __init__(self, data: Dataset, like_rate: float) -> None:
        self._untried = Eligibility.apart_from(data.matrix())
        repeats = 1 - data.matrix().nnz / len(data.events)
        # An old favourite is always liked, so it needs fewer slots than its share of engagement.
        self._share = repeats * like_rate / (1 - repeats + repeats * like_rate)

    def favourites(self, seen: Events) -> Mask:
        return ~self._untried.allows(seen.users, seen.items)

    def notice(self, engaged: Events) -> None:
        self._untried = self._untried.without(engaged)

    def add_returns(self, pages: Lists, visit: Visit) -> None:
        live, n_items = visit.eligibility.live, len(visit.eligibility.columns)
        themselves = Events(live, live).matrix((n_items, n_items))
        divert(pages, visit, self._share, self._untried.barred, themselves, visit.luck.of("habit"))
