"""One base class for each role. Built-ins and plug-ins extend the same ones."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from recloop.arrays import Array, Ids
from recloop.core.contracts import Truth
from recloop.core.impressions import Impressions
from recloop.core.log import Log
from recloop.core.state import State
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.definitions import MARGIN
from recloop.options import Options
from recloop.random_stream import RandomStream
from recloop.ranking.lists import Candidates


def retrieval_size(pairs: float) -> Any:
    return Field(pairs, ge=0, description="Visitors x items above which retrieval may be used")


def warm_start_option() -> Any:
    return Field(True, description="Retrain from the last fit, not from scratch")


def retraining_option() -> Any:
    return Field(1, ge=0, description="Rounds between retrainings; 0 for never")


class ModelOptions(Options):
    retrain_every: int = retraining_option()
    start: int = Field(0, ge=0, description="Varies the initialisation alone, within a seed")
    explore: int = Field(0, ge=0, description="Slots at the end of each list that go to chance")
    retrieve_above: float = retrieval_size(2e9)


class PresetOptions(ModelOptions):
    """The options of a model that Elahi et al. (2021) used."""

    PAPER: ClassVar[Mapping[str, Any]] = {}

    preset: Literal["loop", "elahi-2021"] = Field(
        "loop", description="Where the options that are not set come from"
    )

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, settings: Any) -> Any:
        chosen = isinstance(settings, Mapping) and settings.get("preset") == "elahi-2021"
        return {**cls.PAPER, **settings} if chosen else settings


class RerankerOptions(Options):
    candidates: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="How many of the model's best to choose from. Unset: 10 x k, and at least 100",
    )
    from_round: int = Field(1, ge=1, description="The round in which it is switched on")
    until_round: int | None = Field(None, ge=1, description="The last round in which it is on")
    retrain_every: int = retraining_option()

    def is_on(self, round: int) -> bool:
        return self.from_round <= round <= (self.until_round or round)

    def candidates_for(self, k: int) -> int:
        return max(self.candidates or max(100, 10 * k), k)

    @model_validator(mode="after")
    def _is_ever_on(self) -> Self:
        if self.until_round is not None and self.until_round < self.from_round:
            raise ValueError("until_round comes before from_round")
        return self


class Component:
    """The base of every role: checked options, from the nested class `Options`, and random draws.

    `luck` gives draws that are fixed for each user and round, which keeps arms paired; `rng` is an
    ordinary generator.
    """

    Options: ClassVar[type[Any]] = Options
    libraries: ClassVar[tuple[str, ...]] = ()
    """The optional packages whose versions may change its numbers."""

    def __init__(self, options: Any = None, luck: RandomStream | None = None) -> None:
        self.options: Any = self.Options() if options is None else options
        self.luck = luck or RandomStream.of_seed(0)

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator that depends on the run's seed alone."""
        return self.luck.of("plug-in").generator()

    def check(self, data: Dataset) -> None:
        """Raise `InputError`, before any work is done, if the options do not suit the data."""

    def attributes(self, data: Dataset) -> set[str]:
        """The names of the columns that it reads, of users, items or creators."""
        return set()


class Learner(Component):
    """A part of the recommender. It may keep any state between rounds."""

    def fit(self, log: Log) -> None:
        """Learn from the log. Called before round 1, and then every `retrain_every` rounds."""

    def observe(self, impressions: Impressions) -> None:
        """Take in a round's impressions. Called after every round, whatever the schedule."""


class Model(Learner):
    """Scores items for users. Each flag below offers a shortcut, which must agree with `score`."""

    Options: ClassVar[type[Any]] = ModelOptions
    thread_safe: ClassVar[bool] = False
    """Whether `score` may be called from several threads at once."""
    bounded: ClassVar[bool] = False
    """Whether it has `item_bound(items)` and `score_bound(users, items)`; see `ranking.pruning`."""
    shortlisting: ClassVar[bool] = False
    """Whether it has `shortlist(users, live, size, n_items)`; see `ranking.retrieval`."""
    gives_chances: ClassVar[bool] = False
    """Whether it has `predict(users, items)`, the chance of engagement for each pair."""

    _sizes_at_cold_fit: Array | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        """A class with a `score` of its own does not inherit the shortcuts of another's."""
        super().__init_subclass__(**options)
        names = [vars(base) for base in cls.__mro__]
        depth = next(place for place, own in enumerate(names) if "score" in own)
        for flag in ("thread_safe", "bounded", "shortlisting", "gives_chances"):
            if not any(flag in own for own in names[: depth + 1]):
                setattr(cls, flag, False)

    def score(self, users: Ids, items: Ids) -> Array:
        """A users x items array, higher for better. Eligibility and ties are seen to later."""
        raise NotImplementedError("a model needs score(users, items)")

    def fold_in(self, engaged: Events) -> None:
        """Take in engagements between a visitor's pages, before they reach the log."""

    def starts_warm(self, log: Log) -> bool:
        """Whether the fit that is about to begin should go on from the last one.

        With only part of the history, a warm start lags behind a young log and its new users.
        So the fit is redone whenever the events, or the users who have any, grow by a tenth.
        """
        sizes = np.array([log.user_counts.sum(), np.count_nonzero(log.user_counts)])
        before = self._sizes_at_cold_fit
        outgrown = before is None or (log.partial and (sizes > 1.1 * before).any())
        if outgrown or not getattr(self.options, "warm_start", False):
            self._sizes_at_cold_fit = sizes
            return False
        return True


class Reranker(Learner):
    """Cuts a model's candidates to a list."""

    Options: ClassVar[type[Any]] = RerankerOptions

    def rerank(self, candidates: Candidates, k: int) -> Any:
        """`Lists`, or users x k items from each row of `candidates.items`, padded with -1."""
        raise NotImplementedError("a re-ranker needs rerank(candidates, k)")


class Metric(Component):
    """A further metric, with one of two methods.

    `of_counts(counts)` gives a number for a count of events on each item; it gets a raw value and
    a verdict. `per_user(round)` gives a number, or NaN, for every user; they are averaged.
    """

    direction = 1
    """For `of_counts`: 1 if more of it is more bias, and -1 if less of it is."""
    margin = MARGIN
    """For `of_counts`: the smallest difference that matters."""
    level: str
    """During `of_counts`: "item" or "creator"."""
    units: Ids
    """During `of_counts`: the position of each count in `log.data.items` or `.creators`."""
    truth: Truth | None = None
    """What the users really like. None outside the loop, where there is no audience."""

    def fit(self, log: Log) -> None:
        """Called once, with the whole starting log. Its tables hold all that there will be."""


class ProcessOptions(Options):
    """A process has no options but its own."""


class Process(Component):
    """Changes a run's state: who is active, what is live, or what users like."""

    Options: ClassVar[type[Any]] = ProcessOptions

    def update(self, state: State, round: int) -> None:
        """Called before the visitors of each round arrive."""
        raise NotImplementedError("a process needs update(state, round)")


def require(module: str, what: str, package: str) -> None:
    """Refuse to go on without an optional library."""
    if find_spec(module) is None:
        raise InputError(f'{what} needs {module}. Install it with: pip install "{package}"')


@cache
def installed(libraries: tuple[str, ...]) -> dict[str, str]:
    """The version of each that is installed."""
    found = {}
    for library in libraries:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
