"""The platform's surroundings: users who visit, respond to lists, and leave a log."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from recloop.core.contracts import Round, Visit
from recloop.core.impressions import Impressions
from recloop.core.log import Log
from recloop.core.people import training_events
from recloop.core.state import State
from recloop.ranking.lists import Lists


class Schedule(NamedTuple):
    """The processes that update the state before a round's visit, and after its response."""

    before: Sequence[Any]
    after: Sequence[Any]


class Environment:
    """Items, posts and people all run on this, whether recloop or the user makes the lists."""

    state: State

    def __init__(self, start: Callable[[int], tuple[State, Schedule]], rounds: int) -> None:
        self._start, self.rounds = start, rounds

    @property
    def log(self) -> Log:
        """All that the platform knows."""
        return self.state.log

    @property
    def visit(self) -> Visit:
        """Who has come in this round, and what they may be offered."""
        return self.state.listed.visit

    @property
    def done(self) -> bool:
        return self.log.round >= self.rounds

    def reset(self, seed: int) -> None:
        self.state, self._schedule = self._start(seed)
        self._open_round()

    def step(self, lists: Lists) -> Round:
        """Let the visitors respond to their lists, log what they do, and begin the next round."""
        state, visit, audience = self.state, self.visit, self.state.listed.audience
        slots = lists.slots()
        liking = audience.liking(slots.users, slots.items)
        feedback = state.listed.feedback = audience.respond(visit, lists)
        for process in self._schedule.after:
            process.update(state, visit.number)

        time = state.clock and state.clock[0] + visit.number * state.clock[1]
        engaged, reading = feedback.engaged, None
        impressions = Impressions(
            visit.number, time, lists, feedback.adopted, feedback.taken, engaged
        )
        if items := state.reading:
            reading = items.visit, items.feedback
            engaged = training_events(items.catalogue.data, engaged, items.feedback.engaged)
        state.log.append(impressions, engaged, state.new_follows)
        state.last = Round(visit, lists, feedback, impressions, liking, audience, reading)
        if not self.done:
            self._open_round()
        return state.last

    def _open_round(self) -> None:
        state, number = self.state, self.log.round + 1
        for process in self._schedule.before:
            process.update(state, number)
        users = state.listed.audience.visitors(state.listed.luck.at(number))
        state.listed.open(number, users[state.active[users]])
