"""Predicting engagement with held-out pairs, as in Elahi et al. (2021)."""

from dataclasses import replace
from math import nan
from typing import Any

import numpy as np

from recloop.agents.features.negatives import sampled_negatives
from recloop.arrays import Floats, Mask
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.log import Log
from recloop.luck import Luck
from recloop.metrics.accuracy import pr_auc, rce
from recloop.metrics.spread import Reading, Spread
from recloop.scenarios.evaluation.chances import calibrated, of_one_type, pair_scores
from recloop.scenarios.evaluation.trial import (
    Measurement,
    describe_split,
    held_out,
    part_of,
    rows_of,
    tracked_readings,
    views_of,
)
from recloop.scenarios.schema.arms import Arm, Part
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.platforms import model_luck

_NEGATIVES = 4
_CALIBRATION_SHARE = 0.1


class EngagementTrial:
    """Each held-out pair is predicted to be engaged with or not, and the yeses are counted."""

    def __init__(self, scenario: Scenario, data: Dataset) -> None:
        self._scenario, self._luck = scenario, Luck.of_seed(scenario.seed)
        options, negatives = scenario.evaluate, "the pairs that were shown and ignored"
        if (
            not data.ignored
            and options.positive_rating is not None
            and data.events.ratings is not None
        ):
            data = _by_rating(data, options.positive_rating)
            negatives = f"the ratings below {options.positive_rating:g}"
        held = held_out(rows_of(data)[0], options, self._luck.of("split"))
        self.training, self.test = part_of(data, ~held), part_of(data, held)
        if not data.ignored:
            self.training = self._with_negatives(self.training, self.training, "training")
            self.test = self._with_negatives(self.test, data, "test")
            negatives = f"sampled, up to {_NEGATIVES} for each engagement"
        self.design = (
            f"Engagement predicted for {describe_split(options)}; negatives are {negatives}"
        )
        targets: dict[str, int | None] = {
            name: bit for bit, name in enumerate(data.engagement_types)
        }
        # A type that never occurs in training has nothing to learn from.
        self._targets = {
            name: target
            for name, target in (targets or {"engagement": None}).items()
            if len(of_one_type(self.training, target).events)
        }

    def measure(self, arm: Arm) -> list[Measurement]:
        assert arm.model
        return [found for name in self._targets for found in self._measure(arm.model, name)]

    def _measure(self, part: Part, name: str) -> list[Measurement]:
        target = self._targets[name]
        training = of_one_type(self.training, target)
        pairs, labels = rows_of(of_one_type(self.test, target))
        rate = float(rows_of(training)[1].mean())
        model = self._fitted(part, self.training, target)
        scores = pair_scores(model, pairs)
        chances = scores if hasattr(model, "predict") else self._calibrated(part, target, scores)
        if (threshold := getattr(model, "threshold", None)) is None:
            predicted = top_share(
                scores, rate, self._luck.of("ties").uniform(pairs.users, pairs.items)
            )
            threshold = float(chances[predicted].min()) if predicted.any() else nan
        else:
            predicted = chances > threshold

        found, views = [], views_of(self._scenario, training)
        for view in views:
            counted = view.includes(pairs)
            counts = np.bincount(pairs.items[predicted & counted], minlength=len(training.items))
            # The pairs are given, so raw has no eligibility to allow for.
            spread = Spread.of(view, counts * 1.0, view.weights, np.ones(len(counts), bool))
            readings = spread.read(view.standing)
            readings |= tracked_readings(self._scenario, training, view, spread)
            if view.level == views[0].level:
                readings |= {
                    "pr_auc": Reading(pr_auc(labels[counted], scores[counted])),
                    "rce": Reading(rce(labels[counted], chances[counted], rate)),
                    "threshold": Reading(threshold),
                }
            found.append(Measurement(name, view, spread, readings))
        return found

    def _fitted(self, part: Part, data: Dataset, target: int | None) -> Any:
        model = part.build(model_luck(part, self._luck))
        if hasattr(model, "target"):
            model.target = target  # its features may draw on every type
        else:
            data = of_one_type(data, target)
        model.fit(Log(data, self._scenario.popularity))
        return model

    def _calibrated(self, part: Part, target: int | None, scores: Floats) -> Floats:
        """A second fit is calibrated on training rows that it has not seen."""
        rows, _ = rows_of(self.training)
        aside = self._luck.of("calibration").generator().random(len(rows)) < _CALIBRATION_SHARE
        pairs, labels = rows_of(of_one_type(part_of(self.training, aside), target))
        twin = self._fitted(part, part_of(self.training, ~aside), target)
        return calibrated(scores, pair_scores(twin, pairs), labels)

    def _with_negatives(self, part: Dataset, known: Dataset, purpose: str) -> Dataset:
        luck = self._luck.of(f"{purpose} negatives")
        return replace(part, ignored=sampled_negatives(Log(known), part.events, _NEGATIVES, luck))


def top_share(scores: Floats, share: float, ties: Floats) -> Mask:
    """Mark the highest scores, as many as make up `share`. `ties` decides between equal ones."""
    marked = np.zeros(len(scores), bool)
    marked[np.lexsort((ties, -scores))[: round(share * len(scores))]] = True
    return marked


def _by_rating(data: Dataset, lowest: float) -> Dataset:
    events = data.events
    assert events.ratings is not None
    liked = events.ratings >= lowest
    if liked.all() or not liked.any():
        raise InputError(
            f"evaluate.positive_rating = {lowest:g} does not divide the ratings, which run from "
            f"{events.ratings.min():g} to {events.ratings.max():g}"
        )
    return replace(data, events=events[liked], ignored=events[~liked])
