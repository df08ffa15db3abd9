"""Measuring entries, with each split, tuning and fit done once."""

from dataclasses import replace
from typing import Any

from recloop.scenarios.evaluation.engagement import EngagementTrial
from recloop.scenarios.evaluation.lists import InSampleTrial, ListTrial
from recloop.scenarios.evaluation.plan import Entry
from recloop.scenarios.evaluation.trial import Measurement, Trial
from recloop.scenarios.evaluation.tuning import tune, tuning_metric
from recloop.scenarios.schema.arms import Part
from recloop.scenarios.studies.keys import digest

_FORMS: dict[str, Any] = {"lists": ListTrial, "engagement": EngagementTrial}


class Bench:
    def __init__(self) -> None:
        self.designs: dict[str, None] = {}
        """The sentence of each kind of trial so far, in order."""
        self.tuning: list[dict[str, Any]] = []
        self._latest: tuple[str, Trial] | None = None
        self._tuned: dict[str, Part] = {}
        self._measured: dict[str, list[Measurement]] = {}

    def tuned(self, entry: Entry) -> Entry:
        """The entry with the model that does best on a split of its training data."""
        if not entry.choices:
            return entry
        key = digest([entry.setting, [(model.name, model.settings) for _, model in entry.choices]])
        if key not in self._tuned:
            scenario = entry.scenario
            validation = _FORMS[scenario.evaluate.form](scenario, self.trial(entry).training)
            self._tuned[key], rows = tune(entry.choices, validation, tuning_metric(scenario))
            self.tuning += [entry.point | row for row in rows]
        return replace(entry, arm=replace(entry.arm, model=self._tuned[key]))

    def measure(self, entry: Entry, in_sample: bool) -> list[Measurement]:
        key = digest(
            [entry.setting, in_sample, [part.settings for part in entry.arm.parts.values()]]
        )
        if key not in self._measured:
            self._measured[key] = self.trial(entry, in_sample).measure(entry.arm)
        return self._measured[key]

    def trial(self, entry: Entry, in_sample: bool = False) -> Trial:
        key = digest([entry.setting, in_sample])
        if self._latest is None or self._latest[0] != key:
            form = InSampleTrial if in_sample else _FORMS[entry.scenario.evaluate.form]
            self._latest = key, form(entry.scenario, entry.data)
            self.designs[self._latest[1].design] = None
        return self._latest[1]
