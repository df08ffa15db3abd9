"""A run's impressions and events. Runs repeat exactly, so these are made again, not stored."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from recloop.arrays import Array, Mask
from recloop.core.contracts import Round
from recloop.core.impressions import Impressions
from recloop.data.export import with_ids
from recloop.errors import InputError
from recloop.events import Events
from recloop.results.results import Rows
from recloop.results.run import Run
from recloop.scenarios.runner.load import load_data
from recloop.scenarios.runner.loop import SharedFit, replicate
from recloop.scenarios.runner.plan import Task
from recloop.scenarios.runner.prepare import prepare


class RowCollector:
    """Is shown each round of a run, and keeps only what its rows need."""

    def __init__(self, fit: SharedFit, level: str) -> None:
        self._listed, self._items = (own.catalogue.data for own in (fit.truth[0], fit.truth[-1]))
        self._level = level
        self._rounds: list[tuple[Impressions, Events | None]] = []

    def __call__(self, outcome: Round) -> None:
        self._rounds.append((outcome.impressions, outcome.reading and outcome.reading[1].engaged))

    def rows(self) -> Rows:
        impressions, events = [], []
        for own, read in self._rounds:
            when = {"round": own.round, "time": np.nan if own.time is None else own.time}
            shown = with_ids(self._listed, Events(own.users, own.items), "item")
            ranks = pd.Series(own.ranks, dtype="Int32").where(own.listed)
            more = {"rank": ranks, "source": _source(own.listed), "adopted": own.adopted}
            impressions.append(shown.assign(**when, **more, engaged=own.engaged))
            engaged = with_ids(self._listed, own.engagements, "item")
            events.append(engaged.assign(**when, level=self._level, source=_source(own.from_lists)))
            if read is not None:
                events.append(
                    with_ids(self._items, read, "item").assign(
                        **when, level="item", source="browsing"
                    )
                )
        first, second = (pd.concat(parts, ignore_index=True) for parts in (impressions, events))
        return _in_order(first), _in_order(second)


def replay(tasks: Mapping[str, Task], open_run: Callable[[str], Run], key: str) -> Rows:
    task = tasks[key]
    with threadpool_limits(1):
        fit = SharedFit.of(task.scenario, prepare(task.scenario, load_data(task.scenario), "run"))
        collector = RowCollector(fit, task.scenario.level)
        again = replicate(fit, task.scenario, task.arm, task.seed, collector)
    if not np.array_equal(again.history["value"], open_run(key).history["value"], equal_nan=True):
        raise InputError(
            f"{task.arm.name} no longer gives the numbers of this study. "
            "The data, code or machine has changed, or a plug-in does not repeat."
        )
    return collector.rows()


def _source(listed: Mask) -> Array:
    return np.where(listed, "list", "browsing")


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    return table[["round", "time", *table.columns.drop(["round", "time"])]]
