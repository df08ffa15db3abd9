"""Everything that a scenario can say."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, SerializeAsAny, field_validator

from recloop.agents.audience.options import AudienceOptions
from recloop.data.options import DataOptions
from recloop.options import Options
from recloop.popularity import PopularityOptions
from recloop.results.cells import CONTROL
from recloop.scenarios.schema.evaluate import EvaluateOptions
from recloop.scenarios.schema.validation import ValidationOptions
from recloop.scenarios.worlds.options import WorldOptions
from recloop.turnover import CatalogueOptions


@dataclass(frozen=True)
class Origin:
    """Where a scenario's settings came from."""

    changed: frozenset[str] = frozenset()
    """The dotted keys that the caller gave, apart from the file."""
    bundled: bool = False
    stored: bool = False
    """Whether the file is a results folder's own."""


class Scenario(Options):
    """A study: the data, the audience and the arms to compare."""

    name: str = Field("scenario", description="Begins the name of the results folder")
    description: str = Field("", description="The question that the scenario asks")
    kind: Literal["item-to-user", "user-to-user"] = Field(
        "item-to-user", description="What is recommended"
    )
    arms: list[str] = Field(["als"], max_length=200, description="Each is MODEL or MODEL+RERANKER")
    baseline: str = Field(CONTROL, description="The arm that the others are compared with")
    rounds: int = Field(20, ge=1, le=10_000, description="Rounds of recommending and retraining")
    seeds: int = Field(5, ge=1, le=10_000, description="Replicates")
    seed: int = Field(0, ge=0, lt=2**62, description="The first replicate's seed")
    k: int = Field(10, ge=1, le=1000, description="Length of each list")
    groups: list[str] = Field(
        [], description='Attributes that split the metrics, such as "user.gender"'
    )
    track: list[str] = Field([], description='Further metrics, such as "homogenisation"')
    round: str | None = Field(
        None, description='The length of a round, such as "7d": visits are then fitted to the times'
    )
    decompose: bool = Field(False, description="Give each retrained arm a frozen twin")
    stress: bool = Field(False, description="Repeat the study under other assumptions")
    plugins: str | None = Field(
        None, description="Folder of plug-in modules; a file's own if unset"
    )
    resample: int = Field(0, ge=0, description="Above 0, which random 80% of the users to keep")
    data: DataOptions = DataOptions()
    world: WorldOptions = WorldOptions()
    audience: SerializeAsAny[AudienceOptions] = AudienceOptions()
    catalogue: CatalogueOptions = CatalogueOptions()
    popularity: PopularityOptions = PopularityOptions()
    evaluate: EvaluateOptions = EvaluateOptions()
    validation: ValidationOptions = ValidationOptions()
    models: dict[str, dict[str, Any]] = {}
    rerankers: dict[str, dict[str, Any]] = {}
    metrics: dict[str, dict[str, Any]] = {}
    grid: dict[str, list[Any]] = {}

    _origin: Origin = PrivateAttr(Origin())

    @property
    def origin(self) -> Origin:
        return self._origin

    def coming_from(self, origin: Origin) -> Self:
        copy = self.model_copy()
        copy._origin = origin
        return copy

    @property
    def round_seconds(self) -> float | None:
        return None if self.round is None else _seconds(self.round)

    @field_validator("round")
    @classmethod
    def _is_a_length_of_time(cls, length: str | None) -> str | None:
        if length is not None:
            _seconds(length)
        return length

    @field_validator("grid", mode="before")
    @classmethod
    def _with_dotted_keys(cls, grid: Any) -> Any:
        """TOML reads `audience.adoption = [0, 1]` as nested tables."""
        if not isinstance(grid, dict):
            return grid
        flat: dict[str, Any] = {}
        for key, value in grid.items():
            inner = cls._with_dotted_keys(value) if isinstance(value, dict) else {"": value}
            flat |= {f"{key}.{rest}".rstrip("."): values for rest, values in inner.items()}
        return flat


def _seconds(length: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) ?(min|h|d|w)", length.strip())
    if not match or float(match[1]) == 0:
        raise ValueError(
            'should be a length such as "7d", in min, h, d or w. Did you mean "rounds"?'
        )
    return float(match[1]) * {"min": 60, "h": 3600, "d": 86_400, "w": 604_800}[match[2]]
