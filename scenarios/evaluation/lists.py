"""Top-k lists on a split, as in Klimashevskaia et al. (2022)."""

from functools import cached_property

import numpy as np

from recloop.contracts import Visit
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.lists import Lists
from recloop.log import Log
from recloop.luck import Luck
from recloop.metrics.accuracy import list_accuracy
from recloop.metrics.calibration import list_metrics
from recloop.metrics.meter import spread_of
from recloop.metrics.spread import with_values
from recloop.metrics.views import View
from recloop.scenarios.evaluation.trial import (
    Measurement,
    describe_split,
    held_out,
    part_of,
    rows_of,
    tracked_readings,
    views_of,
)
from recloop.scenarios.schema.arms import Arm
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.platforms import build_recommender
from recloop.world import starting_eligibility


class ListTrial:
    """Everyone who has held-out items gets a list of items that they did not have in training."""

    target = "held-out"

    def __init__(self, scenario: Scenario, data: Dataset) -> None:
        self._scenario, self._luck = scenario, Luck.of_seed(scenario.seed)
        self._divide(data)

    def measure(self, arm: Arm) -> list[Measurement]:
        assert arm.model
        log = Log(self.training, self._scenario.popularity)
        recommender = build_recommender(arm.model, arm.reranker, self._scenario.k, log, self._luck)
        recommender.retrain(log)
        number = recommender.reranking.rounds.start if recommender.reranking else 1
        users = np.unique(self._wanted.users)
        lists = recommender.recommend(Visit(number, users, self._eligibility, self._luck.at(1)))
        return [self._read(lists, view) for view in self._views]

    def _divide(self, data: Dataset) -> None:
        options = self._scenario.evaluate
        # Ignored pairs are split with the rest, so that a cut in time holds for them too.
        rows, engaged = rows_of(data)
        held = held_out(rows, options, self._luck.of("split"))
        self.training = part_of(data, ~held)
        self._eligibility = starting_eligibility(self.training)
        test = data.events[held[engaged]]
        self._wanted = test[self._eligibility.allows(test.users, test.items)]
        if not len(self._wanted):
            raise InputError("every held-out event repeats a training pair, so no list could hit")
        self.design = f"Lists of {self._scenario.k}, tested on {describe_split(options)}"

    @cached_property
    def _views(self) -> list[View]:
        return views_of(self._scenario, self.training)

    def _read(self, lists: Lists, view: View) -> Measurement:
        slots = lists.slots()
        spread = spread_of(view, lists.users, self._eligibility, slots)
        others = list_metrics(slots[view.includes(slots)], view)
        if view.level == self._views[0].level and len(view.units) == len(self.training.items):
            others |= list_accuracy(lists, self._wanted[view.includes(self._wanted)])
        readings = spread.read(view.standing, of_lists=True)
        readings |= tracked_readings(self._scenario, self.training, view, spread)
        readings = with_values(readings, others)
        remarks = {remark: count / len(lists.users) for remark, count in lists.remarks.items()}
        return Measurement(self.target, view, spread, readings, remarks)


class InSampleTrial(ListTrial):
    """No split: lists may hold what the user already had, and are tested against just that."""

    target = "in-sample"

    def _divide(self, data: Dataset) -> None:
        self.training, self._wanted = data, data.events
        self._eligibility = starting_eligibility(data, repeats=True)
        self.design = "In-sample rows are tested on what they were trained on, which flatters them"
