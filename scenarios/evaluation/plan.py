"""From a scenario to the fits that its one-shot study needs. All refusals come from here."""

from dataclasses import dataclass, replace
from typing import Any

from recloop.agents.models.oracle import Oracle
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.metrics.views import check_groups
from recloop.people import follow_log
from recloop.scenarios.evaluation.tuning import (
    Choices,
    choices_for,
    tunes,
    tuning_grid,
    tuning_metric,
)
from recloop.scenarios.schema.arms import Arm, resolve_arms, resolve_tracked
from recloop.scenarios.schema.effects import check_effects
from recloop.scenarios.schema.grid import grid_points, labelled
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.keys import digest
from recloop.scenarios.studies.shelf import Shelf, data_key
from recloop.scenarios.studies.stage import attributes_read, attributes_shown


@dataclass(frozen=True)
class Entry:
    """One arm at one point of the grid."""

    point: dict[str, Any]
    scenario: Scenario
    data: Dataset
    arm: Arm
    choices: Choices
    loaded: Dataset
    attributes: set[str]

    @property
    def setting(self) -> str:
        """Entries that agree on this share a split."""
        shared = self.scenario.model_dump(
            include={"k", "groups", "popularity", "evaluate", "track", "metrics"}
        )
        return digest([self.data.checksum, shared])


def plan_entries(scenario: Scenario) -> list[Entry]:
    points = [(point, local, _arms(local)) for point, local in grid_points(scenario)]
    check_effects("evaluate", scenario, [local for _, local, _ in points])
    for key in tuning_grid(scenario):
        if key in scenario.grid:
            raise InputError(f"{key} is both tuned and in the grid. Choose one.")
        if not any(arm.model and tunes(key, arm.model) for arm in points[0][2]):
            raise InputError(f"evaluate.tune: {key} is not an option of any arm's model")
    entries: list[Entry] = []
    logs: dict[str, tuple[Dataset, Dataset]] = {}
    shelf = Shelf()
    for point, local, arms in points:
        if (source := data_key(local)) not in logs:
            logs[source] = shelf.load(local), _listed(local, shelf.load(local))
        loaded, data = logs[source]
        for key in local.groups:
            check_groups(data, key)
        for arm in arms:
            assert arm.model
            choices = choices_for(local, arm.model)
            parts = [*arm.parts.values(), *(model for _, model in choices), *resolve_tracked(local)]
            read = attributes_shown(local, data) | attributes_read(parts, loaded, data)
            entries.append(
                Entry(labelled(point, scenario), local, data, arm, choices, loaded, read)
            )
    return entries


def in_sample_entry(entry: Entry) -> Entry:
    """The entry on the data that its in-sample row uses."""
    lowest, events = (
        entry.scenario.evaluate.in_sample_min_rating.get(entry.arm.name),
        entry.data.events,
    )
    if lowest is None:
        return entry
    if events.ratings is None or events.ratings.max() < lowest:
        raise InputError(
            f"evaluate.in_sample_min_rating: the log has no rating of {lowest:g} or more"
        )
    return replace(entry, data=replace(entry.data, events=events[events.ratings >= lowest]))


def _arms(scenario: Scenario) -> list[Arm]:
    """The control is left out: it needs an audience, and here there is none."""
    arms = [arm for arm in resolve_arms(scenario) if arm.model and arm.name in scenario.arms]
    options = scenario.evaluate
    tuning_metric(scenario)
    if not arms:
        raise InputError("evaluate needs an arm with a model, as in --arm als")
    if options.in_sample and options.form != "lists":
        raise InputError('evaluate.in_sample needs evaluate.form = "lists"')
    for arm in arms:
        if arm.model and arm.model.builder is Oracle:
            raise InputError("oracle asks the simulated audience, which evaluate does not have")
        if arm.reranker and options.form == "engagement":
            raise InputError(
                f'arm "{arm.name}": predicting engagement makes no lists to re-rank. '
                'Leave it out with --arm, or set evaluate.form = "lists"'
            )
    return arms


def _listed(scenario: Scenario, data: Dataset) -> Dataset:
    """The log of what is recommended. For people, that is the follows, which have no rating."""
    if scenario.kind == "item-to-user":
        return data
    follows = follow_log(data)
    return replace(follows, events=replace(follows.events, ratings=None))
