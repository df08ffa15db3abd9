"""Writing a results folder's tables, figures and report."""

import json
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from recloop.errors import InputError
from recloop.report.decomposition import BASES
from recloop.report.drawing import Drawn, Sharing, draw, in_turn, store
from recloop.report.pick import has_a_choice
from recloop.report.spreadsheet import to_csv
from recloop.results.decomposition import frozen_twins
from recloop.results.experiment import Experiment
from recloop.results.folder import REPORT, Folder
from recloop.results.paths import shareable
from recloop.results.results import Results
from recloop.results.stress import is_stress_test
from recloop.results.tables import metric_batches


def publish(results: Results, folder: Folder, share: Sharing = in_turn) -> None:
    """Describe these runs, and any that the folder already holds, so that none is lost."""
    with folder.lock():
        stored = folder.read()
        if difference := results.experiment.difference_from(stored):
            raise InputError(
                f"{folder.path} now holds an experiment with {difference}. Choose another folder."
            )
        experiment = results.experiment
        if _places(stored) - _places(experiment):
            results = Results(experiment.extending(stored), folder.open_run, annex=folder.annex())
        folder.write_inputs(results.experiment)
        if _is_up_to_date(folder, stored, results.experiment):
            return
        # If the writing is broken off, the manifest says that it has to be done again.
        folder.write_manifest(replace(results.experiment, files=[]))
        drawn = _start_drawing(results, share)
        files = [*_write_tables(results, folder), *_write_report(results, folder, drawn)]
        for path in (folder.path / "figures").glob("*"):
            if f"figures/{path.name}" in set(stored.files) - set(files):
                path.unlink()
        done = replace(results.experiment, files=files, checksums=folder.checksums(files))
        folder.write_manifest(replace(done, remarks=results.remarks))


def rebuild_report(folder: Folder) -> Path:
    """From the folder alone."""
    with folder.lock():
        results = Results.open(folder.path)
        tables = {
            name: text for name, text in results.experiment.checksums.items() if _is_table(name)
        }
        if folder.checksums(tables) != tables:
            list(_write_tables(results, folder))
        _write_report(results, folder, _start_drawing(results, in_turn))
    return folder.path / REPORT


def _is_table(name: str) -> bool:
    return name.endswith((".csv", ".parquet"))


def _places(experiment: Experiment) -> set[tuple[str, str, int]]:
    return {cell.place for cell in experiment.cells}


def _is_up_to_date(folder: Folder, stored: Experiment, wanted: Experiment) -> bool:
    return (
        bool(stored.files)
        and folder.checksums(stored.files) == stored.checksums
        and _places(stored) == _places(wanted)
        and shareable(stored.scenario) == shareable(wanted.scenario)
        and json.dumps(stored.logs, sort_keys=True) == json.dumps(wanted.logs, sort_keys=True)
    )


def _write_tables(results: Results, folder: Folder) -> Iterator[str]:
    batches = metric_batches(results.experiment, results.open_run)
    first = next(batches)
    with folder.writing("metrics.parquet") as file, pq.ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)
    yield "metrics.parquet"
    texts = {"summary.csv": to_csv(results.summary)}
    if has_a_choice(results):
        texts["trade-off.csv"] = to_csv(results.trade_off())
    if is_stress_test(results):
        texts["stress.csv"] = to_csv(results.flips())
    if frozen_twins(results):
        texts["decomposition.csv"] = to_csv(
            pd.concat(results.decompose(basis=basis) for basis in BASES)
        )
    for name, text in texts.items():
        folder.write_text(name, text)
        yield name


def _start_drawing(results: Results, share: Sharing) -> Iterator[Drawn]:
    from recloop.report.figures import standard_figures

    # The figures share these, and get a copy that does not change while it is sent to a worker.
    _ = results.outcomes, results.curves
    return draw(standard_figures(copy(results)), share)


def _write_report(results: Results, folder: Folder, drawn: Iterator[Drawn]) -> list[str]:
    from recloop.report.loop_page import loop_content
    from recloop.report.page import page

    content = loop_content(results)
    paths, pictures = store(drawn, folder)
    folder.write_text(REPORT, page("loop.html", results.experiment, pictures, **content))
    return [*paths, REPORT]
