"""Synthetic worlds, generated on demand."""

from pydantic import Field

from recloop.memory import PROCESS_BYTES, memory_limit, too_large
from recloop.options import Options

WORLDS = {
    "movies": "recloop.scenarios.synthetic.movies:movies",
    "social": "recloop.scenarios.synthetic.social:social",
}

WORLDS_OF_PEOPLE = {"social"}
"""Those whose users are also their creators, which their ids alone do not always show."""


class WorldOptions(Options):
    """The size of a synthetic world. What is unset keeps the world's own proportions."""

    users: int | None = Field(None, ge=10, le=20_000_000, description="Number of users")
    items: int | None = Field(None, ge=10, le=20_000_000, description="Number of items")
    events: int | None = Field(
        None, ge=10, le=500_000_000, description="Events in the starting log"
    )
    seed: int = Field(0, ge=0, description="Which world to generate")


def check_generation(world: WorldOptions, peak: float) -> None:
    """Refuse a synthetic world that takes `peak` bytes to generate, if that would not fit."""
    needs, limit = PROCESS_BYTES + peak, memory_limit()
    if needs > limit:
        sizes = ("users", "items", "events")
        chosen = [size for size in sizes if getattr(world, size)] or sizes
        raise too_large(needs, limit, " or ".join(f"world.{size}" for size in chosen))
