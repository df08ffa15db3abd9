import re
from pathlib import Path

import pytest

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_output_and_still_runs(path):
    nbformat, nbclient = map(pytest.importorskip, ("nbformat", "nbclient"))
    notebook = nbformat.read(path, 4)
    stored = kinds_of_output(notebook)
    assert any("image/png" in kinds for kinds in stored)
    assert path.stat().st_size < 400_000
    assert not re.search(r"/(tmp|home|root|Users)/\w+/", path.read_text())
    assert kinds_of_output(nbclient.execute(notebook, timeout=600)) == stored


def kinds_of_output(notebook):
    return [
        {kind for output in cell.get("outputs", []) for kind in output.get("data", {})}
        for cell in notebook.cells
    ]
