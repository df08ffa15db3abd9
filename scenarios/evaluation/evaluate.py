"""Running a scenario's one-shot study."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from recloop.data.facts import facts
from recloop.results.evaluation import Evaluation
from recloop.results.experiment import Experiment
from recloop.results.folder import Folder
from recloop.scenarios.evaluation.bench import Bench
from recloop.scenarios.evaluation.plan import Entry, in_sample_entry, plan_entries
from recloop.scenarios.evaluation.published import beside_the_paper
from recloop.scenarios.evaluation.tables import ranked_counts, remarks, tabulate
from recloop.scenarios.schema.arms import resolve_arms
from recloop.scenarios.schema.effects import check_effects
from recloop.scenarios.schema.overrides import DEFAULT, ScenarioSource, build_scenario
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.keys import checksum_with, digest, versions
from recloop.scenarios.studies.load import DataSource
from recloop.scenarios.studies.progress import progress_bar
from recloop.scenarios.studies.resolved import resolved
from recloop.scenarios.studies.shelf import Shelf


def evaluate(
    scenario: ScenarioSource = DEFAULT,
    *,
    data: DataSource | None = None,
    arms: Sequence[str] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    tune: Mapping[str, Sequence[Any]] | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | bool = False,
    progress: bool = True,
    **settings: Any,
) -> Evaluation:
    """Fit each arm once on part of the log, and measure its accuracy and bias on the rest.

    The arguments are those of `run`. `grid` and `tune` both map dotted keys to values: every
    point of a grid is tested and reported, while tuning picks one on a validation split.
    """
    started = time.perf_counter()
    asked = {"data.source": data, "arms": arms, "grid": grid or None, "evaluate.tune": tune or None}
    study = build_scenario(scenario, asked, settings, set or {})
    entries, bench = plan_entries(study), Bench()
    twins = {
        place: in_sample_entry(entry)
        for place, entry in enumerate(entries)
        if entry.scenario.evaluate.in_sample
    }
    bench.trial(entries[0])  # a split that cannot be made is refused before a folder is
    experiment = _experiment(study, entries)
    points = [entry.scenario for entry in entries]
    one_log = all(entry.data is entries[0].data for entry in entries)
    unused = check_effects("evaluate", study, points, entries[0].data if one_log else None)
    folder = Folder.claim(experiment, None if out is True else out) if out else None

    # One thread, so that sums are added in the same order on any machine.
    with threadpool_limits(1), progress_bar(progress) as bar:
        step, found = bar.add_task("Arms", total=len(entries) + len(twins)), []
        for place, entry in enumerate(entries):
            entries[place] = bench.tuned(entry)
            found.append((entry, bench.measure(entries[place], in_sample=False)))
            bar.advance(step)
        for place, twin in twins.items():
            found.append(
                (twin, bench.measure(replace(twin, arm=entries[place].arm), in_sample=True))
            )
            bar.advance(step)

    table = tabulate(found)
    published, about = beside_the_paper(study, table, experiment.data)
    evaluation = Evaluation(
        replace(experiment, timings={"seconds": time.perf_counter() - started}),
        table,
        ranked_counts(found),
        pd.DataFrame(bench.tuning),
        published,
        design=list(bench.designs),
        notes=[*about, *remarks(found), *unused, *study.evaluate.notes],
    )
    if folder:
        evaluation.save(folder.path)
    return evaluation


def _experiment(scenario: Scenario, entries: list[Entry]) -> Experiment:
    """Its table is written whole, so other arms or grid values make another experiment."""
    checksums = [checksum_with(entry.loaded, entry.attributes) for entry in entries]
    attributes = {name for entry in entries for name in entry.attributes}
    settings, tables = resolved(scenario, resolve_arms(scenario), Shelf(), attributes)
    deciding = {key: settings[key] for key in ("arms", "seed", "models", "rerankers")}
    deciding |= {"grid": [entry.point for entry in entries], "evaluate": settings["evaluate"]}
    deciding |= {
        key: settings[key] for key in ("kind", "k", "groups", "popularity", "track", "metrics")
    }
    identity = digest(["evaluate", versions(), checksums, deciding])
    found = facts(entries[0].data, scenario.popularity) | {"checksum": checksums[0]}
    return Experiment(identity, settings, found, versions(), [], tables=tables)
