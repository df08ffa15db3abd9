"""Random numbers that depend on what they are for, never on the order in which they are drawn."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import ArrayLike

from recloop.arrays import Counts, Floats, Ids, Singles
from recloop.compiled import compiled


@dataclass(frozen=True)
class RandomStream:
    """A stream of draws named by a seed and a path of purposes.

    Two arms that ask the same question get the same answer, so they differ only in what they do.

    >>> looks = RandomStream.of_seed(0).at(3).of("look")
    >>> bool(looks.uniform([4, 7])[1] == looks.uniform([7])[0])
    True
    """

    key: np.uint64

    @classmethod
    def of_seed(cls, seed: int) -> "RandomStream":
        return cls(np.uint64(0)).of(f"seed {seed}")

    def of(self, purpose: str) -> "RandomStream":
        """The independent stream for one purpose."""
        digest = blake2b(f"{self.key}/{purpose}".encode(), digest_size=8).digest()
        return RandomStream(np.uint64(int.from_bytes(digest, "little")))

    def at(self, number: int) -> "RandomStream":
        """The independent stream for one round."""
        return self.of(f"round {number}")

    def uniform(self, users: ArrayLike, items: ArrayLike = 0) -> Floats:
        """A number in [0, 1) that is fixed for each pair. The arguments broadcast."""
        firsts, seconds = np.broadcast_arrays(users, items)
        draws = _draw_each(
            self.key, firsts.astype(np.int64).ravel(), seconds.astype(np.int64).ravel()
        )
        return draws.reshape(firsts.shape)

    def table(self, users: Ids | Counts, items: Ids) -> Singles:
        """`uniform` for users x items, in single precision."""
        return _draw_table(self.key, users, items)

    def generator(self) -> np.random.Generator:
        """A numpy generator, for draws that belong to no particular user."""
        return np.random.default_rng(int(self.key))


@compiled
def _scramble(state: np.uint64, step: int) -> np.uint64:
    """Output number `step` of the SplitMix64 generator that starts at `state`."""
    bits = state + np.uint64(step + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def draw_bits(key: np.uint64, user: int, item: int) -> np.uint64:
    """64 random bits that are fixed for the pair, for use inside compiled code."""
    return _scramble(_scramble(key, user), item)


@compiled
def draw(key: np.uint64, user: int, item: int) -> float:
    """`RandomStream.uniform` for one pair, for use inside compiled code."""
    return float(np.int64(draw_bits(key, user, item) >> np.uint64(11))) * 2.0**-53


@compiled
def _draw_each(key: np.uint64, users: Counts, items: Counts) -> Floats:
    draws = np.empty(len(users))
    for index in range(len(users)):
        draws[index] = draw(key, users[index], items[index])
    return draws


@compiled
def _draw_table(key: np.uint64, users: Ids | Counts, items: Ids) -> Singles:
    draws = np.empty((len(users), len(items)), np.float32)
    for row, user in enumerate(users):
        for column in range(len(items)):
            draws[row, column] = np.int32(draw_bits(key, user, items[column]) >> np.uint64(40))
            draws[row, column] *= np.float32(2.0**-24)
    return draws
