"""Writing a results folder's tables and figures."""

import tomlkit

from recloop.errors import InputError
from recloop.report.figures import standard_figures
from recloop.report.spreadsheet import to_csv
from recloop.results.folder import Folder
from recloop.results.results import Results


def publish(results: Results, folder: Folder) -> None:
    """Describe these runs, and any that the folder already holds, so that none is lost."""
    with folder.lock():
        stored = folder.read()
        if difference := results.experiment.difference_from(stored):
            raise InputError(
                f"{folder.path} now holds an experiment with {difference}. Choose another folder."
            )
        if {cell.place for cell in stored.cells} - {
            cell.place for cell in results.experiment.cells
        }:
            results = Results(results.experiment.extending(stored), folder.open_run)
        for name, table in results.experiment.tables.items():
            with folder.writing(name) as file:
                table.to_parquet(file)
        with folder.writing("metrics.parquet") as file:
            results.metrics.to_parquet(file, index=False)
        folder.write_text("summary.csv", to_csv(results.summary))
        folder.write_text("scenario.toml", tomlkit.dumps(results.scenario))
        folder.write_manifest(results.experiment)
        for name, figure in standard_figures(results):
            with folder.writing(f"figures/{name}.png") as file:
                figure.savefig(file, format="png", dpi=150)
