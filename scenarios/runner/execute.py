"""Carrying out a plan: only the runs that are missing, each stored as soon as it is done."""

import time
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from numbers import Integral
from pathlib import Path
from typing import Any

from joblib import cpu_count
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from threadpoolctl import threadpool_limits

from recloop.errors import InputError
from recloop.report.figures import in_turn
from recloop.report.publish import publish
from recloop.results.attachments import VALIDATION, Attachments, names_path
from recloop.results.folder import Folder, InMemory
from recloop.results.results import Results
from recloop.scenarios.runner.cluster import Cluster
from recloop.scenarios.runner.failures import Failure, run_error
from recloop.scenarios.runner.memory import fit_jobs
from recloop.scenarios.runner.plan import Plan, Task
from recloop.scenarios.runner.replay import replay
from recloop.scenarios.runner.workers import Processes, ThisProcess, Workers, run_with_retries


def execute(
    plan: Plan,
    jobs: int | None = None,
    cluster: str | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
) -> Any:
    """The study's results. If runs fail, the others finish, and `RunError` holds those."""
    started, experiment, total = time.perf_counter(), plan.experiment, len(plan.tasks)
    path = None if out is True or not out else out
    found = Folder.find(experiment, path) if out else None
    missing = _missing(plan, found)
    # All that can still be refused comes before the folder is made.
    with closing(_start_workers(missing, jobs, cluster)) as workers:
        folder = Folder.claim(experiment, path) if out else None
        if folder and found and folder.path != found.path:  # another command came between
            missing = _missing(plan, folder)
        store, failures = folder or InMemory(), dict[str, Failure]()
        with _saying_what_is_stored(plan, folder), _progress_bar(progress) as bar:
            step = bar.add_task("Runs", total=total, completed=total - len(missing))
            for tasks, shared, attachments in _in_groups(plan, missing):
                with closing(run_with_retries(workers, shared, tasks)) as completions:
                    for key, outcome in completions:
                        if isinstance(outcome, Failure):
                            failures[key] = outcome
                            bar.update(step, description=f"Runs ({len(failures):,} failed)")
                        else:
                            store.store_run(key, outcome)
                            # The workers are busy by now, and this process has time to spare.
                            store.store_attachments(attachments, experiment)
                            attachments = {}
                        bar.advance(step)
                del shared
        with _saying_what_is_stored(plan, folder):
            if folder:
                _mend_attachments(plan, folder)
            results = _results(plan, store, failures, time.perf_counter() - started)
            if folder and results:
                share = workers.share if isinstance(workers, Processes) else in_turn
                publish(results, folder, share)
    if failures:
        raise run_error(failures, experiment.all_cells, results)
    return results


def _results(plan: Plan, store: Folder | InMemory, failed: Container[str], seconds: float) -> Any:
    """Of the runs that finished, or None if none did."""
    done = plan.experiment.with_cells(lambda own: [cell for cell in own if cell.key not in failed])
    if not done.cells:
        return None
    done = replace(done, timings={"seconds": seconds})
    path = store.path if isinstance(store, Folder) else None
    results = plan.study.results(done, store.open_run, path, store.attachments())
    if isinstance(results, Results):
        results.replay = partial(replay, {task.key: task for task in plan.tasks}, store.open_run)
    return results


def _missing(plan: Plan, folder: Folder | None) -> list[Task]:
    return [task for task in plan.tasks if not (folder and folder.has_run(task.key))]


def _start_workers(tasks: Sequence[Task], jobs: int | None, cluster: str | None) -> Workers:
    if jobs is not None and not (isinstance(jobs, Integral) and (jobs >= 1 or jobs == -1)):
        raise InputError(f"jobs = {jobs!r}: should be at least 1, or -1 for all cores")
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


def _in_groups(plan: Plan, tasks: list[Task]) -> Iterator[tuple[list[Task], Any, Attachments]]:
    """The tasks that share a fit, with that fit or its `Failure`, and their attachments."""
    study = plan.study
    for _, group in groupby(tasks, lambda task: task.shared):
        sharing, attachments = list(group), {}
        try:
            with threadpool_limits(1):
                prepared = plan.prepare(sharing[0])
                shared = study.share(sharing[0].scenario, prepared)
            attachments = study.attachments(sharing[0], prepared) if study.attachments else {}
            del prepared
        except Exception as error:
            shared = Failure.of(error)
        # What is shared holds the data, so a DataFrame in the scenario need not travel as well.
        light = [
            replace(own, scenario=own.scenario.model_copy(update={"data": None})) for own in sharing
        ]
        yield light, shared, attachments
        del shared, attachments


def _mend_attachments(plan: Plan, folder: Folder) -> None:
    """They may be damaged, or of other settings, though no run was missing."""
    for task in {task.log: task for task in plan.tasks if folder.has_run(task.key)}.values():
        sound = (
            folder.has_attachment(own, plan.experiment)
            for own in (names_path(task.log), VALIDATION)
        )
        if plan.study.attachments and not all(sound):
            folder.store_attachments(
                plan.study.attachments(task, plan.prepare(task)), plan.experiment
            )


@contextmanager
def _saying_what_is_stored(plan: Plan, folder: Folder | None) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, OSError) as stop:
        if folder:
            done = len(plan.tasks) - len(_missing(plan, folder))
            stop.add_note(
                f"{done:,} of {len(plan.tasks):,} runs are stored in {folder.path}. "
                "Repeat the command to go on."
            )
        raise


def _progress_bar(shown: bool) -> Progress:
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        refresh_per_second=2,
        speed_estimate_period=3600,
        redirect_stdout=False,
        disable=not shown,
    )
