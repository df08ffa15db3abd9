"""What a scenario says about a synthetic world."""

from pydantic import Field

from recloop.options import Options


class WorldOptions(Options):
    """The size of a synthetic world. What is unset keeps the world's own proportions."""

    users: int | None = Field(None, ge=10, le=20_000_000, description="Number of users")
    items: int | None = Field(None, ge=10, le=20_000_000, description="Number of items")
    events: int | None = Field(
        None, ge=10, le=500_000_000, description="Events in the starting log"
    )
    seed: int = Field(0, ge=0, description="Which world to generate")
