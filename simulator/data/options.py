"""What a scenario says about its data."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, PlainValidator, field_validator

from recloop.data.dataset import Confidence, Dataset
from recloop.data.io.frames import is_frame, to_pandas
from recloop.options import Options


def as_source(value: Any) -> Any:
    """A path as text, and an Arrow or polars table as a pandas DataFrame."""
    if isinstance(value, pd.DataFrame | Dataset):
        return value
    if is_frame(value):
        return to_pandas(value)
    if isinstance(value, str | PathLike | int) and str(value):
        return str(value)
    raise ValueError("should be a path, a name, or a pandas, polars or Arrow table")


Source = Annotated[Any, PlainValidator(as_source)]

ANSWERS = ("likes", "trial")
"""The tables that hold real answers."""
TABLES = ("source", "creators", "users", "items", "follows", "ignored", *ANSWERS)
"""The options that name a table."""


TRIAL_ROLES = ("rating", "type", "engaged", "rank", "propensity")
"""The roles whose named column may be in the trial alone."""


class Columns(Options):
    """Names of the log's columns, where they are not recognised."""

    user: str | None = Field(None, description="Column of user ids")
    item: str | None = Field(None, description="Column of item ids")
    rating: str | None = Field(None, description='Column of ratings; "" to use none')
    weight: str | None = Field(
        None, description='Column of plays, watch time or the like; "" to use none'
    )
    time: str | None = Field(None, description='Column of times; "" to use none')
    type: str | None = Field(None, description='Column of engagement types; "" to use none')
    engaged: str | None = Field(
        None, description='Column that is 0 where an item was shown and ignored; "" to use none'
    )
    creator: str | None = Field(None, description='Column of creators; "" to use none')
    value: str | None = Field(
        None, description="Column of what an engagement is worth, in the log or the item table"
    )
    rank: str | None = Field(
        None, description='Column of the place at which an item was shown; "" to use none'
    )
    propensity: str | None = Field(
        None, description='Column of the chance that an item was shown; "" to use none'
    )


class DataOptions(Options):
    """The starting log."""

    source: Source = Field(
        "movies", description="A file, a folder, a data set's name or a synthetic world"
    )
    creators: Source | None = Field(None, description="Table of each item's creator")
    users: Source | None = Field(None, description="Table of user attributes")
    items: Source | None = Field(None, description="Table of item attributes")
    follows: Source | None = Field(None, description="Table of who follows which creator")
    follows_in_part: bool = Field(False, description="Whether that table holds only some follows")
    ignored: Source | None = Field(None, description="Table of items shown and not engaged with")
    impressions: bool | None = Field(
        None, description="Whether every ignored item is recorded, not a sample; inferred if unset"
    )
    likes: Source | None = Field(None, description="Table of every liked pair; any other is a no")
    trial: Source | None = Field(
        None, description="Table of pairs shown at random, or with a propensity, and the outcomes"
    )
    like_rating: float | None = Field(
        None,
        description="The lowest rating that is a like in those two; if unset, min_rating, or else "
        "the top 30% of the scale",
    )
    people: bool | None = Field(
        None, description="Whether users and creators share one set of ids; inferred if unset"
    )
    min_rating: float | None = Field(
        None, description="Drop events that are rated below this; if unset, those below 0"
    )
    min_weight: float | None = Field(None, description="Drop events whose weight is below this")
    confidence: Confidence = Field("log", description="How much more a heavier event counts")
    types: list[str] | None = Field(None, description="Keep only events of these types")
    ignored_types: list[str] | None = Field(
        None, description="Types that are no engagement; if unset, impressions, skips and the like"
    )
    max_loss: float = Field(
        0.5, ge=0, le=1, description="Stop if a larger share of rows lack an id, or of ids a match"
    )
    sample: float = Field(1.0, gt=0, le=1, description="Keep this share of users, chosen by id")
    core: int = Field(
        1, ge=1, description="Keep the k-core: users and items with this many distinct partners"
    )
    catalogue: Literal["log", "table"] = Field(
        "log", description="The items that occur in the log, or the whole item table as well"
    )
    time_format: str | None = Field(
        None, description='How dates are written, such as "%d/%m/%Y", if that is ambiguous'
    )
    vocabulary: str | None = Field(
        None, description="The vocab.txt that turns RecSys Challenge tokens back into text"
    )
    columns: Columns = Columns()

    @field_validator("vocabulary", mode="before")
    @classmethod
    def _as_absolute(cls, path: Any) -> Any:
        """So that a stored scenario finds it from any folder."""
        return str(Path(path).expanduser().absolute()) if isinstance(path, str | Path) else path

    @field_validator("types", "ignored_types", mode="before")
    @classmethod
    def _as_list(cls, names: Any) -> Any:
        return [name.strip() for name in names.split(",")] if isinstance(names, str) else names
