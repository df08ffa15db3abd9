"""A validation, in words and as a figure."""

from math import isnan
from typing import TYPE_CHECKING

import pandas as pd

from recloop.report.palette import RAW
from recloop.report.sections import Section
from recloop.report.sentences import describe_data, number
from recloop.results.validation import SHARES, Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLOSE = 0.03
_KEY = "lorenz_N is the share of events on the least popular N% of the catalogue."


def gini_miss(validation: Validation) -> float:
    gini = _first(validation, "gini")
    return float(gini["simulated"] - gini["real"])


def finding(validation: Validation) -> str:
    gini, likelihood = _first(validation, "gini"), _first(validation, "log_likelihood")
    miss, gain = gini_miss(validation), likelihood["simulated"] - likelihood["raw"]
    verdict = "is close to" if abs(miss) <= CLOSE else "misses"
    sentence = (
        f"The simulated Gini {verdict} the real one ({miss:+.3f}); past popularity alone "
        f"is off by {number(gini['raw'] - gini['real'], '+.3f')}."
    )
    if isnan(gain):
        return sentence
    return (
        f"{sentence} The audience predicts who takes which item "
        f"{'better' if gain > 0 else 'no better'} than popularity alone "
        f"({gain:+.3f} nats an event)."
    )


def overview(validation: Validation) -> list[Section]:
    rows = [
        [level, metric, *map(number, values)]
        for level, metric, *values in validation.table.to_numpy()
    ]
    heading, notes = describe_data(validation.data), [_KEY, *validation.notes]
    return [Section(heading, [finding(validation)], list(validation.table), rows, notes=notes)]


def lorenz_figure(validation: Validation) -> "Figure":
    from recloop.report.curves import label_lorenz
    from recloop.report.style import data_label, panels

    title = f"{data_label(validation.data)}: held-out events, real and simulated"
    with panels(len(validation.lorenz), title) as (figure, axes):
        for panel, (level, curves) in zip(axes, validation.lorenz.items(), strict=True):
            panel.plot(SHARES, curves["real"], gid="real", color="#000000")
            panel.plot(
                SHARES, curves["simulated"], gid="simulated", color="#D55E00", linestyle="--"
            )
            panel.plot(SHARES, curves["raw"], gid="raw", **RAW)
            label_lorenz(panel, level)
    return figure


def _first(validation: Validation, metric: str) -> pd.Series:
    """At the level that is recommended, which comes first."""
    return validation.table[validation.table["metric"] == metric].iloc[0]
