"""Writing a results folder's tables and figures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import pandas as pd
import pyarrow.parquet as pq
import tomlkit

from recloop.errors import InputError
from recloop.report.advice import has_a_choice
from recloop.report.decomposition import BASES
from recloop.report.spreadsheet import to_csv
from recloop.results.decomposition import frozen_twins
from recloop.results.experiment import Experiment
from recloop.results.folder import Folder
from recloop.results.results import Results
from recloop.results.stress import is_stress_test
from recloop.results.tables import metric_batches


def publish(results: Results, folder: Folder) -> None:
    """Describe these runs, and any that the folder already holds, so that none is lost."""
    with folder.lock():
        stored = folder.read()
        if difference := results.experiment.difference_from(stored):
            raise InputError(
                f"{folder.path} now holds an experiment with {difference}. Choose another folder."
            )
        if _places(stored) - _places(results.experiment):
            results = Results(results.experiment.extending(stored), folder.open_run)
        if _is_up_to_date(folder, stored, results.experiment):
            return
        # If the writing is broken off, the manifest says that it has to be done again.
        folder.write_manifest(replace(results.experiment, files=[]))
        files = [*_write_tables(results, folder), *_write_figures(results, folder)]
        for path in (folder.path / "figures").glob("*.png"):
            if f"figures/{path.name}" in set(stored.files) - set(files):
                path.unlink()
        folder.write_manifest(replace(results.experiment, files=files, remarks=results.remarks))


def _places(experiment: Experiment) -> set[tuple[str, str, int]]:
    return {cell.place for cell in experiment.cells}


def _is_up_to_date(folder: Folder, stored: Experiment, wanted: Experiment) -> bool:
    return (
        bool(stored.files)
        and all((folder.path / name).is_file() for name in stored.files)
        and _places(stored) == _places(wanted)
        and stored.scenario == wanted.scenario
    )


def _write_tables(results: Results, folder: Folder) -> Iterator[str]:
    for name, table in results.experiment.tables.items():
        with folder.writing(name) as file:
            table.to_parquet(file)
        yield name
    batches = metric_batches(results.experiment, results.open_run)
    first = next(batches)
    with folder.writing("metrics.parquet") as file, pq.ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)
    yield "metrics.parquet"
    texts = {
        "summary.csv": to_csv(results.summary),
        "scenario.toml": tomlkit.dumps(results.scenario),
    }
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


def _write_figures(results: Results, folder: Folder) -> Iterator[str]:
    from recloop.report.figures import standard_figures

    for name, figure in standard_figures(results):
        with folder.writing(f"figures/{name}.png") as file:
            figure.savefig(file, format="png", dpi=150)
        yield f"figures/{name}.png"
