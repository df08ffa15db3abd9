"""All that is learnt about an audience from the starting log."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.answers import Answers
from recloop.agents.audience.belief import Doubt
from recloop.agents.audience.constants import APPEAL, LIKE_RATE, POSITION_BIAS
from recloop.agents.audience.engagement import EngagementTypeModel, RatingModel
from recloop.agents.audience.fitting import fit_over_time, fit_preferences, fit_through_creators
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.trends import TrendResponse
from recloop.agents.audience.truth import KnownLikes
from recloop.arrays import NONE, Array, Floats, first_ids
from recloop.core.catalogue import Catalogue
from recloop.core.people import starting_follows
from recloop.data.dataset import Dataset
from recloop.events import Events
from recloop.random_stream import RandomStream


@dataclass(frozen=True)
class AudienceParameters:
    """The audience's fitted parameters, shared by every arm and seed."""

    catalogue: Catalogue
    activity: "ActivityModel"
    preferences: Preferences
    ratings: RatingModel | None
    engagement_types: EngagementTypeModel | None
    prominence: Floats | None
    """Each item's weight in a feed, where users have feeds."""
    trends: TrendResponse
    doubt: Doubt
    calibrated: Preferences | None
    """The truth after a trial. The `preferences` then only steer browsing."""
    likes: KnownLikes | None
    """The real answers, where those are known."""
    settled: dict[str, float]
    """The value of each option that a scenario may leave unset."""
    hides: bool = True
    """Whether each seed adds its own draw of what the data does not show."""

    @classmethod
    def fit(
        cls,
        catalogue: Catalogue,
        activity: "ActivityModel",
        options: AudienceOptions,
        feeds: bool,
        pace: Array | None = None,
        over_time: bool = False,
        answers: Answers | None = None,
    ) -> "AudienceParameters":
        """`over_time` is for fitted dynamics on a log with times."""
        data, events = catalogue.data, catalogue.data.events
        pace = activity.pace if pace is None else pace
        # Only the starting items are fitted. Each later one takes after its template among them.
        starting, places = np.unique(catalogue.template_item, return_inverse=True)
        users = (
            first_ids(len(data.users))
            if catalogue.template_user is None
            else catalogue.template_user
        )
        shape, templates = (int(users.max()) + 1, len(starting)), places.astype(np.int32)
        if len(starting) < len(templates):
            events = replace(events, items=templates[events.items])
        answers, likes = answers or Answers(events), None
        if answers.likes:
            likes = KnownLikes.of(answers.likes, data, users, catalogue.template_item)
        if trial := answers.randomised:
            trial = trial.rows(~catalogue.new[trial.shown.items])
            shown = replace(trial.shown, items=templates[trial.shown.items])
            answers = Answers(events, None, replace(trial, shown=shown), answers.impressions)
        if catalogue.renewed:
            creators = data.creator_of[starting]
            fit = fit_through_creators(events, shape, creators, options, pace, answers)
        elif over_time:
            fit = fit_over_time(events, shape, options, answers)
        else:
            fit = fit_preferences(events, shape, options, pace, answers)
        doubt = Doubt(fit.calibrated or fit.logged)
        preferences = fit.logged.for_items(templates).for_users(users)
        calibrated = fit.calibrated and fit.calibrated.for_items(templates).for_users(users)
        ratings = engagement_types = None
        if events.ratings is not None:
            ratings = RatingModel.fit(events, events.ratings, shape)
            ratings = replace(
                ratings,
                user_levels=ratings.user_levels[users],
                item_levels=ratings.item_levels[templates],
            )
        if events.types is not None:
            engagement_types = EngagementTypeModel.fit(
                events, events.types, len(data.engagement_types), shape
            )
            engagement_types = EngagementTypeModel(
                engagement_types.user_shares[users], engagement_types.item_lifts[templates]
            )
        weights = data.item_counts[catalogue.template_item] * 1.0
        feed = _prominence(data, weights, preferences) if feeds else None
        trends = TrendResponse.fit(preferences, data.events, starting)
        settled = {
            "like_rate": options.like_rate or LIKE_RATE,
            "appeal": APPEAL,
            "position_bias": answers.position_bias or POSITION_BIAS,
        }
        details = ratings, engagement_types, feed, trends
        return cls(catalogue, activity, preferences, *details, doubt, calibrated, likes, settled)

    def draw(self, luck: RandomStream) -> tuple[Preferences, Preferences | None]:
        """One seed's `preferences` and `calibrated`."""
        known = self.preferences
        if not self.hides:
            return known, self.calibrated
        calibrated = self.calibrated and self.calibrated.with_hidden(luck)
        return self.trends.made_up_for(known.with_hidden(luck), known), calibrated

    def liking_more(self, shift: float) -> "AudienceParameters":
        """With the log odds of all that users come across raised by this much."""
        known = self.preferences
        raised = self.trends.made_up_for(replace(known, appeal=known.appeal + shift), known)
        trends = replace(
            self.trends, level=self.trends.level + shift, like_odds=self.trends.like_odds + shift
        )
        return replace(self, preferences=raised, trends=trends)

    def as_fitted(self) -> "AudienceParameters":
        """For a forecast of single pairs in browsing, to which hidden draws only add noise."""
        return replace(self, hides=False, calibrated=None, likes=None)

    def settle(self, options: AudienceOptions) -> AudienceOptions:
        """With the fitted value for each option that is not set."""
        unset = {name: own for name, own in self.settled.items() if getattr(options, name) is None}
        return options.model_copy(update=unset)


@dataclass(frozen=True)
class ActivityModel:
    """Who visits, and how much they engage when they do."""

    chance: Floats
    """Each user's chance of visiting in a round."""
    events_per_visit: Floats | None = None
    """Each user's mean engagements in a visit. Without it, a visit is one page."""

    @classmethod
    def fit(cls, events: Events, times: Floats, n_users: int, seconds: float) -> "ActivityModel":
        """Cut the log into rounds of this length, and count each user's visits and events."""
        rounds = ((times - times.min()) // seconds).astype(np.int32)
        visits = np.bincount(Events(events.users, rounds).distinct().users, minlength=n_users)
        # A log's last round is seldom whole, so the count of rounds is a fraction.
        length = max(float(np.ptp(times)) / seconds, 1e-9)
        chance = np.minimum(visits / length, 1)
        pace = np.bincount(events.users, minlength=n_users) / length
        return cls(chance, np.divide(pace, chance, out=np.zeros(n_users), where=chance > 0))

    @property
    def pace(self) -> Floats | None:
        return None if self.events_per_visit is None else self.chance * self.events_per_visit


def _prominence(data: Dataset, weights: Floats, preferences: Preferences) -> Floats:
    """How often each item comes up in a feed, so that its engagement there goes with `weights`."""
    followers = np.bincount(starting_follows(data).items, minlength=len(data.creators))
    sample = data.events[:: 1 + len(data.events) // 10_000]
    affinity = np.full(len(weights), preferences.taste.affinity(sample.users, sample.items).mean())
    liking = preferences.given(affinity, sample.users[len(sample) // 2]) ** (preferences.power - 1)
    return np.where(data.creator_of != NONE, weights / (followers[data.creator_of] + 1) / liking, 0)
