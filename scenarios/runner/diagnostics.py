"""Runs that explain an arm, and are not arms: its twin, and its precision on held-out events."""

import time
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from math import nan

import numpy as np

from recloop.agents.platform import Organic
from recloop.core.contracts import Visit
from recloop.core.environment import Environment
from recloop.core.log import Log
from recloop.data.splits import hold_out
from recloop.errors import InputError
from recloop.metrics.accuracy import list_accuracy
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import starting_eligibility
from recloop.results.run import Run
from recloop.scenarios.config.arms import Arm
from recloop.scenarios.config.scenario import EvaluateOptions, Scenario
from recloop.scenarios.runner.loop import (
    SharedFit,
    make_platform,
    make_recommender,
    make_recorder,
    start,
)
from recloop.scenarios.runner.prepare import part_of, rows_of

_MOST_TESTED = 50_000  # users, about


def twin(fit: SharedFit, scenario: Scenario, arm: Arm, seed: int) -> Run:
    """Serves an audience of its own, and learns all along from the control's events instead.

    Its log is what the arm's would be if nobody followed a list, so at adoption 0 the two are one.
    """
    started = time.perf_counter()
    served, control = (
        Environment(partial(start, fit, scenario), scenario.rounds, scenario.k) for _ in range(2)
    )
    served.reset(seed)
    control.reset(seed)
    log = deepcopy(served.log, {id(served.log.data): served.log.data})
    platform = make_platform(arm, scenario.k, replace(served.state, log=log))
    browsing = Organic(control.state.listed.audience, scenario.k)
    recorder = make_recorder(fit, scenario, served.state)
    while not served.done:
        platform.retrain(log)
        events = [control.serve(browsing.recommend(own)) for own in control.batches()]
        for batch, theirs in zip_longest(served.batches(), events):
            if batch:
                served.serve(platform.recommend(batch))
            if theirs:
                platform.fold_in(theirs.feedback.engaged)
        unread = served.last_round.impressions.unread(control.last_round.feedback.engaged)
        log.append(unread, control.log.engaged[-1], control.state.new_follows)
        platform.observe(unread)
        recorder.record(served.last_round)
    return Run.of(recorder, time.perf_counter() - started)


def offline(fit: SharedFit, scenario: Scenario, arm: Arm, seed: int) -> Run:
    """Precision on a random part of the models' history, as in `evaluate`, or else NaN."""
    data, luck, options = fit.history, RandomStream.of_seed(seed), EvaluateOptions()
    held = hold_out(rows_of(data)[0], options.split, options.test_share, luck.of("split"))
    try:
        training, test = part_of(data, ~held), part_of(data, held).events
        known = np.flatnonzero(data.item_counts).astype(np.int32)
        eligibility = replace(starting_eligibility(training), live=known)
        wanted = test[eligibility.allows(test.users, test.items)]
        log = Log(training, scenario.popularity)
        recommender = make_recommender(arm, scenario.k, log, luck)
        recommender.retrain(log)
        users = np.unique(wanted.users)
        users = users[luck.of("tested").uniform(users) * len(users) < _MOST_TESTED]
        lists = recommender.recommend(Visit(1, users, eligibility, luck.at(1)), in_loop=False)
    except InputError:  # too few events, or a plug-in that works only in the loop
        return Run.of_notes(precision=nan)
    return Run.of_notes(precision=list_accuracy(lists, wanted)["precision"])
