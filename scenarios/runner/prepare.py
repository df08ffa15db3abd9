"""The one preparation of a loaded log, for `run`, `evaluate`, `validate` and `audit`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recloop.agents.audience.answers import Answers
from recloop.agents.audience.parameters import ActivityModel
from recloop.agents.dynamics.dynamics import Dynamics
from recloop.agents.dynamics.roster import with_new_users
from recloop.agents.dynamics.timeline import Timeline, default_horizon
from recloop.arrays import Mask, first_ids
from recloop.core.catalogue import (
    DATE_COLUMNS,
    FOREVER,
    Catalogue,
    are_posts,
    catalogue_of_people,
    first_seen,
    is_scheduled,
    make_catalogue,
)
from recloop.core.people import follow_log, lists_people, training_log
from recloop.data.dataset import NAMING_COLUMNS, Dataset
from recloop.data.splits import after_a_cut
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.segments import (
    Segment,
    check_groups,
    levels_of,
    make_segments,
    with_taste_groups,
)
from recloop.random_stream import RandomStream
from recloop.scenarios.config.arms import Arm, resolve_part, resolve_tracked
from recloop.scenarios.config.scenario import Scenario

RESAMPLED_SHARE = 0.8
_ALWAYS_READ = {"language", *DATE_COLUMNS}
_HEAVY_REPEATS = 0.2
_HEAVY_TURNOVER = 0.3


@dataclass(frozen=True)
class PreparedData:
    loaded: Dataset
    start: Dataset
    """The starting log, with only the items that exist by then."""
    items: Catalogue | None
    """None where there are only people."""
    people: Catalogue | None
    """None where items are recommended."""
    activity: ActivityModel
    round_seconds: float | None = None
    """The length of a round, if it is set or fitted."""
    timeline: Timeline | None = None
    """None unless the dynamics are fitted."""
    fits_items: bool = False
    """Whether they cover the items, which the scenario may schedule instead."""

    @property
    def listed(self) -> Catalogue:
        listed = self.people or self.items
        assert listed
        return listed

    @cached_property
    def training(self) -> Dataset:
        """All that the loop's models could learn from. Its items are what is recommended."""
        data = training_log(self.start, self.people.data) if self.people else self.listed.data
        return without_answers(data)

    def answers_for(self, catalogue: Catalogue) -> Answers:
        """Where people are recommended, a log of impressions is still of their items."""
        logged = catalogue is (self.items or self.listed)
        return Answers.of(self.start, catalogue.data, catalogue is self.listed, logged)

    def lived(self, scenario: Scenario) -> Dataset:
        """The log that the dynamics continue."""
        return _with_or_without_repeats(scenario, (self.items or self.listed).data)

    def with_dynamics(self, scenario: Scenario) -> tuple["PreparedData", Dynamics | None]:
        """With rows for all who may arrive, and what is fitted of their coming and going."""
        if self.timeline is None:
            return self, None
        follows = self.people.data if self.people and self.items else None
        dynamics = Dynamics.fit(self.lived(scenario), self.timeline, self.fits_items, follows)
        start = with_new_users(self.start, dynamics.users.newcomers)
        items, people = (own and dynamics.extend(own) for own in (self.items, self.people))
        activity = ActivityModel(np.ones(len(start.users)))
        return replace(self, start=start, items=items, people=people, activity=activity), dynamics

    def activity_with(self, catalogue: Catalogue) -> ActivityModel:
        """Users follow at the pace of their starting follows, and engage at their own."""
        if self.activity.events_per_visit is None or catalogue is self.items:
            return self.activity
        share = catalogue.data.user_counts / self.start.user_counts.clip(1)
        return replace(self.activity, events_per_visit=self.activity.events_per_visit * share)

    def check(self, scenario: Scenario, arm: Arm) -> set[str]:
        """Refuse components that do not suit the data, or return the attributes that they read."""
        read: set[str] = set()
        processes = [resolve_part(scenario, "processes", name) for name in scenario.processes]
        tuned = [model for _, model in arm.tuning]
        for part in (*resolve_tracked(scenario), *processes, *arm.parts, *tuned):
            component = part.build(RandomStream.of_seed(0))
            component.check(self.training)
            read = read.union(*map(component.attributes, {self.loaded, self.training}))
        return read


