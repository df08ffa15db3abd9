"""What all runs on one log and one audience have in common, worked out once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recloop.agents.audience.options import FITTED_WITH
from recloop.agents.audience.portrait import Portrait
from recloop.data.dataset import Dataset
from recloop.data.facts import facts
from recloop.errors import InputError
from recloop.luck import Luck
from recloop.metrics.views import View, check_groups, levels_of, make_views
from recloop.scenarios.schema.arms import Arm, Part, resolve_tracked
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.advice import advice
from recloop.scenarios.studies.setting import Setting
from recloop.words import telling_words

_ALWAYS_READ = {"title", "name", "text", "language", "available_from", "available_until"}


@dataclass(frozen=True)
class Scene:
    """One catalogue: how the users behave towards it, and how it is measured."""

    portrait: Portrait
    views: list[View]


@dataclass(frozen=True)
class Stage:
    data: Dataset
    """What the platform starts from. Its items are what is recommended."""
    listed: Scene
    read: Scene | None
    """Where people are recommended, the items that following them brings."""

    @classmethod
    def prepare(cls, scenario: Scenario, data: Dataset) -> "Stage":
        setting = Setting.of(scenario, data)
        options, people, items = scenario.audience, setting.people, setting.items
        scenes = []
        if people:
            portrait = Portrait.fit(
                people, setting.routine_with(people), options.for_people(), feeds=False
            )
            groups = [key for key in scenario.groups if not key.startswith("item.")]
            scenes.append(
                Scene(
                    portrait,
                    make_views(people.data, scenario.popularity, groups, ["creator"], people),
                )
            )
        if items:
            feeds = people is not None or items.data.follows is not None
            levels = ["item"] if people else levels_of(data, of_people=False)
            views = make_views(items.data, scenario.popularity, scenario.groups, levels, items)
            scenes.append(
                Scene(Portrait.fit(items, setting.routine_with(items), options, feeds), views)
            )
        # Worked out here, these travel to each worker and are not worked out again.
        _ = setting.training.checksum, setting.training.matrix(by_item=True)
        return cls(setting.training, scenes[0], scenes[1] if len(scenes) > 1 else None)


def stage_settings(scenario: Scenario) -> dict[str, Any]:
    """Scenarios that agree on these, and on their data, can share one `Stage`."""
    keys = {"kind", "groups", "popularity", "catalogue", "round", "rounds", "resample"}
    return scenario.model_dump(include=keys) | scenario.audience.model_dump(include=FITTED_WITH)


def vet(
    scenario: Scenario, data: Dataset, arms: Sequence[Arm]
) -> tuple[dict[str, Any], dict[str, set[str]]]:
    """Refuse a scenario that does not suit its data.

    Or return the facts for the manifest, and by arm the attributes that its runs depend on.
    """
    setting = Setting.of(scenario, data)
    for key in scenario.groups:
        check_groups((setting.items or setting.listed).data, key)
    tracked = attributes_read(resolve_tracked(scenario), data, setting.training)
    read = {
        arm.name: tracked | attributes_read(arm.parts.values(), data, setting.training)
        for arm in arms
    }
    new_items = bool(setting.listed.new.any())
    if scenario.decompose and new_items:
        raise InputError(
            "decompose needs a catalogue with no new items: a frozen model knows nothing of them"
        )
    found = facts((setting.items or setting.listed).at_start(), scenario.popularity)
    if setting.people:
        follows = facts(setting.people.at_start(), scenario.popularity)
        found |= {"follows": follows["interactions"]} | {
            key: follows[key] for key in ("split_half_gap", "seconds")
        }
    if setting.items and data.events.types is not None:
        counts = np.array(data.events.type_counts(len(data.engagement_types)))
        found["engagement_mix"] = dict(
            zip(data.engagement_types, (counts / np.sum(counts)).tolist(), strict=True)
        )
    return found | {
        "new_items": new_items,
        "words": telling_words(data),
        "checksum": data.checksum,
        "advice": advice(scenario, setting),
    }, read


def attributes_read(parts: Iterable[Part], *logs: Dataset) -> set[str]:
    """Check that the parts suit the last of the logs, and find what they read in any."""
    read: set[str] = set()
    for part in parts:
        component = part.build(Luck.of_seed(0))
        component.check(logs[-1])
        read = read.union(*map(component.attributes, dict.fromkeys(logs)))
    return read


def attributes_shown(scenario: Scenario, data: Dataset) -> set[str]:
    """The columns that a study uses whatever its arms: to group, to name and to schedule."""
    shown = {key.partition(".")[2] for key in scenario.groups} | _ALWAYS_READ
    return (
        shown
        if scenario.audience.type is None
        else {key.partition(".")[2] for key in data.attribute_keys()}
    )
