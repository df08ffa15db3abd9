"""The base of every table of options."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Options declared once, each with its default, range and description.

    Checking, `recloop list` and `recloop init` all read that declaration.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        arbitrary_types_allowed=True,
    )
