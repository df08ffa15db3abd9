"""The platform's surroundings: users who visit, respond to lists, and leave a log."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from recloop.arrays import Counts, Floats, Mask, places_in_runs
from recloop.core.contracts import MOST_PAGES_AT_ONCE, Feedback, Pages, Round, Visit
from recloop.core.impressions import Impressions
from recloop.core.log import Log
from recloop.core.people import training_events
from recloop.core.state import State
from recloop.events import Events
from recloop.ranking.lists import Lists

_BATCH_STARTS = np.cumsum([1, 4, 16, 64, *[MOST_PAGES_AT_ONCE] * 30])
"""A visitor's lists are made in batches of 1, 4, 16 and so on, so even a binge takes few steps."""
_Served = tuple[Lists, Feedback, Floats, Mask]
"""A batch's lists, the response, each slot's liking, and which slots were reached."""


def _number_batches(pages: Pages, one_by_one: bool) -> Counts:
    """For each page, the batch in which it gets its list, or -1 if it gets none."""
    if one_by_one:
        return pages.numbers.astype(np.int64)
    # A visitor who follows no list is still made one, for their first page.
    followed = np.bincount(pages.users, pages.followed)[pages.users]
    served = pages.followed | ((pages.numbers == 0) & (followed == 0))
    numbers = np.full(len(pages), -1)
    numbers[served] = np.searchsorted(_BATCH_STARTS, places_in_runs(pages.users[served]), "right")
    return numbers


class Schedule(NamedTuple):
    """The processes that update the state before a round's visit, and after its response."""

    before: Sequence[Any]
    after: Sequence[Any]


class Environment:
    """Items, posts and people all run on this, whether recloop or the user makes the lists."""

    state: State
    _batch: Visit

    def __init__(self, start: Callable[[int], tuple[State, Schedule]], rounds: int, k: int) -> None:
        self._start, self.rounds, self.k = start, rounds, k

    @property
    def log(self) -> Log:
        """All that the platform knows. It grows at the end of each round."""
        return self.state.log

    @property
    def done(self) -> bool:
        return self.log.round >= self.rounds

    @property
    def batch(self) -> Visit:
        """The pages that want a list now: a row for each, so a user may have several.

        A round opens only when this is asked for, so the last one is measured as it ended.
        """
        if self._batch.number == self.log.round and not self.done:
            self._open_round()
        return self._batch

    @property
    def last_round(self) -> Round:
        """The latest that has ended, with all its batches."""
        assert self.state.last
        return self.state.last

    def reset(self, seed: int) -> None:
        self.state, self._schedule = self._start(seed)
        self._open_round()

    def batches(self) -> Iterator[Visit]:
        """Those that are left of this round. Each has to be served before the next is asked for."""
        ended = self.log.round
        while self.log.round == ended:
            yield self.batch

    def serve(self, lists: Lists) -> Round:
        """Let the visitors respond to the batch's lists. The last batch of a round ends it.

        What is returned is this batch's part of the round.
        """
        listed, batch, slots = self.state.listed, self.batch, lists.slots()
        liking = listed.audience.liking(slots.users, slots.items)
        feedback = listed.audience.respond(batch, lists)
        goes_on = batch.pages is not None and self._next_batch(lists, feedback)
        if batch.pages is not None and not goes_on:
            so_far = Feedback.join([*(own for _, own, *_ in self._served), feedback])
            rest = listed.audience.finish(listed.visit, self._batch_numbers < 0, so_far)
            feedback = Feedback.join([feedback, rest])
        pages = None if listed.audience.decides_for_itself else batch.pages
        reached = lists.filled if pages is None else pages.looked
        self._served.append((lists, feedback, liking, reached))
        outcome = self._outcome(batch, self._served[-1:])
        return outcome if goes_on else replace(outcome, reading=self._close_round().reading)

    def unanswered(self) -> Round:
        """An outcome with no rows."""
        nobody, no_slots = self.batch.users[:0], np.zeros((0, self.k), bool)
        feedback = Feedback(no_slots[:, 0], no_slots, *[Events(nobody, nobody)] * 2)
        lists = Lists(nobody, no_slots.astype(np.int32))
        visit = replace(self.batch, users=nobody, pages=None)
        return self._outcome(visit, [(lists, feedback, np.zeros(0), no_slots)])

    def _next_batch(self, lists: Lists, feedback: Feedback) -> bool:
        """Move on from the batch that had these lists, if any page still wants one."""
        visit, batch, number = self.state.listed.visit, self._batch, len(self._served)
        assert visit.pages is not None
        assert batch.pages is not None
        # A visitor who was offered nothing will browse that page instead.
        rows = np.flatnonzero(self._batch_numbers == number)
        self._batch_numbers[rows[batch.pages.followed & ~lists.filled[:, 0]]] = -1
        if pages := visit.pages[self._batch_numbers == number + 1]:
            read = Events.join([lists.slots(feedback.adopted[:, None]), feedback.looked])
            eligibility = batch.eligibility.among(np.unique(pages.users), read)
            luck = visit.luck.of(f"batch {number + 1}")
            self._batch = Visit(visit.number, pages.users, eligibility, luck, pages)
        return len(pages) > 0

    def _outcome(self, visit: Visit, served: Sequence[_Served]) -> Round:
        state, (all_lists, feedbacks, likings, reached) = self.state, zip(*served, strict=True)
        lists, feedback = Lists.join(all_lists), Feedback.join(feedbacks)
        time = state.clock and state.clock[0] + visit.number * state.clock[1]
        impressions = Impressions(
            visit.number, time, lists, feedback.adopted, feedback.taken, feedback.engaged
        )
        liking, audience = np.concatenate(likings), state.listed.audience
        masks = state.active_now(), np.concatenate(reached)
        return Round(visit, lists, feedback, impressions, liking, audience, *masks)

    def _close_round(self) -> Round:
        state = self.state
        whole = self._outcome(state.listed.visit, self._served)
        state.listed.lists, state.listed.feedback = whole.lists, whole.feedback
        for process in self._schedule.after:
            process.update(state, whole.visit.number)
        engaged: Events = whole.feedback.engaged
        if items := state.reading:
            whole = replace(whole, reading=(items.visit, items.feedback))
            engaged = training_events(items.catalogue.data, engaged, items.feedback.engaged)
        state.log.append(whole.impressions, engaged, state.new_follows)
        state.last = whole
        return whole

    def _open_round(self) -> None:
        state, listed, number = self.state, self.state.listed, self.log.round + 1
        for process in self._schedule.before:
            process.update(state, number)
        users = listed.audience.visitors(listed.luck.at(number))
        listed.open(number, users[state.active[users]], self.k)
        if state.present is not None:  # an audience may send anyone
            state.present[listed.visit.users] = True
        self._served: list[_Served] = []
        self._batch = listed.visit
        if (pages := listed.visit.pages) is not None:
            self._batch_numbers = _number_batches(pages, listed.audience.decides_for_itself)
            first = pages[self._batch_numbers == 0]
            self._batch = replace(listed.visit, users=first.users, pages=first)
