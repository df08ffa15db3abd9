"""What models and re-rankers have in common."""

from typing import Any, ClassVar

from pydantic import Field

from recloop.data.dataset import Dataset
from recloop.luck import Luck
from recloop.options import Options


class ModelOptions(Options):
    retrain_every: int = Field(1, ge=0, description="Rounds between retrainings; 0 for never")
    start: int = Field(0, ge=0, description="Which random start to take, within a seed")
    explore: int = Field(0, ge=0, description="Slots at the end of each list that go to chance")


class RerankerOptions(Options):
    candidates: int = Field(
        100, ge=1, le=10_000, description="How many of the model's best to choose from"
    )
    from_round: int = Field(1, ge=1, description="The round in which it is switched on")
    until_round: int | None = Field(None, ge=1, description="The last round in which it is on")


class Component:
    """Holds the options, which a subclass declares as a nested class `Options`, and the luck."""

    Options: ClassVar[type[Any]]

    def __init__(self, options: Any, luck: Luck) -> None:
        self.options = options
        self.luck = luck

    def check(self, data: Dataset) -> None:
        """Raise `InputError`, before any work is done, if the options do not suit the data."""
