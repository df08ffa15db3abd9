"""The loop, driven from outside by any recommender."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from recloop.agents.plugins.guards import blaming, checked_lists, checked_scores, refuse_ineligible
from recloop.arrays import Array, Floats, Ids, places_in_runs
from recloop.core import environment as core
from recloop.core.contracts import Round, Visit
from recloop.core.state import State
from recloop.errors import InputError
from recloop.ranking.lists import Lists, Rescaling
from recloop.ranking.top_k import top_candidates
from recloop.results.cases import CONTROL, Cell
from recloop.results.results import Results
from recloop.results.run import Run
from recloop.scenarios.config.checks import checked
from recloop.scenarios.config.grid import Point
from recloop.scenarios.config.overrides import ScenarioSource, build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.cache import digest
from recloop.scenarios.runner.execute import execute
from recloop.scenarios.runner.load import DataSource
from recloop.scenarios.runner.loop import SharedFit, make_recorder, start
from recloop.scenarios.runner.plan import make_plan
from recloop.scenarios.runner.replay import RowCollector
from recloop.scenarios.studies.run import LOOP


class Environment(core.Environment):
    """`reset` it, and then `step` with the visitors' lists until it is `done`.

    The arguments are those of `run`. The control, and any `arms` that are named, are run beside
    yours when you ask for `results`. Users and items are positions in the tables of `log.data`.
    """

    visit: Visit
    """Who wants a page now, and what they may be offered."""

    def __init__(
        self,
        scenario: ScenarioSource | None = None,
        *,
        data: DataSource | None = None,
        arms: Sequence[str] | None = None,
        set: Mapping[str, Any] | None = None,
        jobs: int | None = None,
        out: str | Path | bool = False,
        progress: bool = False,
        **settings: Any,
    ) -> None:
        source = {"name": "environment", "arms": [CONTROL]} if scenario is None else scenario
        built = build_scenario(source, {"data.source": data, "arms": arms}, settings, set or {})
        if built.grid or built.stress:
            raise InputError("an Environment has one setting of each key: no grid, and no stress")
        self._plan, self._libraries = make_plan(LOOP, built), ThreadpoolController()
        self._scenario, self._execute = built, partial(execute, jobs=jobs or 1, progress=progress)
        self._out = out
        self.seeds = range(built.seed, built.seed + built.seeds)
        with self._libraries.limit(limits=1):
            self._fit = SharedFit.of(built, self._plan.prepare(self._plan.tasks[0]))
        self._finished: dict[int, tuple[Run, RowCollector]] = {}
        super().__init__(self._start_with_own_log, built.rounds, built.k)
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Begin a run. Each seed's latest finished run is kept for `results`."""
        self._seed = checked(Scenario, {"seed": self.seeds[0] if seed is None else seed}).seed
        with self._libraries.limit(limits=1):
            super().reset(self._seed)
            self._recorder = make_recorder(self._fit, self._scenario, self.state)
        self._collector = RowCollector(self._fit, self._scenario.level)
        self._open_batch()

    def top(self, scores: ArrayLike) -> Ids:
        """Each visitor's `k` best eligible items, from visitors x items or one row of scores."""
        visit, n_items = self.visit, len(self.log.data.items)
        with blaming("your recommender", "top"):
            shape = (n_items,) if np.ndim(scores) == 1 else (len(visit.users), n_items)
            table = checked_scores(scores, shape)
        rescale = Rescaling.of(table.ravel()[:: 1 + table.size // 10_007])
        table = np.broadcast_to(table, (len(visit.users), n_items))

        def score(users: Ids, items: Ids) -> Array:
            return rescale(table[np.searchsorted(visit.users, users)][:, items])

        return top_candidates(
            score, visit.users, visit.eligibility, self.k, visit.luck.of("ties")
        ).items

    def step(self, lists: Any) -> Round:
        """Serve visitors x `k` items, best first, with -1 to pad a short list.

        A visitor's pages are answered in batches, so the outcome of a step holds those of the
        steps before it that had an empty one.
        """
        if self.done:
            raise InputError(f"all {self.rounds} rounds are done. Call reset to begin another run.")
        with blaming("your recommender", "step"):
            served = checked_lists(lists, self.visit.users, self.k)
            refuse_ineligible(served.slots(), self.visit)
        self._items[self._pages == self._page] = served.items
        self._page += 1
        if len(users := self.batch.users[self._pages == self._page]):
            eligibility = self.visit.eligibility.among(users, served.slots())
            self.visit = replace(self.visit, users=users, eligibility=eligibility)
            return self.unanswered()
        with self._libraries.limit(limits=1):
            outcome = self.serve(Lists(self.batch.users, self._items))
            if self.log.round == outcome.visit.number:
                self._recorder.record(self.last_round)
                self._collector(self.last_round)
        if self.done:
            self._finished[self._seed] = Run.of(self._recorder, 0), self._collector
        self._open_batch()
        return outcome

    def liking(self, users: ArrayLike, items: ArrayLike) -> Floats:
        """The truth, for analysis: the chance that each user likes each item. They broadcast."""
        pairs = np.broadcast_arrays(users, items)
        for ids, size in zip(pairs, self.log.data.shape, strict=True):
            if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= size):
                raise InputError("liking takes positions in log.data.users and log.data.items")
        flat = (ids.astype(np.int32).ravel() for ids in pairs)
        return self.state.listed.audience.liking(*flat).reshape(pairs[0].shape)

    def results(self, name: str = "mine") -> Results:
        """The finished runs as the arm `name`, beside the control and any other arms."""
        experiment, finished = self._plan.experiment, dict(sorted(self._finished.items()))
        if not finished:
            raise InputError(
                f"no run is finished: {self.log.round} of {self.rounds} rounds are done"
            )
        if name in (cell.arm for cell in experiment.cells):
            raise InputError(f"there is already an arm called {name}. Give yours another name.")
        # Your runs are known only by their numbers.
        own = {
            seed: digest([seed, run.history["value"].tolist()])
            for seed, (run, _) in finished.items()
        }
        cells = [Cell(name, seed, key, log=experiment.cells[0].log) for seed, key in own.items()]
        points: list[Point] = [
            ({}, self._scenario.model_copy(update={"seed": seed, "seeds": 1})) for seed in own
        ]
        study = replace(LOOP, share=lambda *_: self._fit)
        beside = self._execute(make_plan(study, self._scenario, points, self._plan.datasets))
        runs = {key: finished[seed] for seed, key in own.items()}
        results = Results(
            replace(
                beside.experiment,
                identity=digest([experiment.identity, "environment"]),
                scenario={**experiment.scenario, "seed": min(own), "seeds": len(own)},
                cells=[*cells, *beside.experiment.cells],
            ),
            lambda key: runs[key][0] if key in runs else beside.open_run(key),
            attachments=beside.attachments,
        )
        results.replay = lambda key: runs[key][1].rows() if key in runs else beside.replay(key)
        if self._out:
            results.save(None if self._out is True else self._out)
        return results

    def _open_batch(self) -> None:
        """Its lists are gathered a page at a time, so that no step has a visitor twice."""
        users = self.batch.users
        self._pages, self._page = places_in_runs(users), 0
        self._items = np.empty((len(users), self.k), np.int32)
        self.visit = replace(self.batch, users=users[self._pages == 0], pages=None)

    def _start_with_own_log(self, seed: int) -> tuple[State, core.Schedule]:
        """The caller may change it, and that must not reach the next run."""
        return start(replace(self._fit, history=deepcopy(self._fit.history)), self._scenario, seed)
