"""What all runs on one log and one audience have in common, worked out once."""

from dataclasses import dataclass

from recloop.agents.audience.fitting import fit_preferences
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.ratings import Ratings
from recloop.data.dataset import Dataset
from recloop.metrics.views import View, make_views
from recloop.scenarios.schema.scenario import Scenario


@dataclass(frozen=True)
class Stage:
    data: Dataset
    views: list[View]
    preferences: Preferences
    ratings: Ratings | None

    @classmethod
    def prepare(cls, scenario: Scenario, data: Dataset) -> "Stage":
        events = data.events
        return cls(
            data,
            make_views(data, scenario.popularity, scenario.groups),
            fit_preferences(events, data.shape, scenario.audience),
            None if events.ratings is None else Ratings.fit(events, events.ratings, data.shape),
        )
