"""Everything that a scenario can say."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, SerializeAsAny, field_validator, model_validator
from typing_extensions import TypedDict

from recloop.agents.audience.options import AudienceOptions
from recloop.core.catalogue import CatalogueOptions
from recloop.data.options import DataOptions
from recloop.errors import unknown
from recloop.options import Options
from recloop.popularity import PopularityOptions
from recloop.results.cases import CONTROL
from recloop.results.tradeoff import BUDGET
from recloop.scenarios.config.files import bundled, read_scenario
from recloop.scenarios.synthetic import WorldOptions


def _with_dotted_keys(grid: Any) -> Any:
    """TOML reads `audience.adoption = [0, 1]` as nested tables."""
    if not isinstance(grid, dict):
        return grid
    flat: dict[str, Any] = {}
    for key, value in grid.items():
        inner = _with_dotted_keys(value) if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{rest}".rstrip("."): values for rest, values in inner.items()}
    return flat


class Published(TypedDict):
    """A paper's table. `rows` has each arm's figures, in the order of `metrics`."""

    source: str
    data: str
    sizes: list[int]
    """Users, items and events, by which the paper's data is recognised."""
    target: str
    metrics: list[str]
    rows: dict[str, list[float]]


class EvaluateOptions(Options):
    """The one-shot study of `recloop evaluate`. The loop does not read these."""

    form: Literal["lists", "engagement"] = Field(
        "lists", description="Top-k lists, or a prediction for each held-out pair"
    )
    split: Literal["random", "time", "user-time"] = Field(
        "random", description="Hold out any events, the log's last, or each user's last"
    )
    test_share: float = Field(0.2, gt=0, lt=1, description="Share of events that is held out")
    positive_rating: float | None = Field(
        None, description="To predict engagement: a rating below this counts as ignored"
    )
    in_sample: bool = Field(
        False, description="Also test lists on the training data, only to match a paper that did"
    )
    in_sample_min_rating: dict[str, float] = Field(
        {}, description="By arm: a further rating filter for its in-sample row"
    )
    tune: dict[str, list[Any]] = Field(
        {}, description="Options of models, each with the values to try on a validation split"
    )
    tune_by: Literal["precision", "recall", "ndcg", "pr_auc", "rce"] | None = Field(
        None, description="What tuning maximises: precision or pr_auc, unless set"
    )
    published: Published | None = Field(
        None,
        description="A paper's table to print beside these, or a bundled scenario that has one",
    )
    notes: list[str] = Field([], description="Sentences to print under the results")

    _flat_tune = field_validator("tune", mode="before")(_with_dotted_keys)

    @field_validator("published", mode="before")
    @classmethod
    def _of_a_bundled_scenario(cls, table: Any) -> Any:
        if not isinstance(table, str):
            return table
        found = {
            name: read_scenario(name).get("evaluate", {}).get("published") for name in bundled()
        }
        if not found.get(table):
            raise unknown("published table", table, filter(found.get, found))
        return found[table]


class ValidationOptions(Options):
    """How `validate` divides the log."""

    split: Literal["time", "user-time"] = Field(
        "time",
        description="Hold out all after one moment, or the end of each user's history. "
        "With no times, it is a random part of each history",
    )
    test_share: float = Field(0.2, ge=0.01, le=0.9, description="Share of events to hold out")


@dataclass(frozen=True)
class Origin:
    """Where a scenario's settings came from."""

    changed: frozenset[str] = frozenset()
    """The dotted keys that the caller gave, apart from the file."""
    bundled: bool = False
    stored: bool = False
    """Whether the file is a results folder's own."""

    def sets(self, key: str) -> bool:
        """Whether the caller changed this key, or one within it."""
        return any(f"{own}.".startswith(f"{key}.") for own in self.changed)


class Scenario(Options):
    """A study: the data, the audience and the arms to compare."""

    name: str = Field("scenario", description="Begins the name of the results folder")
    description: str = Field("", description="The question that the scenario asks")
    kind: Literal["item-to-user", "user-to-user"] = Field(
        "item-to-user", description="What is recommended"
    )
    arms: list[str] = Field(
        ["als"], max_length=200, description="Each is a model and any re-rankers, as in als+cp"
    )
    dynamics: Literal["fitted", "fixed"] = Field(
        "fitted", description="Users and items come and go as in the log, or nobody does"
    )
    horizon: str | None = Field(
        None,
        description='The real time that the rounds divide, such as "26w". '
        "Unset: as long as the log's last fifth took",
    )
    baseline: str = Field(CONTROL, description="The arm that the others are compared with")
    budget: float = Field(
        BUDGET, ge=0, le=1, description="The share of what the lists bring that a fix may cost"
    )
    rounds: int = Field(20, ge=1, le=10_000, description="Rounds of recommending and retraining")
    seeds: int = Field(5, ge=1, le=10_000, description="Replicates")
    seed: int = Field(0, ge=0, lt=2**62, description="The first replicate's seed")
    k: int = Field(10, ge=1, le=1000, description="Length of each list")
    history: float = Field(
        1.0,
        ge=0,
        le=1,
        description="The latest share of the log that models start with; 0 for none",
    )
    groups: list[str] = Field(
        [], description='Attributes that split the metrics, such as "user.gender"'
    )
    track: list[str] = Field([], description='Further metrics, such as "homogenisation"')
    round: str | None = Field(
        None, description='The length of a round, such as "7d", in the place of a horizon'
    )
    decompose: bool = Field(
        False, description="Give each arm a twin that learns from the control's events"
    )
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
    processes: dict[str, dict[str, Any]] = {}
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
    def of_people(self) -> bool:
        return self.kind == "user-to-user"

    @property
    def level(self) -> str:
        """The level of what is recommended."""
        return "creator" if self.of_people else "item"

    @property
    def round_seconds(self) -> float | None:
        """As the scenario sets it, if it does."""
        if self.horizon:
            return _seconds(self.horizon) / self.rounds
        return None if self.round is None else _seconds(self.round)

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if self.horizon and self.round:
            raise ValueError("horizon and round both set the length of a round. Drop either.")
        return self

    @field_validator("round", "horizon")
    @classmethod
    def _is_a_length_of_time(cls, length: str | None) -> str | None:
        if length is not None:
            _seconds(length)
        return length

    _flat_grid = field_validator("grid", mode="before")(_with_dotted_keys)


def _seconds(length: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) ?(min|h|d|w)", length.strip())
    if not match or float(match[1]) == 0:
        raise ValueError(
            'should be a length such as "7d", in min, h, d or w. For a count, set "rounds".'
        )
    return float(match[1]) * {"min": 60, "h": 3600, "d": 86_400, "w": 604_800}[match[2]]
