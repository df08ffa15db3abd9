"""Turning figures into the files of a results folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING

from recloop.results.folder import Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawings = Iterable[tuple[str, Callable[[], "Figure"]]]
"""Figures by name, each still to be drawn."""
Drawn = tuple[str, dict[str, bytes]]
"""A figure's name, and its content in each format."""
Sharing = Callable[[Sequence[Callable[[], Drawn]]], Iterator[Drawn]]
"""Makes the calls, perhaps in other processes and in any order."""


def in_turn(calls: Sequence[Callable[[], Drawn]]) -> Iterator[Drawn]:
    return (call() for call in calls)


def draw(drawings: Drawings, share: Sharing = in_turn) -> Iterator[Drawn]:
    return share([partial(_render, *drawing) for drawing in drawings])


def store(drawn: Iterable[Drawn], folder: Folder) -> tuple[list[str], dict[str, bytes]]:
    """The paths that were written, and each figure's PNG."""
    paths, pictures = [], {}
    for name, formats in sorted(drawn):
        pictures[name] = formats["png"]
        for suffix, content in formats.items():
            paths.append(f"figures/{name}.{suffix}")
            folder.write_bytes(paths[-1], content)
    return paths, pictures


def _render(name: str, drawing: Callable[[], "Figure"]) -> Drawn:
    from matplotlib import rc_context

    figure, png, pdf = drawing(), BytesIO(), BytesIO()
    # Laid out once here, and not again for each format.
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(png, format="png", dpi=150)
    with rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return name, {"png": png.getvalue(), "pdf": pdf.getvalue()}
