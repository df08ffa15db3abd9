"""Everything that a scenario can say."""

from typing import Any, Literal

from pydantic import Field, field_validator

from recloop.agents.audience.options import AudienceOptions
from recloop.data.options import DataOptions
from recloop.options import Options
from recloop.popularity import PopularityOptions
from recloop.results.cells import CONTROL
from recloop.scenarios.worlds.options import WorldOptions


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
    data: DataOptions = DataOptions()
    world: WorldOptions = WorldOptions()
    audience: AudienceOptions = AudienceOptions()
    popularity: PopularityOptions = PopularityOptions()
    models: dict[str, dict[str, Any]] = {}
    rerankers: dict[str, dict[str, Any]] = {}
    grid: dict[str, list[Any]] = {}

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
