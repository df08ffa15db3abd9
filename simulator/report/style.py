"""The look that all figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from recloop.results.cases import Case
from recloop.results.cells import CONTROL

if TYPE_CHECKING:
    from recloop.results.results import Results

# Okabe and Ito's palette and two of Tol's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933")
_DASHES = ("-", "-.", ":")
RAW: dict[str, Any] = {"color": "#b5b5b5", "linewidth": 4.5, "zorder": 1, "solid_capstyle": "round"}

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

METRIC_NAMES = {
    "gini": "Gini",
    "entropy": "Entropy",
    "entropy_bits": "Entropy in bits",
    "tail_share": "Tail share",
    "aplt": "Mid and tail share (APLT)",
    "coverage": "Coverage",
    "utility": "Utility",
}
BASIS_NAMES = {"exposure": "exposure", "engagement": "engagement", "total": "the whole log"}


def arm_styles(arms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a dash for each arm. The control is dashed black."""
    others = [arm for arm in arms if arm != CONTROL]
    styles = {
        arm: {
            "color": _COLOURS[place % len(_COLOURS)],
            "linestyle": _DASHES[place // len(_COLOURS) % len(_DASHES)],
        }
        for place, arm in enumerate(others)
    }
    return styles | {CONTROL: {"color": "#000000", "linestyle": "--"}}


def case_styles(cases: Sequence[Case], arms: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By label: the arm's style, from pale in its first case to full in its last."""
    styles, by_arm = {}, arm_styles(arms)
    for arm in arms:
        own = [case for case in cases if case.arm == arm]
        for place, case in enumerate(own):
            pale = 0.7 * (len(own) - 1 - place) / max(len(own) - 1, 2)
            colour = [pale + (1 - pale) * part for part in to_rgb(by_arm[arm]["color"])]
            styles[case.label] = by_arm[arm] | {"color": tuple(colour)}
    return styles


def measure_name(metric: str, basis: str) -> str:
    return f"{METRIC_NAMES.get(metric, metric)} of {BASIS_NAMES[basis]}"


@contextmanager
def panels(
    count: int, title: str, columns: int = 3, size: tuple[float, float] = (3.6, 3.1)
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure of `count` panels, which gets one legend for all that is drawn on them."""
    columns = min(count, columns)
    rows = -(-count // columns)
    with mpl.rc_context(_SETTINGS):
        figure = Figure(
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
            # The panels keep their size beside a wide or a long legend.
            width, height = figure.get_size_inches()
            wider = 0.068 * max(max(map(len, lines)) - 17, 0)
            figure.set_size_inches(width + wider, max(height, 0.19 * len(lines) + 0.8))


def footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(text, fontsize=8, color="#666666")


def study_label(results: "Results") -> str:
    """The names of the study's data sets."""
    experiment = results.experiment
    return ", ".join(dict.fromkeys(data_label(experiment.data_of(c)) for c in experiment.cells))


def data_label(data: Any) -> str:
    return f"{data['name']}{' (synthetic)' if data['synthetic'] else ''}"
