"""The feedback loop."""

from collections.abc import Iterator
from dataclasses import dataclass

from recloop.arrays import Floats
from recloop.contracts import Audience, Feedback, Platform, Visit
from recloop.lists import Lists
from recloop.log import Log
from recloop.world import World


@dataclass(frozen=True)
class Round:
    """All that happened in one round."""

    visit: Visit
    lists: Lists
    liking: Floats
    """The true liking of each filled slot, before the round changed any tastes."""
    feedback: Feedback


def simulate(
    world: World, platform: Platform, audience: Audience, log: Log, rounds: int
) -> Iterator[Round]:
    """Train, recommend, let the audience engage, and record it; then again."""
    for number in range(1, rounds + 1):
        platform.retrain(log)
        visit = world.advance(number)
        lists = platform.recommend(visit)
        slots = lists.slots()
        liking = audience.liking(slots.users, slots.items)
        feedback = audience.respond(visit, lists)
        world.remember(feedback)
        ignored = lists.slots(feedback.followed[:, None] & ~feedback.taken)
        log.append(feedback.lessons, ignored, feedback.follows)
        yield Round(visit, lists, liking, feedback)
