"""A log divided into training and test, on which top-k lists are measured."""

from dataclasses import dataclass, field

import numpy as np

from recloop.core.contracts import Visit
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.data.splits import describe_split, hold_out
from recloop.errors import InputError
from recloop.metrics.accuracy import list_accuracy
from recloop.metrics.against_raw import MetricValue, ObservedAndExpected, with_values
from recloop.metrics.exposure import measure_all
from recloop.metrics.segments import Segment
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import starting_eligibility
from recloop.results.evaluation import IN_SAMPLE
from recloop.scenarios.config.arms import Arm
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.loop import make_metrics, make_recommender
from recloop.scenarios.runner.prepare import part_of, rows_of, segments_of, with_groups


@dataclass(frozen=True)
class Measurement:
    """One arm, for one target and one segment."""

    target: str
    design: str
    """The split and the task, in a sentence."""
    segment: Segment
    counts: ObservedAndExpected
    metrics: dict[str, MetricValue]
    remarks: dict[str, float] = field(default_factory=dict)


class Split:
    """A subclass sets `training`, and tests an arm that is fitted to it."""

    training: Dataset

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self._scenario, self._luck = scenario, RandomStream.of_seed(seed)

    def measure(self, arm: Arm) -> list[Measurement]:
        """The segment of everything comes first."""
        raise NotImplementedError

    def _divide(self, data: Dataset) -> tuple[Dataset, Dataset]:
        """Ignored pairs are split with the rest, so that a cut in time holds for them too."""
        options, rows = self._scenario.evaluate, rows_of(data)[0]
        if options.split != "random" and (rows.times is None or not np.ptp(rows.times)):
            raise InputError(
                f'evaluate.split = "{options.split}" needs times, and the log has none that '
                'differ. Use "random".'
            )
        held = hold_out(rows, options.split, options.test_share, self._luck.of("split"))
        if held.all() or not held.any():
            raise InputError(
                f"evaluate.test_share = {options.test_share} of {len(rows):,} events leaves "
                "nothing to train on or nothing to test on"
            )
        self._held_out = describe_split(options.split, options.test_share)
        return with_groups(self._scenario, part_of(data, ~held)), part_of(data, held)


class ListSplit(Split):
    """Everyone who has held-out items gets a list of items that they did not have in training.

    This is the task of Klimashevskaia et al. (2022). `in_sample`, there is no split: lists may hold
    what the user already had, and are tested against just that.
    """

    def __init__(
        self, scenario: Scenario, data: Dataset, seed: int, in_sample: bool = False
    ) -> None:
        super().__init__(scenario, seed)
        self.training, test = (
            (with_groups(scenario, data), data) if in_sample else self._divide(data)
        )
        self._eligibility = starting_eligibility(self.training, repeats=in_sample)
        self._wanted = test.events[self._eligibility.allows(test.events.users, test.events.items)]
        if not len(self._wanted):
            raise InputError("every held-out event repeats a training pair, so no list could hit")
        self._segments = segments_of(scenario, self.training)
        self._labels = (
            (
                IN_SAMPLE,
                "In-sample rows are tested on what they were trained on, which flatters them",
            )
            if in_sample
            else ("held-out", f"Lists of {scenario.k}, tested on {self._held_out}")
        )

    def measure(self, arm: Arm) -> list[Measurement]:
        scenario, users = self._scenario, np.unique(self._wanted.users)
        log = Log(self.training, scenario.popularity)
        recommender = make_recommender(arm, scenario.k, log, self._luck)
        recommender.retrain(log)
        lists = recommender.recommend(Visit(1, users, self._eligibility, self._luck.at(1)), False)
        remarks = {remark: count / len(users) for remark, count in lists.remarks.items()}
        tracked, found = make_metrics(scenario, "of_counts", self.training, self._luck), []
        for segment, counts, metrics in measure_all(
            self._segments, users, self._eligibility, lists.slots(), tracked
        ):
            if segment.level == scenario.level and len(segment.units) == len(self.training.items):
                wanted = self._wanted[segment.includes(self._wanted)]
                metrics = with_values(metrics, list_accuracy(lists, wanted))
            found.append(Measurement(*self._labels, segment, counts, metrics, remarks))
        return found
