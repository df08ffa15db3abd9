"""What the two forms of the study have in common."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from recloop.arrays import Mask
from recloop.data.dataset import Dataset
from recloop.data.splits import after_a_cut, latest_of_each_user
from recloop.errors import InputError
from recloop.events import Events
from recloop.log import Log
from recloop.luck import Luck
from recloop.metrics.spread import Reading, Spread
from recloop.metrics.views import View, levels_of, make_views
from recloop.people import lists_people
from recloop.scenarios.schema.arms import Arm, resolve_tracked
from recloop.scenarios.schema.evaluate import EvaluateOptions
from recloop.scenarios.schema.scenario import Scenario


@dataclass(frozen=True)
class Measurement:
    """One arm, for one target and one view."""

    target: str
    view: View
    spread: Spread
    readings: dict[str, Reading]
    remarks: dict[str, float] = field(default_factory=dict)


class Trial(Protocol):
    """A data set divided for one form of the study. It is built as `Trial(scenario, data)`."""

    training: Dataset
    design: str
    """The split and the task, in a sentence."""

    def measure(self, arm: Arm) -> list[Measurement]:
        """Fit the arm to `training` and test it. The view of everything comes first."""


def held_out(events: Events, options: EvaluateOptions, luck: Luck) -> Mask:
    """Mark the events to test on."""
    if options.split == "random":
        held = after_a_cut(Events(events.users, events.items), options.test_share, luck)
    elif events.times is None or not np.ptp(events.times):
        raise InputError(
            f'evaluate.split = "{options.split}" needs times, and the log has none that differ. '
            'Use "random".'
        )
    else:
        split = after_a_cut if options.split == "time" else latest_of_each_user
        held = split(events, options.test_share, luck)
    if held.all() or not held.any():
        raise InputError(
            f"evaluate.test_share = {options.test_share} of {len(events):,} events leaves nothing "
            "to train on or nothing to test on"
        )
    return held


def describe_split(options: EvaluateOptions) -> str:
    share = f"{100 * options.test_share:g}%"
    return {
        "random": f"a random {share} of the log",
        "time": f"the last {share} of the log",
        "user-time": f"the last {share} of each history",
    }[options.split]


def rows_of(data: Dataset) -> tuple[Events, Mask]:
    """The engagements and then the ignored pairs, and a mark on the engagements."""
    rows = Events.join([data.events, data.ignored]) if data.ignored else data.events
    return rows, np.arange(len(rows)) < len(data.events)


def part_of(data: Dataset, chosen: Mask) -> Dataset:
    """The data set with only the chosen `rows_of`, and the same users and catalogue."""
    engaged, ignored = np.split(chosen, [len(data.events)])
    if not engaged.any():
        raise InputError("the split leaves no engagement on one side. Change evaluate.test_share.")
    events = data.events[engaged]
    # Where the events are the follows, the graph would give the held-out ones away.
    follows = events if lists_people(data) and data.follows is not None else data.follows
    return replace(
        data, events=events, ignored=data.ignored and data.ignored[ignored], follows=follows
    )


def views_of(scenario: Scenario, data: Dataset) -> list[View]:
    """The first is of everything, at the level of what is recommended."""
    levels = levels_of(data, lists_people(data))
    return make_views(data, scenario.popularity, scenario.groups, levels)


def tracked_readings(
    scenario: Scenario, data: Dataset, view: View, spread: Spread
) -> dict[str, Reading]:
    """The scenario's own metrics of counts. Those that follow users need a loop."""
    readings = {}
    for part in resolve_tracked(scenario):
        if hasattr(part.builder, "of_counts"):
            metric = part.build(Luck.of_seed(scenario.seed).of(f"metric {part.name}"))
            metric.fit(Log(data, scenario.popularity))
            readings[part.name] = spread.sample(metric, view)
    return readings
