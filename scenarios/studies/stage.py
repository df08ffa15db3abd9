"""What all runs on one log and one audience have in common, worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from recloop.agents.audience.fitting import fit_preferences
from recloop.agents.audience.preferences import Preferences
from recloop.agents.audience.ratings import Ratings
from recloop.data.dataset import Dataset
from recloop.data.facts import facts
from recloop.luck import Luck
from recloop.metrics.views import View, make_views
from recloop.scenarios.schema.arms import Arm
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


def stage_settings(scenario: Scenario) -> dict[str, Any]:
    """Scenarios that agree on these, and on their data, can share one `Stage`."""
    settings = scenario.model_dump(include={"kind", "groups", "popularity"})
    return settings | scenario.audience.model_dump(include={"like_rate", "appeal"})


def vet(scenario: Scenario, data: Dataset, arms: Sequence[Arm]) -> dict[str, Any]:
    """Refuse a scenario that does not suit its data, or return the facts for the manifest."""
    for key in scenario.groups:
        data.attribute(key)
    for arm in arms:
        for part in arm.parts.values():
            part.build(Luck.of_seed(0)).check(data)
    return facts(data, scenario.popularity)
