"""What a scenario says about its data."""

from os import PathLike
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, PlainValidator

from recloop.data.dataset import Dataset
from recloop.options import Options


def _as_source(value: Any) -> Any:
    if isinstance(value, pd.DataFrame | Dataset):
        return value
    if isinstance(value, str | PathLike | int) and str(value):
        return str(value)
    raise ValueError("should be a path, a name or a DataFrame")


Source = Annotated[Any, PlainValidator(_as_source)]

TABLES = ("source", "creators", "users", "items", "follows", "ignored")
"""The options that name a table."""


class Columns(Options):
    """Names of the log's columns, where they are not recognised."""

    user: str | None = Field(None, description="Column of user ids")
    item: str | None = Field(None, description="Column of item ids")
    rating: str | None = Field(None, description='Column of ratings; "" to use none')
    time: str | None = Field(None, description='Column of times; "" to use none')
    type: str | None = Field(None, description='Column of engagement types; "" to use none')
    creator: str | None = Field(None, description='Column of creators; "" to use none')


class DataOptions(Options):
    """The starting log."""

    source: Source = Field(
        "movies", description="A CSV or Parquet file, a MovieLens folder or a synthetic world"
    )
    creators: Source | None = Field(None, description="Table of each item's creator")
    users: Source | None = Field(None, description="Table of user attributes")
    items: Source | None = Field(None, description="Table of item attributes")
    follows: Source | None = Field(None, description="Table of who follows which creator")
    ignored: Source | None = Field(None, description="Table of items shown and not engaged with")
    people: bool | None = Field(
        None, description="Whether users and creators share one set of ids; inferred if unset"
    )
    min_rating: float | None = Field(None, description="Drop events that are rated below this")
    core: int = Field(
        1, ge=1, description="Keep the k-core: users and items with this many distinct partners"
    )
    catalogue: Literal["log", "table"] = Field(
        "log", description="The items that occur in the log, or the whole item table as well"
    )
    time_format: str | None = Field(
        None, description='How dates are written, such as "%d/%m/%Y", if that is ambiguous'
    )
    columns: Columns = Columns()
