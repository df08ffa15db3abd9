"""What models and re-rankers have in common."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.luck import Luck
from recloop.options import Options


def retrieval_size(pairs: float) -> Any:
    return Field(pairs, ge=0, description="Visitors x items above which retrieval may be used")


def warm_start_option() -> Any:
    return Field(True, description="Retrain from the last fit, not from scratch")


class ModelOptions(Options):
    retrain_every: int = Field(1, ge=0, description="Rounds between retrainings; 0 for never")
    start: int = Field(0, ge=0, description="Which random start to take, within a seed")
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

    def candidates_for(self, k: int) -> int:
        return max(self.candidates or max(100, 10 * k), k)

    @model_validator(mode="after")
    def _is_ever_on(self) -> Self:
        if self.until_round is not None and self.until_round < self.from_round:
            raise ValueError("until_round comes before from_round")
        return self


class Component:
    """Holds the options, which a subclass declares as a nested class `Options`, and the luck."""

    Options: ClassVar[type[Any]]
    libraries: ClassVar[tuple[str, ...]] = ()
    """The optional packages whose versions may change its numbers."""

    def __init__(self, options: Any, luck: Luck) -> None:
        self.options = options
        self.luck = luck

    def check(self, data: Dataset) -> None:
        """Raise `InputError`, before any work is done, if the options do not suit the data."""

    def attributes(self, data: Dataset) -> set[str]:
        """The names of the columns that it reads, of users, items or creators."""
        return set()


def require(module: str, what: str, package: str) -> None:
    """Refuse to go on without an optional library."""
    if find_spec(module) is None:
        raise InputError(f'{what} needs {module}. Install it with: pip install "{package}"')
