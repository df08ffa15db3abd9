"""Writing a results folder's tables, figures and report, for the loop and for `evaluate`."""

import json
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from pandas.api.types import is_numeric_dtype

from recloop.data.ids import TEXT
from recloop.errors import InputError
from recloop.report import figures
from recloop.report.costs import has_a_choice
from recloop.report.evaluation import evaluation_content
from recloop.report.figures import Drawn, Sharing, in_turn
from recloop.report.loop_page import loop_content
from recloop.report.page import page
from recloop.report.sections import BASES
from recloop.results.decomposition import has_twins
from recloop.results.evaluation import Evaluation
from recloop.results.experiment import Experiment
from recloop.results.folder import REPORT, Folder
from recloop.results.outcomes import metric_batches
from recloop.results.paths import shareable
from recloop.results.results import Results
from recloop.results.stress import is_stress_test


def publish(results: Results | Evaluation, folder: Folder, share: Sharing = in_turn) -> None:
    """Describe these runs, and any that the folder already holds, so that none is lost."""
    with folder.lock():
        stored, experiment = folder.read(), results.experiment
        if difference := experiment.difference_from(stored):
            raise InputError(
                f"{folder.path} now holds an experiment with {difference}. Choose another folder."
            )
        if _places(stored) - _places(experiment):
            experiment = experiment.extending(stored)
            results = type(results)(experiment, folder.open_run, attachments=folder.attachments())
        folder.write_inputs(experiment)
        if _is_up_to_date(folder, stored, experiment):
            return
        # If the writing is broken off, the manifest says that it has to be done again.
        folder.write_manifest(replace(experiment, files=[]))
        drawn = _start_drawing(results, share)
        files = [*_write_tables(results, folder), *_write_report(results, folder, drawn)]
        for path in (folder.path / "figures").glob("*"):
            if f"figures/{path.name}" in set(stored.files) - set(files):
                path.unlink()
        told = ("remarks",) if isinstance(results, Results) else ("design", "notes")
        done = replace(experiment, files=files, checksums=folder.checksums(files))
        folder.write_manifest(done, **{name: getattr(results, name) for name in told})


def rebuild_report(results: Results | Evaluation) -> Path:
    """From the folder alone. Tables that are damaged, or have no checksum, are written again."""
    folder, checksums = Folder(Path(results.folder or "")), results.experiment.checksums
    tables = {name: own for name, own in checksums.items() if name.endswith((".csv", ".parquet"))}
    with folder.lock():
        if not tables or folder.checksums(tables) != tables:
            _write_tables(results, folder)
        _write_report(results, folder, _start_drawing(results, in_turn))
    return folder.path / REPORT


def to_csv(table: pd.DataFrame) -> str:
    """A label that a spreadsheet would run as a formula gets a leading apostrophe."""
    words = {
        column: table[column].astype(TEXT).str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
        for column in table
        if not is_numeric_dtype(table[column])
    }
    return str(table.assign(**words).to_csv(index=False, lineterminator="\n"))


def _places(experiment: Experiment) -> set[tuple[str, str, str, int]]:
    roles = {"": experiment.cells, **experiment.diagnostics}
    return {(role, *cell.place) for role, cells in roles.items() for cell in cells}


def _is_up_to_date(folder: Folder, stored: Experiment, wanted: Experiment) -> bool:
    def described(own: Experiment) -> Any:
        return _places(own), shareable(own.scenario), json.dumps(own.logs, sort_keys=True)

    whole = stored.files and folder.checksums(stored.files) == stored.checksums
    return bool(whole) and described(stored) == described(wanted)


def _write_tables(results: Results | Evaluation, folder: Folder) -> list[str]:
    if isinstance(results, Evaluation):
        names = ["table", "tuning", "published", *(["by_seed"] if "seeds" in results.table else [])]
        written, tables = [], {name.replace("_", "-"): getattr(results, name) for name in names}
    else:
        written, tables = ["metrics.parquet"], dict(_loop_tables(results))
        batches = metric_batches(results.experiment, results.open_run)
        first = next(batches)
        with folder.writing(written[0]) as file, pq.ParquetWriter(file, first.schema) as writer:
            for batch in chain([first], batches):
                writer.write_table(batch)
    for name, table in tables.items():
        if len(table):
            written.append(f"{name}.csv")
            folder.write_text(written[-1], to_csv(table))
    return written


def _loop_tables(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "summary", results.summary
    if has_a_choice(results):
        yield "trade-off", results.trade_off()
    if is_stress_test(results):
        yield "stress", results.flips()
    if has_twins(results):
        yield "decomposition", pd.concat(results.decompose(basis=basis) for basis in BASES)


def _start_drawing(results: Results | Evaluation, share: Sharing) -> Iterator[Drawn]:
    if isinstance(results, Evaluation):
        return figures.render_all(figures.evaluation_figures(results), in_turn)
    # The figures share these, and get a copy that does not change while it is sent to a worker.
    _ = results.outcomes, results.curves
    return figures.render_all(figures.standard_figures(copy(results)), share)


def _write_report(
    results: Results | Evaluation, folder: Folder, drawn: Iterator[Drawn]
) -> list[str]:
    if isinstance(results, Evaluation):
        template, content = "evaluation.html", evaluation_content(results)
    else:
        template, content = "loop.html", loop_content(results)
    paths, pictures = [], {}
    for name, formats in sorted(drawn):
        pictures[name] = formats["png"]
        for suffix, picture in formats.items():
            paths.append(f"figures/{name}.{suffix}")
            folder.write_bytes(paths[-1], picture)
    folder.write_text(REPORT, page(template, results.experiment, pictures, **content))
    return [*paths, REPORT]
