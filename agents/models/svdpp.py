"""SVD++ (Koren 2008)."""

import numpy as np
from pydantic import Field

from recloop.agents.base import PresetOptions, warm_start_option
from recloop.agents.features.examples import sampled_negatives
from recloop.agents.models.factors import FactorModel
from recloop.arrays import Counts, Ids, Mask, Singles
from recloop.compiled import vectorised
from recloop.core.log import Log
from recloop.errors import InputError
from recloop.events import Events


class SVDPlusPlus(FactorModel):
    """Predicts ratings from biases, factors and the set of items that the user has rated."""

    class Options(PresetOptions):
        PAPER = {"learning_rate": 0.001, "epochs": 30}

        factors: int = Field(20, ge=1, le=1024, description="Length of each vector")
        epochs: int = Field(20, ge=1, le=10_000, description="Epochs in a fit from scratch")
        learning_rate: float = Field(0.007, gt=0, le=1, description="Size of each step")
        regularization: float = Field(0.02, ge=0, le=1, description="L2 penalty on all terms")
        warm_start: bool = warm_start_option()
        warm_epochs: int = Field(1, ge=1, le=10_000, description="Epochs in a warm retraining")

    options: Options

    def learn(self, log: Log, warm: bool) -> None:
        options, (n_users, n_items) = self.options, log.data.shape
        generator = self.luck.at(log.round if warm else 0).generator()
        rated, ratings = self._rated(log)
        if not warm:
            # Ratings are standardised, so that the steps suit any scale.
            self._mean, self._spread = float(ratings.mean()), float(ratings.std()) or 1.0
            self._biases = np.zeros(n_users, np.float32), np.zeros(n_items, np.float32)
            users, items, implicit = (
                generator.normal(0, 0.1, (size, options.factors)).astype(np.float32)
                for size in (n_users, n_items, n_items)
            )
            self._vectors = users, items, implicit
        order = generator.permutation(len(rated))
        order = order[np.argsort(rated.users[order], kind="stable")]
        starts = np.append(0, np.cumsum(np.bincount(rated.users, minlength=n_users)))
        by_user = starts, rated.items[order], (ratings[order] - self._mean) / self._spread
        steps = np.float32(options.learning_rate), np.float32(options.regularization)
        for _ in range(options.warm_epochs if warm else options.epochs):
            run_epoch(
                generator.permutation(n_users), *by_user, *self._biases, *self._vectors, *steps
            )
        if not all(np.abs(vectors).max() < 1e6 for vectors in self._vectors):
            raise InputError(
                f"svdpp diverged at learning_rate = {options.learning_rate}. Lower it."
            )
        self._fold(rated, (n_users, n_items))

    def without_history(self, log: Log) -> Mask:
        """No one: the item's bias stands in, which is a rating too."""
        return np.zeros(len(log.user_counts), bool)

    def _rated(self, log: Log) -> tuple[Events, Singles]:
        """Every rated pair. In a log with no ratings, an engagement is 1 and a negative is 0."""
        with_ratings = [new for new in (*log.engaged, *log.ignored) if new.ratings is not None]
        rated = Events.join(with_ratings or log.engaged)
        if rated.ratings is not None:
            return rated, rated.ratings
        negatives = [
            ignored or sampled_negatives(log, engaged, 2, self.luck.of("negatives").at(number))
            for number, (engaged, ignored) in enumerate(zip(log.engaged, log.ignored, strict=True))
        ]
        pairs = Events.join([rated, *negatives])
        return pairs, (np.arange(len(pairs)) < len(rated)).astype(np.float32)

    def _fold(self, rated: Events, shape: tuple[int, int]) -> None:
        """Make the prediction one dot product. Who has no rating keeps none of the random start."""
        (user_biases, item_biases), (users, items, implicit) = self._biases, self._vectors
        lengths = np.bincount(rated.users, minlength=shape[0])[:, None]
        tastes = (
            users * (lengths > 0) + rated.matrix(shape) @ implicit / np.maximum(lengths, 1) ** 0.5
        )
        items = items * (np.bincount(rated.items, minlength=shape[1]) > 0)[:, None]
        usual = user_biases + self._mean / self._spread
        self.user_factors = np.column_stack([tastes, np.ones_like(usual), usual]).astype(np.float32)
        self.user_factors *= self._spread
        self.item_factors = np.column_stack([items, item_biases, np.ones_like(item_biases)])


@vectorised
def run_epoch(
    turns: Counts,
    starts: Counts,
    rated: Ids,
    ratings: Singles,
    user_biases: Singles,
    item_biases: Singles,
    users: Singles,
    items: Singles,
    implicit: Singles,
    rate: np.float32,
    penalty: np.float32,
) -> None:
    """Stochastic gradient descent, a user at a time.

    Each rating moves the implicit vectors of all the user's items alike. So only their sum is
    followed, and each is given its share at the end: the same result, with no inner loop over them.
    """
    size, keep = users.shape[1], np.float32(1) - rate * penalty
    first, pooled = np.empty(size, np.float32), np.empty(size, np.float32)
    for user in turns:
        theirs = rated[starts[user] : starts[user + 1]]
        share = np.float32(max(len(theirs), 1) ** -0.5)
        first[:] = 0
        for item in theirs:
            for f in range(size):
                first[f] += share * implicit[item, f]
        pooled[:] = first
        for place, item in enumerate(theirs):
            guess = user_biases[user] + item_biases[item]
            for f in range(size):
                guess += items[item, f] * (users[user, f] + pooled[f])
            step = rate * (ratings[starts[user] + place] - guess)
            user_biases[user] = keep * user_biases[user] + step
            item_biases[item] = keep * item_biases[item] + step
            for f in range(size):
                pull = step * items[item, f]
                items[item, f] = keep * items[item, f] + step * (users[user, f] + pooled[f])
                users[user, f] = keep * users[user, f] + pull
                pooled[f] = keep * pooled[f] + pull
        kept = np.float32(keep ** len(theirs))
        for item in theirs:
            for f in range(size):
                implicit[item, f] = kept * implicit[item, f] + share * (pooled[f] - kept * first[f])