def prepare(scenario: Scenario, loaded: Dataset, command: str) -> PreparedData:
    """Only `run` has rounds, in which items come and go. `evaluate` groups after its split."""
    data = loaded if command in ("run", "validate") else without_answers(loaded)
    present = np.ones(len(loaded.users), bool)
    if scenario.resample and command not in ("audit", "rerank"):
        luck = RandomStream.of_seed(scenario.resample).of("resample")
        present = luck.uniform(first_ids(len(present))) < RESAMPLED_SHARE
        data = _among(data, present)
    items, activity = Catalogue.fixed(data), ActivityModel(present * 1.0)
    fitted, seconds, fits_items = command == "run" and scenario.dynamics == "fitted", None, False
    if command == "run":
        if data.bare and scenario.catalogue.lifetime:
            raise InputError("catalogue.lifetime is for items, and this log has only people")
        seconds, options = _round_seconds(scenario, data), scenario.catalogue
        as_set = options.lifetime is not None or is_scheduled(data, options)
        if fits_items := fitted and seconds is not None and not as_set:
            items = replace(items, renewed=are_posts(data))
        else:
            items = make_catalogue(data, options, scenario.rounds, seconds)
        if seconds and not fitted and (times := items.data.events.times) is not None:
            activity = ActivityModel.fit(items.data.events, times, len(present), seconds)
    if command != "evaluate":
        items = replace(items, data=with_groups(scenario, items.data))
    start = replace(data, users=items.data.users) if items.renewed else items.data
    people = catalogue_of_people(follow_log(start), items) if scenario.of_people else None
    only_people = people and data.bare
    prepared = PreparedData(
        loaded, start, None if only_people else items, people, activity, seconds
    )
    if fitted:
        timeline = Timeline.of(prepared.lived(scenario), scenario.rounds, seconds)
        prepared = replace(prepared, timeline=timeline, fits_items=fits_items)
    grouped = prepared.items if command == "run" and prepared.items else prepared.listed
    for key in scenario.groups if command != "validate" else ():
        if key != "user.taste":
            check_groups(grouped.data, key)
    return prepared


def _round_seconds(scenario: Scenario, data: Dataset) -> float | None:
    if scenario.round_seconds and not data.span:
        key = "horizon" if scenario.horizon else "round"
        raise InputError(
            f'{key} = "{getattr(scenario, key)}" needs times, and {data.name} has none'
        )
    if scenario.round_seconds or scenario.dynamics == "fixed" or not data.span:
        return scenario.round_seconds
    times = _with_or_without_repeats(scenario, data).events.times
    return None if times is None or not np.ptp(times) else default_horizon(times) / scenario.rounds


def _with_or_without_repeats(scenario: Scenario, data: Dataset) -> Dataset:
    if data.repeats and (scenario.audience.repeats is False or (data.bare and scenario.of_people)):
        return replace(data, events=data.events.distinct())
    return data


def with_groups(scenario: Scenario, data: Dataset) -> Dataset:
    """With the attributes that the scenario groups by and that are derived from the log."""
    return with_taste_groups(data, scenario.popularity) if "user.taste" in scenario.groups else data


def segments_of(scenario: Scenario, data: Dataset, of_people: bool = False) -> list[Segment]:
    """Outside the loop, for a log of what is recommended. The first is of everything."""
    levels = levels_of(data, of_people or scenario.of_people)
    return make_segments(data, scenario.popularity, scenario.groups, levels)


def attributes_shown(scenario: Scenario, data: Dataset) -> frozenset[str]:
    """The columns that a study uses whatever its arms: to group, to name and to schedule.

    One that counts in one table only is given as `table.column`.
    """
    shown = {key.partition(".")[2] for key in scenario.groups} | _ALWAYS_READ
    named = ["items", "creators", *["users"] * data.people]
    shown |= {f"{table}.{column}" for table in named for column in NAMING_COLUMNS}
    shown |= set() if data.bare else {"items.text"}
    return frozenset(shown if scenario.audience.type is None else data.attribute_names())


def without_answers(data: Dataset) -> Dataset:
    """For the models, which must not see them."""
    return replace(data, likes=None, trial=None) if data.likes or data.trial else data


def latest_share(data: Dataset, share: float) -> Dataset:
    """The end of the log, or any part if it has no times. So too for its other tables."""
    if share == 1:
        return data
    luck = RandomStream.of_seed(0).of("history")
    ignored, follows = (
        own and own[after_a_cut(own, share, luck)] for own in (data.ignored, data.follows)
    )
    return data.with_events(data.events[after_a_cut(data.events, share, luck)], ignored, follows)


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


def _among(data: Dataset, present: Mask) -> Dataset:
    def theirs(events: Events | None) -> Events | None:
        return None if events is None else events[present[events.users]]

    events = data.events[present[data.events.users]]
    if len(events) == 0:
        raise InputError(f"{data.name} has too few users to resample")
    trial = data.trial and data.trial.rows(present[data.trial.shown.users])
    return replace(
        data, events=events, ignored=theirs(data.ignored), follows=theirs(data.follows), trial=trial
    )


def advice(scenario: Scenario, prepared: PreparedData) -> list[str]:
    """What the log shows that the scenario does not model, and what to set."""
    if prepared.items is None or prepared.timeline:
        return []
    data, notes = prepared.start, []
    repeats = data.repeats / len(data.events)
    if repeats > _HEAVY_REPEATS and not scenario.audience.repeats:
        notes.append(
            f"{repeats:.0%} of this log's events are repeats, and this run has none. "
            'To model them, set dynamics="fitted", or audience.repeats=true.'
        )
    times = data.events.times
    fixed = not prepared.items.new.any() and (prepared.items.last_round == FOREVER).all()
    if times is not None and fixed:
        cut = times[len(times) * 4 // 5]
        share = np.mean(first_seen(data)[data.events.items[len(times) * 4 // 5 :]] >= cut)
        if share > _HEAVY_TURNOVER and times[0] < cut:
            notes.append(
                f"{share:.0%} of the last fifth of this log is on items that were new, and this "
                'run\'s catalogue is fixed. To model turnover, set dynamics="fitted", or '
                "catalogue.lifetime."
            )
    return notes
