"""What a scenario says about `recloop validate`."""

from typing import Literal

from pydantic import Field

from recloop.options import Options


class ValidationOptions(Options):
    """How `validate` divides the log."""

    split: Literal["user-time", "time"] = Field(
        "user-time", description="Hold out the end of each user's history, or all after one moment"
    )
    test_share: float = Field(0.2, ge=0.01, le=0.9, description="Share of events to hold out")
