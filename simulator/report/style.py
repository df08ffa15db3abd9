"""The look that all figures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from recloop.report.fonts import make_legible
from recloop.results.results import Results

_SETTINGS: Any = {
    "text.parse_math": False,  # a label such as $x$ is the user's text
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
}


class _ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain `Figure` only once pyplot has been used."""
        picture = BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


@contextmanager
def panels(
    count: int, title: str, columns: int = 3, size: tuple[float, float] = (3.6, 3.1)
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure of `count` panels, which gets one legend for all that is drawn on them."""
    columns = min(count, columns)
    rows = -(-count // columns)
    with mpl.rc_context(_SETTINGS):
        figure = _ShownFigure(
            figsize=(max(size[0] * columns + 1.4, 6), size[1] * rows + 0.5), layout="constrained"
        )
        axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        yield figure, axes
        figure.suptitle(title, x=0.01, ha="left", fontweight="bold")
        lines = {
            str(line.get_gid()): line
            for panel in axes
            for line in panel.get_children()
            if line.get_gid()
        }
        lines = dict(sorted(lines.items(), key=lambda entry: entry[0].partition(" ")[0] == "raw"))
        if lines:
            figure.legend(lines.values(), lines, loc="outside right center")
        make_legible(figure)
        if lines:
            # The panels keep their size beside a wide or a long legend.
            width, height = figure.get_size_inches()
            longest = max(cell_len(text.get_text()) for text in figure.legends[0].get_texts())
            wider = 0.068 * max(longest - 17, 0)
            figure.set_size_inches(width + wider, max(height, 0.19 * len(lines) + 0.8))


def band_style(colour: str, lines: int) -> dict[str, Any]:
    """The more intervals there are to overlap, the fainter each is."""
    return {"color": colour, "alpha": min(0.18, 0.9 / lines), "linewidth": 0}


def footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(text, fontsize=8, color="#666666")


def study_label(results: Results) -> str:
    """The names of the study's data sets."""
    return ", ".join(dict.fromkeys(map(data_label, results.experiment.starting_logs)))


def data_label(data: Any) -> str:
    return f"{data['name']}{' (synthetic)' if data['synthetic'] else ''}"
