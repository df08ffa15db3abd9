"""All that is learnt about an audience from the starting log."""

from dataclasses import dataclass, replace

import numpy as np

from recloop.agents.audience.fitting import fit_preferences, fit_through_creators
from recloop.agents.audience.follow_graph import prominence
from recloop.agents.audience.manners import Manners
from recloop.agents.audience.options import AudienceOptions
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.ratings import Ratings
from recloop.agents.audience.routine import Routine
from recloop.arrays import Array, Floats
from recloop.catalogue import Catalogue


@dataclass(frozen=True)
class Portrait:
    """It is the same for every arm and seed."""

    catalogue: Catalogue
    routine: Routine
    preferences: Preferences
    ratings: Ratings | None
    manners: Manners | None
    prominence: Floats | None
    """Each item's weight in a feed, where users have feeds."""

    @classmethod
    def fit(
        cls,
        catalogue: Catalogue,
        routine: Routine,
        options: AudienceOptions,
        feeds: bool,
        pace: Array | None = None,
    ) -> "Portrait":
        data, events = catalogue.data, catalogue.data.events
        pace = routine.pace if pace is None else pace
        # Only the starting items are fitted. Each later one takes after its model among them.
        starting, places = np.unique(catalogue.models, return_inverse=True)
        shape, models = (len(data.users), len(starting)), places.astype(np.int32)
        if len(starting) < len(models):
            events = replace(events, items=models[events.items])
        if catalogue.renewed:
            preferences = fit_through_creators(
                events, shape, data.creator_of[starting], options, pace
            )
        else:
            preferences = fit_preferences(events, shape, options, pace)
        preferences = preferences.for_items(models)
        ratings = manners = None
        if events.ratings is not None:
            ratings = Ratings.fit(events, events.ratings, shape)
            ratings = replace(ratings, item_levels=ratings.item_levels[models])
        if events.types is not None:
            manners = Manners.fit(events, events.types, len(data.engagement_types), shape)
            manners = replace(manners, item_lifts=manners.item_lifts[models])
        weights = data.item_counts[catalogue.models] * 1.0
        feed = prominence(data, weights, preferences) if feeds else None
        return cls(catalogue, routine, preferences, ratings, manners, feed)
