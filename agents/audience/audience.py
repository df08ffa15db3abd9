"""How the simulated users behave in a round: a position-based click model over fitted tastes."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from recloop.agents.audience import motives
from recloop.agents.audience.browsing import Finding, browse_until, mix_in_source
from recloop.agents.audience.choice import Opinions, attention, look, take
from recloop.agents.audience.constants import ROOM_FOR_ANSWERS
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.parameters import AudienceParameters
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.sessions import plan_pages, without_seen
from recloop.agents.audience.truth import AsLogged, following
from recloop.agents.base import Component
from recloop.arrays import NONE, Array, Counts, Floats, Ids, Mask, first_ids
from recloop.core.contracts import Feedback, Pages, Visit, page_keys
from recloop.core.state import Inventory, State
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.lists import Lists

_ALL = np.ones(motives.MOTIVES, np.int64)  # a product is faster than a sum over short rows


class Audience(Component):
    """Users who engage with an item if they look at it and like it.

    A subclass may replace `liking`, `visitors`, `browse` or `respond`.
    """

    Options = AudienceOptions

    def join(self, parameters: AudienceParameters, state: State, inventory: Inventory) -> None:
        """Take part in one run, as the users who meet this inventory."""
        self.parameters = parameters
        self.preferences, self._calibrated = parameters.draw(self.luck.of("hidden"))
        self._followed: Preferences | None = None
        self._state, self._inventory = state, inventory
        noise = self.preferences.noise.draw(self.luck.of("fortune"))
        self._visibility: Floats = self.preferences.visibility * noise

    @property
    def decides_for_itself(self) -> bool:
        """Whether a subclass says what comes of a list. It is then shown every page, one by one."""
        return type(self).respond is not Audience.respond

    def attend(self, attention: Floats) -> None:
        """From now on, browse so that each item gets engagement at about this rate."""
        self.preferences = self.parameters.trends.applied_to(self.preferences, attention)
        self._visibility = self.preferences.visibility

    def liking(self, users: Ids, items: Ids) -> Floats:
        """For each pair, the chance that the user likes the item. An old favourite has 1."""
        liking = (self.parameters.likes or self._believed).liking(users, items)
        if not self._inventory.repeats:
            return liking
        return np.maximum(liking, ~self._inventory.untried.allows(users, items))

    def liking_table(self, users: Ids, items: Ids) -> Array:
        """The same, for users x items."""
        if type(self).liking is not Audience.liking:
            pairs = np.repeat(users, len(items)), np.tile(items, len(users))
            return self.liking(*pairs).reshape(len(users), len(items))
        liking = (self.parameters.likes or self._believed).liking_table(users, items)
        if not self._inventory.repeats:
            return liking
        return np.maximum(liking, replace(self._inventory.untried, live=items).table(users) == 0)

    def doubt_about(self, taken: Events, worth: Floats) -> tuple[Floats, Floats] | None:
        """How the worth of these engagements rests on each thing that is unsure about liking.

        With it, what a trial's pair would tell of each. None unless they came of the fitted
        liking, whose doubt is the only one that is known.
        """
        own = self.decides_for_itself or type(self).liking is not Audience.liking
        if own or self.parameters.likes or self.options.choice == "rank":
            return None
        slack = worth * (1 - self.liking(taken.users, taken.items))
        doubt = self.parameters.doubt
        return doubt.sensitivity(self._believed, taken, slack), doubt.information

    def visitors(self, luck: RandomStream) -> Ids:
        """Who comes in the round that has this stream, in ascending order."""
        demand = self._inventory.demand
        chances = self.parameters.activity.chance if demand is None else demand @ _ALL > 0
        chances = chances * self.options.visiting
        everyone = first_ids(len(chances))
        return everyone[luck.of("visit").uniform(everyone) < chances]

    def browse(self, visit: Visit, k: int) -> Lists:
        """The page of items that each visitor would come across alone."""
        fitted = self._inventory.demand is not None
        repeats = self._inventory.repeats and not fitted
        exploring = self._among_untried(visit) if repeats else visit
        finding = Finding(self, self.preferences)
        if self._calibrated and type(self).liking is Audience.liking:
            steered = AsLogged(
                self.preferences, self._believed, self.parameters.likes, self._private
            )
            finding = Finding(steered, self.preferences, ROOM_FOR_ANSWERS)
        pages = finding.browse(exploring, k, self._visibility, long=fitted)
        if repeats and (spent := ~pages.filled[:, -1]).any():  # who have tried everything
            again = replace(visit, users=visit.users[spent])
            pages.items[spent] = finding.browse(again, k, self._visibility).items
        if self.parameters.prominence is not None:
            self._add_feed(pages, visit, self.parameters.prominence)
        if repeats:
            self._add_favourites(pages, visit)
        return pages

    def respond(self, visit: Visit, lists: Lists) -> Feedback:
        """Follow the lists or browse, look, and engage."""
        if (pages := visit.pages) is not None:
            adopted = pages.followed & lists.filled[:, 0]
            items = np.where(pages.followed[:, None], lists.items, pages.items)
            allowed = visit.eligibility.allows(pages.users.repeat(items.shape[1]), items.ravel())
            items[~allowed.reshape(items.shape)] = NONE
            return self._read(replace(pages, items=items), adopted, self._inventory.visit.luck)
        adopted = visit.luck.of("adopt").uniform(visit.users) < self.options.adoption
        return self._visit(visit, lists, adopted)

    def go_alone(self, visit: Visit, k: int) -> Feedback:
        """A round in which no items are recommended."""
        if visit.pages is not None:
            nothing = self._read_alone(visit.pages[first_ids(0)], visit.luck)
            return self.finish(visit, np.ones(len(visit.pages), bool), nothing)
        no_lists = Lists(visit.users, np.full((len(visit.users), k), NONE, np.int32))
        return self._visit(visit, no_lists, np.zeros(len(visit.users), bool))

    def plan(self, visit: Visit, k: int) -> Pages:
        """The pages that the visitors' demand takes, and which of them they take from a list."""
        assert self._inventory.demand is not None
        demand = self._inventory.demand[visit.users]
        wanted = demand[:, motives.DISCOVERY] + ~demand.any(axis=1)  # a subclass may send anyone
        if self.decides_for_itself:
            wanted += demand[:, motives.FOLLOW_BACK :].sum(axis=1)
        return self._plan(
            self._among_untried(visit) if self._inventory.repeats else visit, wanted, k
        )

    def finish(self, visit: Visit, unlisted: Mask, so_far: Feedback) -> Feedback:
        """The rest of each visit, after its lists: the `unlisted` pages, and what needs no page."""
        assert visit.pages is not None
        assert self._inventory.demand is not None
        own = without_seen(visit.pages[unlisted], visit.pages[~unlisted], so_far.looked)
        rest, demand = self._read_alone(own, visit.luck), self._inventory.demand[visit.users]
        if self.decides_for_itself or not demand[:, motives.REPEAT :].any():
            return rest
        so_far = Feedback.join([so_far, rest])
        history = so_far.engaged.added_to(self._inventory.untried.barred)
        engaged, missing = motives.follow_motives(
            visit, demand, history, self.preferences.popularity
        )
        if self.parameters.likes or type(self).liking is not Audience.liking:  # may rule some out
            pairs = engaged.users, engaged.items
            draws = visit.luck.of("own liking").uniform(*pairs)
            engaged = engaged[draws * Audience.liking(self, *pairs) < self.liking(*pairs)]
        parts = [rest, replace(rest, looked=engaged, engaged=self._in_detail(engaged))]
        if missing.any():  # people whom the graph did not hold, so that they are browsed for
            unseen = visit.eligibility.among(visit.users, Events.join([so_far.looked, engaged]))
            more = Visit(visit.number, visit.users, unseen, visit.luck.of("missing"))
            parts.append(self._read_alone(self._plan(more, missing, own.items.shape[1]), more.luck))
        return Feedback.join(parts)

    def browse_until(self, visit: Visit, wanted: Counts) -> tuple[Events, Events]:
        """What visitors look at and engage with, browsing alone until each has `wanted`."""

        def takes(seen: Events) -> Mask:
            return self._opinions(seen).liked | (self.options.choice == "rank")

        return browse_until(visit, wanted, self.browse, takes, self._inventory.repeats)

    @property
    def _believed(self) -> Preferences:
        """With what any trial has shown."""
        if self._calibrated and self._followed is not self.preferences:
            self._calibrated = following(self._calibrated, self.preferences)
            self._followed = self.preferences
        return self._calibrated or self.preferences

    @cached_property
    def _private(self) -> RandomStream:
        """The private part of liking is fixed for the pair: asking again gets the same answer."""
        return self.luck.of("private liking")

    def _among_untried(self, visit: Visit) -> Visit:
        """The visit without the users' old favourites."""
        untried = replace(self._inventory.untried, live=visit.eligibility.live)
        return replace(visit, eligibility=untried)

    def _plan(self, visit: Visit, wanted: Counts, k: int) -> Pages:
        def read(pages: Lists, keys: Counts) -> tuple[Mask, Mask]:
            looked = pages.filled
            if self.options.choice != "clicks":  # the others take one item a page at most
                looked = look(pages, keys, np.ones(len(keys)), self.options, visit.luck)
            opinions = self._opinions(pages.slots(looked))
            return looked, take(keys, looked, opinions, self.options, visit.luck)

        return plan_pages(visit, wanted, k, self.browse, read, self.options, self.options.like_rate)

    def _read(self, pages: Pages, adopted: Mask, luck: RandomStream) -> Feedback:
        shown, keys = Lists(pages.users, pages.items), page_keys(pages.users, pages.numbers)
        looked = pages.looked & shown.filled
        seen = shown.slots(looked)
        taken = take(keys, looked, self._opinions(seen), self.options, luck)
        engaged = self._in_detail(shown.slots(taken).distinct())
        return Feedback(adopted, taken & adopted[:, None], seen, engaged)

    def _read_alone(self, pages: Pages, luck: RandomStream) -> Feedback:
        """With no rows for lists, since there were none."""
        feedback = self._read(pages, np.zeros(len(pages), bool), luck)
        return replace(feedback, adopted=feedback.adopted[:0], taken=feedback.taken[:0])

    def _add_feed(self, pages: Lists, visit: Visit, prominence: Floats) -> None:
        """A feed holds the live items of those whom the user follows, and what they reposted."""
        data, state, eligibility = self.parameters.catalogue.data, self._state, visit.eligibility
        assert state.followable
        live = eligibility.live[prominence[eligibility.live] > 0]
        posted = Events(data.creator_of[live], live)
        if reposts := state.reposts:
            posted = Events.join([posted, reposts[eligibility.columns[reposts.items] != NONE]])
        offers = posted.matrix((len(data.creators), len(data.items)), prominence[posted.items])
        follows = state.followable.barred
        mix_in_source(pages, visit, self.options.feed, follows, offers, visit.luck.of("feed"))

    def _add_favourites(self, pages: Lists, visit: Visit) -> None:
        """Users return to their own history about as often as they did in the starting log."""
        data, live = self.parameters.catalogue.data, visit.eligibility.live
        repeats, like_rate = data.repeats / len(data.events), self.options.like_rate
        # An old favourite is always liked, so it needs fewer slots than its share of engagement.
        share = repeats * like_rate / (1 - repeats + repeats * like_rate)
        themselves = Events(live, live).matrix((len(data.items),) * 2)
        history = self._inventory.untried.barred
        mix_in_source(pages, visit, share, history, themselves, visit.luck.of("habit"))

    def _visit(self, visit: Visit, lists: Lists, adopted: Mask) -> Feedback:
        k = lists.items.shape[1]
        pages = Lists(visit.users, lists.items.copy())
        pages.items[~adopted] = self.browse(replace(visit, users=visit.users[~adopted]), k).items
        care, more = self._effort(visit, k)
        looked = look(pages, pages.users, care, self.options, visit.luck)
        seen = pages.slots(looked)
        taken = take(pages.users, looked, self._opinions(seen), self.options, visit.luck)
        engaged = pages.slots(taken)
        if more.any():
            repeats = self._inventory.repeats
            unseen = visit.eligibility if repeats else visit.eligibility.without(seen)
            also_seen, also_engaged = self.browse_until(replace(visit, eligibility=unseen), more)
            seen, engaged = Events.join([seen, also_seen]), Events.join([engaged, also_engaged])
        return Feedback(adopted, taken & adopted[:, None], seen, self._in_detail(engaged))

    def _effort(self, visit: Visit, k: int) -> tuple[Floats, Counts]:
        """How closely each visitor reads their page, and how many engagements they seek after."""
        if self.parameters.activity.events_per_visit is None:
            return np.ones(len(visit.users)), np.zeros(len(visit.users), np.int64)
        own = self.browse(visit, k)
        liked = np.ones(own.items.shape)
        if self.options.choice != "rank":
            liked[own.filled] = self._opinions(own.slots()).liking
        from_page = (liked * own.filled) @ attention(k, self.options) + 1e-9
        if self.options.choice == "logit":
            from_page = from_page / (1 - liked.mean(axis=1) + from_page)
        wanted = self.parameters.activity.events_per_visit[visit.users]
        more = np.maximum(wanted - from_page, 0) + visit.luck.of("more").uniform(visit.users)
        return np.minimum(wanted / from_page, 1), more.astype(np.int64)

    def _opinions(self, seen: Events) -> Opinions:
        private = self._private.uniform(seen.users, seen.items)
        return Opinions(self.liking(seen.users, seen.items), private)

    def _in_detail(self, engaged: Events) -> Events:
        """With the rating and the type of each, where the log has those."""
        if ratings := self.parameters.ratings:
            delight = self._opinions(engaged).delight
            engaged = replace(engaged, ratings=ratings.give(engaged, delight))
        if types := self.parameters.engagement_types:
            draws = self.luck.of("type").uniform(engaged.users, engaged.items)
            engaged = replace(engaged, types=types.give(engaged, draws))
        return engaged
