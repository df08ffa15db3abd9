"""Predicting engagement with held-out pairs, as in Elahi et al. (2021)."""

from dataclasses import replace
from math import nan
from typing import Any

import numpy as np
from scipy.special import expit

from recloop.agents.features.examples import sampled_negatives
from recloop.agents.models.classifier import FeatureModel
from recloop.arrays import Array, Floats, Mask
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.accuracy import pr_auc, rce
from recloop.metrics.against_raw import MetricValue, ObservedAndExpected
from recloop.scenarios.config.arms import Arm, ComponentSpec
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.loop import make_metrics, model_luck
from recloop.scenarios.runner.prepare import part_of, rows_of, segments_of
from recloop.scenarios.studies.splits import Measurement, Split

_NEGATIVES = 4
_CALIBRATION_SHARE = 0.1


class EngagementSplit(Split):
    """Each held-out pair is predicted to be engaged with or not, and the yeses are counted."""

    def __init__(self, scenario: Scenario, data: Dataset, seed: int) -> None:
        super().__init__(scenario, seed)
        options, negatives = scenario.evaluate, "the pairs that were shown and ignored"
        if (
            not data.ignored
            and options.positive_rating is not None
            and data.events.ratings is not None
        ):
            data = _by_rating(data, options.positive_rating)
            negatives = f"the ratings below {options.positive_rating:g}"
        self.training, self.test = self._divide(data)
        if not data.ignored:
            self.training = self._with_negatives(self.training, self.training, "training")
            self.test = self._with_negatives(self.test, data, "test")
            negatives = f"sampled, up to {_NEGATIVES} for each engagement"
        self._design = f"Engagement predicted for {self._held_out}; negatives are {negatives}"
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

    def _measure(self, part: ComponentSpec, name: str) -> list[Measurement]:
        target = self._targets[name]
        training = of_one_type(self.training, target)
        pairs, labels = rows_of(of_one_type(self.test, target))
        rate = float(rows_of(training)[1].mean())
        model = self._fitted(part, self.training, target)
        scores = pair_scores(model, pairs)
        chances = scores if model.gives_chances else self._calibrated(part, target, scores)
        if (
            threshold := model.threshold if issubclass(part.builder, FeatureModel) else None
        ) is None:
            predicted = top_share(
                scores, rate, self._luck.of("ties").uniform(pairs.users, pairs.items)
            )
            threshold = float(chances[predicted].min()) if predicted.any() else nan
        else:
            predicted = chances > threshold

        found, segments = [], segments_of(self._scenario, training)
        tracked = make_metrics(self._scenario, "of_counts", training, self._luck)
        for segment in segments:
            counted = segment.includes(pairs)
            counts = np.bincount(pairs.items[predicted & counted], minlength=len(training.items))
            # The pairs are given, so raw has no eligibility to allow for.
            observed = ObservedAndExpected.of(
                segment, np.ones(len(counts), bool), counts * 1.0, segment.weights
            )
            metrics = observed.read(segment, tracked)
            if segment.level == segments[0].level:
                metrics |= {
                    "pr_auc": MetricValue(pr_auc(labels[counted], scores[counted])),
                    "rce": MetricValue(rce(labels[counted], chances[counted], rate)),
                    "threshold": MetricValue(threshold),
                }
            found.append(Measurement(name, self._design, segment, observed, metrics))
        return found

    def _fitted(self, part: ComponentSpec, data: Dataset, target: int | None) -> Any:
        model = part.build(model_luck(part, self._luck))
        if issubclass(part.builder, FeatureModel):
            model.target = target  # its features may draw on every type
        else:
            data = of_one_type(data, target)
        model.fit(Log(data, self._scenario.popularity))
        return model

    def _calibrated(self, part: ComponentSpec, target: int | None, scores: Floats) -> Floats:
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


def of_one_type(data: Dataset, target: int | None) -> Dataset:
    """The data set in which only this type of engagement counts, and any other is ignored."""
    if target is None or data.events.types is None:
        return data
    wanted = (data.events.types >> target & 1) == 1
    ignored = Events.join([data.events[~wanted], *([data.ignored] if data.ignored else [])])
    return replace(data, events=data.events[wanted], ignored=ignored)


def pair_scores(model: Any, pairs: Events) -> Floats:
    """A model's chances where it gives them, and otherwise its scores."""
    order, scores = np.argsort(pairs.pairs()), np.empty(len(pairs))
    users, items = pairs.users[order], pairs.items[order]
    if model.gives_chances:
        scores[order] = model.predict(users, items)
    else:
        for rows in np.split(np.arange(len(order)), np.flatnonzero(np.diff(users)) + 1):
            scores[order[rows]] = model.score(users[rows[:1]], items[rows])[0]
    if not (scores < np.inf).all():
        raise InputError("scores hold NaN or infinity")
    return np.maximum(scores, np.min(scores, where=scores > -np.inf, initial=0))


def calibrated(scores: Array, known_scores: Array, known_labels: Mask) -> Floats:
    """Scores as chances, by a rising logistic curve through known cases (Platt 1999)."""
    from scipy.optimize import minimize

    centre, spread = known_scores.mean(), known_scores.std() or 1.0
    inputs = np.column_stack([(known_scores - centre) / spread, np.ones(len(known_scores))])

    def loss(line: Floats) -> tuple[float, Floats]:
        logits = inputs @ line
        cost = (np.logaddexp(0, logits) - known_labels * logits).mean()
        return cost, (expit(logits) - known_labels) @ inputs / len(inputs)

    slope, level = minimize(loss, np.zeros(2), jac=True, bounds=[(0, 20), (-20, 20)]).x
    return expit(slope * (scores - centre) / spread + level)
