"""The feedback loop."""

from collections.abc import Iterator
from dataclasses import dataclass

from recloop.contracts import Audience, Feedback, Platform, Visit
from recloop.lists import Lists
from recloop.log import Log
from recloop.world import World


@dataclass(frozen=True)
class Round:
    """All that happened in one round."""

    visit: Visit
    lists: Lists
    feedback: Feedback


def simulate(
    world: World, platform: Platform, audience: Audience, log: Log, rounds: int
) -> Iterator[Round]:
    """Train, recommend, let the audience engage, and record it; then again."""
    for number in range(1, rounds + 1):
        platform.retrain(log)
        visit = world.advance(number)
        lists = platform.recommend(visit)
        feedback = audience.respond(visit, lists)
        world.remember(feedback)
        ignored = lists.slots(feedback.followed[:, None] & ~feedback.taken)
        log.append(feedback.lessons, ignored, feedback.follows)
        yield Round(visit, lists, feedback)
