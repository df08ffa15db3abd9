"""From any model to its chance of engagement for given pairs."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from recloop.arrays import Array, Floats, Mask
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events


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
    if hasattr(model, "predict"):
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
