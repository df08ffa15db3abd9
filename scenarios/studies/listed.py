"""A log, and lists that some other system made from it, in one set of ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.ids import examples
from recloop.data.notes import describe_left_out, reading_notes
from recloop.data.recommendations import Recommendations
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.views import with_taste_groups
from recloop.people import follow_log
from recloop.scenarios.schema.effects import check_effects
from recloop.scenarios.schema.overrides import build_scenario
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.load import DataSource, load_data

ListsSource: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Listed:
    scenario: Scenario
    data: Dataset
    """Its items are what is recommended. It has the users and items that only the lists name."""
    table: Recommendations
    slots: Events
    notes: list[str]
    """How the log and the lists were read, and what was left out."""

    @classmethod
    def read(
        cls, command: str, data: DataSource, lists: ListsSource, *changes: Mapping[str, Any]
    ) -> "Listed":
        scenario = build_scenario({}, {"data.source": data}, *changes)
        check_effects(command, scenario)
        of_people = scenario.kind == "user-to-user"
        table = Recommendations.read(lists, scenario.data, of_people)
        log = load_data(scenario, table.slots)
        if "user.taste" in scenario.groups:
            log = with_taste_groups(log, scenario.popularity)
        log = follow_log(log) if of_people else log
        slots = table.slots.placed(log.users.index, log.items.index)
        for noun, listed, counts, ids in (
            ("user", slots.users, log.user_counts, log.users.index),
            ("creator" if of_people else "item", slots.items, log.item_counts, log.items.index),
        ):
            if not counts[listed].any():
                raise InputError(
                    f"the lists match no {noun} in the log: they have ids such as "
                    f"{examples(ids[pd.unique(listed)])}, "
                    f"and the log has {examples(ids[counts > 0])}"
                )
        notes = [*reading_notes(log), f"Read {table.read_as}."]
        if table.slots.left_out:
            notes.append(describe_left_out(table.slots.left_out, " of the lists"))
        table.rows.attrs = {"notes": notes}  # the rows that `rerank` returns keep them
        return cls(scenario, log, table, slots, notes)
