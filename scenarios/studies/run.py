"""Running a scenario's arms and seeds."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from recloop.errors import InputError
from recloop.results.folder import Folder
from recloop.results.results import Results
from recloop.results.run import Run
from recloop.scenarios.schema.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.studies.load import DataSource
from recloop.scenarios.studies.plan import Task, make_plan
from recloop.scenarios.studies.progress import progress_bar
from recloop.scenarios.studies.replicate import replicate
from recloop.scenarios.studies.stage import Stage


def run(
    scenario: ScenarioSource = DEFAULT,
    *,
    data: DataSource | None = None,
    arms: Sequence[str] | None = None,
    jobs: int | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Run the feedback loop for every arm and seed of a scenario.

    `scenario` is a bundled name, a TOML file or a dictionary. `set` changes it by dotted key, as
    in `{"audience.adoption": 0.8}`, and other keywords change its top level, as in `rounds=10`.
    `out` is a folder to store the results in, or True for one under `outputs/`; runs that are
    already there are not repeated. `jobs` defaults to all cores and never changes a number.
    """
    started = time.perf_counter()
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs = {jobs}: should be at least 1, or -1 for all cores")
    plan = make_plan(
        build_scenario(scenario, {"data.source": data, "arms": arms}, settings, set or {})
    )
    folder = Folder.claim(plan.experiment, None if out is True else out) if out else None
    missing = {
        key: task for key, task in plan.tasks.items() if not (folder and folder.has_run(key))
    }
    runs: dict[str, Run] = {}
    with progress_bar(progress) as bar:
        step = bar.add_task("Runs", total=len(plan.tasks), completed=len(plan.tasks) - len(missing))
        for key, finished in _execute(missing, jobs):
            if folder:
                folder.store_run(key, finished)
            else:
                runs[key] = finished
            bar.advance(step)
    experiment = replace(plan.experiment, timings={"seconds": time.perf_counter() - started})
    results = Results(experiment, folder.open_run if folder else runs.__getitem__)
    if folder:
        results.save(folder.path)
    return results


def _execute(tasks: Mapping[str, Task], jobs: int | None) -> Iterator[tuple[str, Run]]:
    if not tasks:
        return
    first = next(iter(tasks.values()))
    with threadpool_limits(1):
        stage = Stage.prepare(first.scenario, first.data)
    workers = min(len(tasks), cpu_count() if jobs in (None, -1) else jobs)
    light = first.scenario.model_copy(update={"data": None})
    # Copy-on-write, because numba would compile every kernel again for read-only arrays.
    with Parallel(
        workers, return_as="generator_unordered", mmap_mode="c", batch_size=1
    ) as parallel:
        yield from parallel(
            delayed(_keyed)(key, stage, light, task.arm, task.seed) for key, task in tasks.items()
        )


def _keyed(key: str, *arguments: Any) -> tuple[str, Run]:
    return key, replicate(*arguments)
