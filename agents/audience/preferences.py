"""The truth about a fitted audience: what users like, and what they come across."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import ndtri

from recloop.agents.audience.constants import FAINTEST, MOST_LIFT
from recloop.arrays import Array, Floats, Ids, Singles, first_ids
from recloop.events import Events
from recloop.random_stream import RandomStream


class Taste(Protocol):
    """Each user's affinity for each item, beyond its popularity, on a scale of about -1 to 1."""

    @classmethod
    def fit(cls, events: Events, shape: tuple[int, int], luck: RandomStream) -> Self: ...

    def affinity(self, users: Ids, items: Ids) -> Array:
        """For pairs."""

    def affinity_table(self, users: Ids, items: Ids) -> Array:
        """For users x items."""

    def for_items(self, templates: Ids) -> Self:
        """The taste for another catalogue, whose item i is like this one's `templates[i]`."""

    def for_users(self, templates: Ids) -> Self:
        """Likewise for other users."""

    def drawn_towards(self, engaged: Events, rate: float) -> Self:
        """The taste after each engagement has pulled it `rate` of the way to its item."""

    def with_hidden(self, luck: RandomStream) -> Self:
        """With a draw of whatever part of it the log does not show."""


class Slopes(NamedTuple):
    """The log odds of liking for a unit of each sign of it."""

    level: float
    popularity: float
    """Of the log of the item's share of engagement."""
    head: float
    """Of how far that logarithm is above a typical engagement's item's, which bends the line."""
    breadth: float
    activity: float
    """Of the log of the user's number of events."""
    taste: float


@dataclass(frozen=True)
class Belief:
    """What liking is taken to follow, and how sure that is."""

    slopes: Slopes
    covariance: Floats
    head: Singles
    breadth: Singles
    """How far each item reaches light users, beyond what is usual for its popularity."""
    activity: Singles
    doubts: Singles
    """The standard deviation of the part of each item's appeal that nothing has shown."""


@dataclass(frozen=True)
class VisibilityNoise:
    """A log-normal factor of mean 1 on each item's visibility, for what its past cannot predict."""

    sigma: Floats
    """The standard deviation of its logarithm."""
    findable: Floats
    """The chance that the item can be come across at all. Below 1 only if nobody has yet."""

    @classmethod
    def none(cls, n_items: int) -> "VisibilityNoise":
        return cls(np.zeros(n_items), np.ones(n_items))

    def __getitem__(self, items: Ids) -> "VisibilityNoise":
        return VisibilityNoise(self.sigma[items], self.findable[items])

    def draw(self, luck: RandomStream) -> Floats:
        items = first_ids(len(self.sigma))
        noise = ndtri(luck.uniform(0, items).clip(1e-9))
        findable = (luck.uniform(1, items) < self.findable) / self.findable
        return findable * np.exp(self.sigma * noise - self.sigma**2 / 2)


@dataclass(frozen=True)
class Preferences:
    """A user likes an item with chance L = sigmoid(appeal + leniency + strength x affinity).

    Browsing alone, they come across it in proportion to visibility x L, and so engage with it in
    proportion to visibility x L^2. It is this product that is fitted to the log. The first L has
    a `ceiling`.
    """

    taste: Taste
    strength: float
    appeal: Singles
    own_appeal: Singles
    """The part of `appeal` that stays when the item's popularity changes."""
    leniency: Singles
    visibility: Floats
    popularity: Floats
    """The shares of engagement that visibility is balanced to give."""
    power: int
    """2, or 1 if users take what they look at whether they like it or not."""
    noise: VisibilityNoise
    belief: Belief
    tilt: float = 0.0
    """Appeal includes this much more of its log share, to make up for hits running out."""

    def liking(self, users: Ids, items: Ids) -> Floats:
        return self.given(self.taste.affinity(users, items), users, items).astype(np.float64)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        return self.given(self.taste.affinity_table(users, items), users[:, None], items)

    def ceiling(self, users: Array, items: Array) -> Array:
        """The most that liking counts for in coming across an item. The arguments broadcast."""
        of_users, of_items = self.plain_odds
        return of_users[users] * of_items[items]

    def rates(self, liking: Array, users: Array, items: Array) -> tuple[Array, Array]:
        """For a unit of visibility, how often pairs of this liking are come across, and taken."""
        found = np.minimum(liking, self.ceiling(users, items))
        return found, found * liking if self.power == 2 else found

    @cached_property
    def plain_odds(self) -> tuple[Array, Array]:
        """The users' and the items' factors of `MOST_LIFT` x the odds with no taste."""
        return MOST_LIFT * np.exp(self.leniency), np.exp(self.appeal.clip(-30, 30))

    @cached_property
    def log_shares(self) -> Singles:
        return centred_logs(self.popularity)

    def signs(self, users: Ids, items: Ids) -> Floats:
        """Pairs x what each of `Slopes` multiplies."""
        of_items = self.log_shares[items], self.belief.head[items], self.belief.breadth[items]
        affinity = self.taste.affinity(users, items)
        return np.column_stack(
            [np.ones(len(users)), *of_items, self.belief.activity[users], affinity]
        )

    def with_hidden(self, luck: RandomStream) -> "Preferences":
        """With a draw of what nothing has shown, of users' tastes and of items' appeal."""
        doubts = self.belief.doubts
        noise = ndtri(luck.of("appeal").uniform(first_ids(len(doubts))).clip(1e-9))
        # This mean keeps that of 1 / L, and with it the like rate of browsing.
        hidden = (doubts * noise + doubts**2 / 2).astype(np.float32)
        return replace(
            self,
            taste=self.taste.with_hidden(luck.of("taste")),
            appeal=self.appeal + hidden,
            own_appeal=self.own_appeal + hidden,
        )

    def for_items(self, templates: Ids) -> "Preferences":
        """For a catalogue whose item i is like this one's `templates[i]`."""
        taste, belief = self.taste.for_items(templates), self.belief
        head, breadth, doubts = (
            own[templates] for own in (belief.head, belief.breadth, belief.doubts)
        )
        belief = replace(belief, head=head, breadth=breadth, doubts=doubts)
        return replace(
            self,
            taste=taste,
            belief=belief,
            appeal=self.appeal[templates],
            own_appeal=self.own_appeal[templates],
            visibility=self.visibility[templates],
            popularity=self.popularity[templates],
            noise=self.noise[templates],
        )

    def for_users(self, templates: Ids) -> "Preferences":
        return replace(
            self,
            taste=self.taste.for_users(templates),
            leniency=self.leniency[templates],
            belief=replace(self.belief, activity=self.belief.activity[templates]),
        )

    def given(self, affinity: Array, users: Array, items: Array | slice = slice(None)) -> Array:
        """The liking of pairs whose affinity is known."""
        logits = self.strength * affinity
        logits += self.appeal[items]
        logits += self.leniency[users]
        return sigmoid(logits)


def centred_logs(shares: Array) -> Singles:
    """0 for the item of a typical engagement. However little an item gets, it has a floor."""
    shares = shares / (shares.sum() or 1)
    logs = np.log(shares.clip(FAINTEST / (np.count_nonzero(shares) or 1)))
    centred: Singles = (logs - shares @ logs).astype(np.float32)
    return centred


def sigmoid(logits: Array) -> Array:
    """1 / (1 + exp(-logits)), which overwrites `logits`. It never quite reaches 0."""
    np.negative(logits, out=logits)
    np.exp(np.minimum(logits, 30, out=logits), out=logits)
    logits += 1
    np.reciprocal(logits, out=logits)
    return logits
