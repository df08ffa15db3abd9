"""Which figures a results folder gets, as files. Listing them does not import matplotlib."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

from recloop.report.costs import has_a_choice
from recloop.report.evaluation import figure_names
from recloop.report.palette import BASIS_NAMES
from recloop.report.sections import measures_of
from recloop.results.cases import varied
from recloop.results.decomposition import has_twins
from recloop.results.evaluation import Evaluation
from recloop.results.results import Results
from recloop.results.stored import StudyResults, from_higher_layer
from recloop.results.stress import as_set

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVES = {
    "gini": [("gini", basis) for basis in BASIS_NAMES],
    "entropy": [("entropy", basis) for basis in BASIS_NAMES],
    "long-tail": [("aplt", "exposure"), ("tail_share", "exposure"), ("coverage", "exposure")],
    "population": [
        *(
            (metric, "engagement")
            for metric in ("active_users", "new_user_share", "new_item_share")
        ),
        ("retention", "total"),
    ],
}
_OVER_GRID = [("gini", "exposure"), ("gini", "total"), ("utility", "exposure")]

Drawings = Iterable[tuple[str, Callable[[], "Figure"]]]
"""Figures by name, each still to be drawn."""
Drawn = tuple[str, dict[str, bytes]]
"""A figure's name, and its content in each format."""
Sharing = Callable[[Sequence[Callable[[], Drawn]]], Iterator[Drawn]]
"""Makes the calls, perhaps in other processes and in any order."""


def standard_figures(results: Results) -> Drawings:
    """A sweep's figures are about its grid. `Results.at` has the others for any one point."""
    results = as_set(results)
    level, keys = results.experiment.level, list(varied(results.experiment.cells))
    by = partial(partial, _draw, results)
    yield "gini", by("curves:by_round", _CURVES["gini"], level)
    if len(keys) == 2:
        yield "heat-map", by("grids:heat_maps", _OVER_GRID, *keys)
    for number, key in enumerate(keys, 1):
        yield f"grid-{number}", by("grids:along", _OVER_GRID, key)
    if has_a_choice(results):
        yield "trade-off", by("pareto:pareto")
    if keys:
        return
    for name in ("entropy", "long-tail", *["population"] * ("dynamics" in results.experiment.data)):
        yield name, by("curves:by_round", _CURVES[name], level)
    yield "lorenz", by("curves:lorenz", level)
    for other, rows in results.outcomes.groupby("level"):
        if other != level:
            measures = [("gini", basis) for basis in BASIS_NAMES if basis in set(rows["basis"])]
            yield f"gini-{other}", by("curves:by_round", measures, other)
            yield "levels", by("dots:by_level")
    for number, key in enumerate(results.scenario["groups"], 1):
        if measures_of(results, key):
            yield f"groups-{number}", by("dots:by_group", key)
    if has_twins(results):
        yield "decomposition", by("bars:decomposition_bars")
    if "engagement_mix" in results.experiment.data:
        yield "engagement-mix", by("bars:engagement_mix")
    if results.experiment.data["words"]:
        yield "words", by("words:word_clouds")


def evaluation_figures(evaluation: Evaluation) -> Drawings:
    for target, name in figure_names(evaluation).items():
        yield name, partial(_draw, evaluation, "ranks:by_rank", target)


def _draw(results: StudyResults, function: str, *arguments: Any) -> "Figure":
    return from_higher_layer(f"report.{function}")(results, *arguments)


def in_turn(calls: Sequence[Callable[[], Drawn]]) -> Iterator[Drawn]:
    return (call() for call in calls)


def render_all(drawings: Drawings, share: Sharing) -> Iterator[Drawn]:
    return share([partial(_render, *drawing) for drawing in drawings])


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
