"""Latent tastes, fitted by BPR's loss (Rendle et al. 2009) with negatives drawn by popularity."""

from dataclasses import dataclass, replace
from math import exp
from typing import Self

import numpy as np

from recloop.agents.audience.constants import (
    FACTORS,
    FEWEST_PASSES,
    LEARNING_RATE,
    MOST_PASSES,
    PENALTY,
    STEPS,
)
from recloop.arrays import Array, Counts, Ids, Singles
from recloop.compiled import vectorised
from recloop.events import Events
from recloop.random_stream import RandomStream, draw


@dataclass(frozen=True)
class LatentTaste:
    """Affinity as the dot product of a user's vector and an item's."""

    user_vectors: Singles
    item_vectors: Singles

    @classmethod
    def fit(cls, events: Events, shape: tuple[int, int], luck: RandomStream) -> Self:
        """Learn to tell each user's items from rivals drawn by popularity."""
        generator = luck.generator()
        order = generator.permutation(len(events))
        users, items = events.users[order], events.items[order]
        vectors = [0.01 * generator.standard_normal((size, FACTORS), np.float32) for size in shape]
        counts = [
            np.bincount(ids, minlength=size)
            for ids, size in zip((users, items), shape, strict=True)
        ]
        passes = int(np.clip(STEPS // len(events), FEWEST_PASSES, MOST_PASSES))
        _contrast(users, items, vectors[0], vectors[1], counts[0], counts[1], passes, luck.key)
        return cls(_even_out(vectors[0], counts[0]), _even_out(vectors[1], counts[1]))

    def affinity(self, users: Ids, items: Ids) -> Array:
        return _dots(self.user_vectors, self.item_vectors, users, items)

    def affinity_table(self, users: Ids, items: Ids) -> Array:
        whole = len(items) == len(self.item_vectors)
        return (
            self.user_vectors[users] @ (self.item_vectors if whole else self.item_vectors[items]).T
        )

    def for_items(self, templates: Ids) -> Self:
        return replace(self, item_vectors=self.item_vectors[templates])

    def for_users(self, templates: Ids) -> Self:
        return replace(self, user_vectors=self.user_vectors[templates])

    def drawn_towards(self, engaged: Events, rate: float) -> Self:
        vectors = self.user_vectors.copy()
        _pull(vectors, self.item_vectors, engaged.users, engaged.items, rate)
        return replace(self, user_vectors=vectors)

    def with_hidden(self, luck: RandomStream) -> Self:
        return self


def _even_out(vectors: Singles, counts: Counts) -> Singles:
    """Shrink the norms towards each other, since a norm mostly reflects a count of events."""
    vectors[counts == 0] = 0
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    evened: Singles = vectors / (lengths + lengths[counts > 0].mean() + np.float32(1e-6))
    return evened


@vectorised
def _contrast(
    users: Ids,
    items: Ids,
    user_vectors: Singles,
    item_vectors: Singles,
    user_counts: Counts,
    item_counts: Counts,
    passes: int,
    key: np.uint64,
) -> None:
    """Stochastic gradient ascent on the log chance that an event's item beats its rival."""
    size = user_vectors.shape[1]
    for number in range(passes):
        rate = LEARNING_RATE * (1 - number / passes)
        for event in range(len(users)):
            user, item = users[event], items[event]
            rival = items[int(draw(key, number, event) * len(items))]
            taste, chosen, passed = user_vectors[user], item_vectors[item], item_vectors[rival]
            lead = np.float32(0)
            for f in range(size):
                lead += taste[f] * (chosen[f] - passed[f])
            step = np.float32(rate / (1 + exp(lead)))
            taste_decay = np.float32(rate * PENALTY / user_counts[user])
            chosen_decay = np.float32(rate * PENALTY / 2 / item_counts[item])
            passed_decay = np.float32(rate * PENALTY / 2 / item_counts[rival])
            for f in range(size):
                own, first, second = taste[f], chosen[f], passed[f]
                taste[f] = own + step * (first - second) - taste_decay * own
                chosen[f] = first + step * own - chosen_decay * first
                passed[f] -= step * own + passed_decay * second


@vectorised
def _dots(user_vectors: Singles, item_vectors: Singles, users: Ids, items: Ids) -> Singles:
    dots = np.empty(len(users), np.float32)
    for pair in range(len(users)):
        taste, item = user_vectors[users[pair]], item_vectors[items[pair]]
        total = np.float32(0)
        for f in range(len(taste)):
            total += taste[f] * item[f]
        dots[pair] = total
    return dots


@vectorised
def _pull(
    user_vectors: Singles, item_vectors: Singles, users: Ids, items: Ids, rate: float
) -> None:
    for event in range(len(users)):
        taste, item = user_vectors[users[event]], item_vectors[items[event]]
        for f in range(len(taste)):
            taste[f] += rate * (item[f] - taste[f])
