"""Carrying out a plan: only the runs that are missing, each stored as soon as it is done."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby
from numbers import Integral
from pathlib import Path

from joblib import cpu_count
from threadpoolctl import threadpool_limits

from recloop.catalogue import Catalogue
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.report.drawing import in_turn
from recloop.report.publish import publish
from recloop.results.annex import VALIDATION, Annex, names_path, pack_names, unit_names
from recloop.results.folder import Folder
from recloop.results.memory import InMemory
from recloop.results.results import Results
from recloop.scenarios.schema.grid import Point
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.cluster import Cluster
from recloop.scenarios.studies.failures import Failure, run_error
from recloop.scenarios.studies.fit_check import fit_check
from recloop.scenarios.studies.memory import fit_jobs
from recloop.scenarios.studies.plan import Plan, Task, make_plan
from recloop.scenarios.studies.progress import progress_bar
from recloop.scenarios.studies.setting import Setting
from recloop.scenarios.studies.stage import Stage
from recloop.scenarios.studies.stress import stress_points
from recloop.scenarios.studies.workers import Outcomes, Processes, ThisProcess, Workers, complete

Store = Folder | InMemory


def conduct(
    scenario: Scenario,
    points: Sequence[Point] | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
) -> Results:
    """Run every arm and seed at every point: those of the scenario's grid, unless given."""
    started = time.perf_counter()
    if jobs is not None and not (isinstance(jobs, Integral) and (jobs >= 1 or jobs == -1)):
        raise InputError(f"jobs = {jobs!r}: should be at least 1, or -1 for all cores")
    plan = make_plan(scenario, stress_points(scenario) if scenario.stress else points)
    path = None if out is True or not out else out
    found = Folder.find(plan.experiment, path) if out else None
    missing = [task for task in plan.tasks if not (found and found.has_run(task.key))]
    # All that can still be refused comes before the folder is made.
    with closing(_hire(missing, jobs, cluster)) as workers:
        folder = Folder.claim(plan.experiment, path) if out else None
        if folder and found and folder.path != found.path:  # another command came between
            missing = [task for task in plan.tasks if not folder.has_run(task.key)]
        store = folder or InMemory()
        try:
            failures = _collect(plan, missing, workers, store, progress)
            cells = [cell for cell in plan.experiment.cells if cell.key not in failures]
            if folder and cells:
                _mend_annex(plan, folder)
            timings = {"seconds": time.perf_counter() - started}
            results = Results(
                replace(plan.experiment, cells=cells, timings=timings),
                store.open_run,
                folder.path if folder else None,
                store.annex(),
            )
            if folder and cells:
                publish(
                    results, folder, workers.share if isinstance(workers, Processes) else in_turn
                )
        except (KeyboardInterrupt, OSError) as stop:
            if folder:
                done = sum(folder.has_run(task.key) for task in plan.tasks)
                stop.add_note(
                    f"{done:,} of {len(plan.tasks):,} runs are stored in {folder.path}. "
                    "Repeat the command to go on."
                )
            raise
    if failures:
        raise run_error(failures, plan.experiment.cells, results if cells else None)
    return results


def _hire(tasks: Sequence[Task], jobs: int | None, cluster: str | None) -> Workers:
    if not tasks:
        return ThisProcess(threads=1)
    sizes = list({task.size for task in tasks})
    if cluster:
        fit_jobs(sizes, 0, insist=False)
        return Cluster(cluster)
    cores = cpu_count() if jobs is None or jobs == -1 else jobs
    count = fit_jobs(sizes, min(cores, len(tasks)), insist=cores == jobs)
    threads = max(min(cores, cpu_count()) // count, 1)
    return ThisProcess(threads) if count == 1 else Processes(count, threads)


def _collect(
    plan: Plan, tasks: list[Task], workers: Workers, store: Store, progress: bool
) -> dict[str, Failure]:
    failures = {}
    with progress_bar(progress) as bar, closing(_outcomes(plan, tasks, workers, store)) as outcomes:
        step = bar.add_task("Runs", total=len(plan.tasks), completed=len(plan.tasks) - len(tasks))
        for key, outcome in outcomes:
            if isinstance(outcome, Failure):
                failures[key] = outcome
                bar.update(step, description=f"Runs ({len(failures):,} failed)")
            else:
                store.store_run(key, outcome)
            bar.advance(step)
    return failures


def _outcomes(plan: Plan, tasks: list[Task], workers: Workers, store: Store) -> Outcomes:
    for _, group in groupby(tasks, lambda task: task.stage):
        sharing = list(group)
        scenario = sharing[0].scenario
        try:
            with threadpool_limits(1):
                data = plan.shelf.load(scenario)
                stage = Stage.prepare(scenario, data)
        except Exception as error:
            failure = Failure.of(error)
            yield from ((task.key, failure) for task in sharing)
        else:
            with closing(complete(workers, stage, list(map(_without_data, sharing)))) as outcomes:
                # Once a run is back the workers are busy, and this process has time to spare.
                yield next(outcomes)
                catalogues = [
                    scene.portrait.catalogue for scene in (stage.listed, stage.read) if scene
                ]
                store.store_annex(
                    _annex(sharing[0], catalogues[0], catalogues[-1], data), plan.experiment
                )
                yield from outcomes
            del stage, data


def _annex(task: Task, listed: Catalogue, items: Catalogue, data: Dataset) -> Annex:
    return {
        names_path(task.log): partial(pack_names, unit_names(items, listed)),
        VALIDATION: fit_check(task.scenario, data),
    }


def _mend_annex(plan: Plan, folder: Folder) -> None:
    """It may be damaged, or of other settings, though no run was missing."""
    for task in {task.log: task for task in plan.tasks if folder.has_run(task.key)}.values():
        if not all(
            folder.has_annex(name, plan.experiment) for name in (names_path(task.log), VALIDATION)
        ):
            data = plan.shelf.load(task.scenario)
            setting = Setting.of(task.scenario, data)
            annex = _annex(task, setting.listed, setting.items or setting.listed, data)
            folder.store_annex(annex, plan.experiment)


def _without_data(task: Task) -> Task:
    """The stage holds the data, so a DataFrame in the scenario need not travel as well."""
    return replace(task, scenario=task.scenario.model_copy(update={"data": None}))
