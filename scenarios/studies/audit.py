"""The bias of lists from any system, against raw, with no simulation."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from recloop.arrays import NONE
from recloop.data.dataset import Dataset
from recloop.eligibility import Eligibility
from recloop.events import Events
from recloop.luck import Luck
from recloop.metrics.calibration import list_metrics
from recloop.metrics.definitions import MARGIN
from recloop.metrics.meter import spread_of
from recloop.metrics.sparsity import split_half_gap
from recloop.metrics.spread import Reading, with_values
from recloop.metrics.views import View, levels_of, make_views
from recloop.report.sentences import plural
from recloop.scenarios.evaluation.trial import tracked_readings
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.listed import Listed, ListsSource
from recloop.scenarios.studies.load import DataSource
from recloop.world import starting_eligibility

_STRAY_REPEATS = 0.01


def audit(
    data: DataSource, lists: ListsSource, *, set: Mapping[str, Any] | None = None, **settings: Any
) -> pd.DataFrame:
    """Every bias metric of `lists`, as rows of `level, group, metric, value, raw`.

    `data` is the log that they were made from, and `lists` a table of `user, item`. `set` and the
    other keywords change the scenario, as in `groups=["user.gender"]`. With `k`, each list is cut
    to its best by `rank` or `score`. What the reader should know is in `.attrs["notes"]`.
    """
    listed = Listed.read("audit", data, lists, settings, set or {})
    scenario, log, slots = listed.scenario, listed.data, listed.slots
    if "k" in scenario.model_fields_set:
        order, places = listed.table.best_first(slots, Luck.of_seed(scenario.seed).of("ties"))
        slots = slots[order[places < scenario.k]]

    seen = 1 - Eligibility.apart_from(log.matrix()).allows(slots.users, slots.items).mean()
    stated = "repeats" in scenario.audience.model_fields_set
    repeats = scenario.audience.repeats if stated else bool(seen > _STRAY_REPEATS)
    eligibility = starting_eligibility(log, repeats)
    levels = levels_of(log, scenario.kind == "user-to-user" or log.bare)
    table = pd.DataFrame(
        [
            (view.level, view.group, name, float(reading.value), float(reading.raw))
            for view in make_views(log, scenario.popularity, scenario.groups, levels)
            for name, reading in _read(scenario, view, log, slots, eligibility).items()
        ],
        columns=["level", "group", "metric", "value", "raw"],
    )
    table.attrs["notes"] = [*listed.notes, *_notes(log, slots, seen, repeats)]
    return table


def _read(
    scenario: Scenario, view: View, log: Dataset, slots: Events, eligibility: Eligibility
) -> dict[str, Reading]:
    spread = spread_of(view, np.unique(slots.users), eligibility, slots)
    readings = spread.read(view.standing, of_lists=True) | tracked_readings(
        scenario, log, view, spread
    )
    return with_values(readings, list_metrics(slots[view.includes(slots)], view))


def _notes(log: Dataset, slots: Events, seen: float, repeats: bool) -> Iterator[str]:
    users = np.unique(slots.users)
    yield f"{plural(len(slots), 'slot')} in the lists of {plural(len(users), 'user')}."
    if (new := log.item_counts[slots.items] == 0).any():
        yield (
            f"New, with no event in the log: {plural(len(np.unique(slots.items[new])), 'item')} in "
            f"{new.mean():.1%} of slots. New items join the catalogue, in the tail."
        )
    if strangers := int((log.user_counts[users] == 0).sum()):
        yield f"With no history, and so with everyone's profile: {plural(strangers, 'user')}."
    if len(log.creators) and (unknown := np.mean(log.creator_of[slots.items] == NONE)):
        yield f"{unknown:.1%} of slots have no known creator, and count only as items."
    if twice := len(slots) - len(slots.distinct()):
        yield f"Listed again for the same user, and counted again: {plural(twice, 'slot')}."
    yield (
        f"{seen:.1%} of slots hold what the user already had, and raw "
        f"{'allows such repeats' if repeats else 'draws only from what they did not'}."
    )
    if (gap := split_half_gap(log.item_counts)) > MARGIN:
        yield f"The log is so sparse that raw Gini is about {gap:.2f} too high."
