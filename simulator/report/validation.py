"""A validation, in words and as a figure."""

from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any

import pandas as pd

from recloop.report.palette import RAW, metric_name
from recloop.report.sections import Section
from recloop.report.sentences import describe_data, listed, number
from recloop.results.validation import SHARES, Validation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AS_WELL = 0.025
"""How much further off than the better naive forecast the Gini may be, and still count as close."""
FAR = 0.05
"""Further off than this it is not close, however the naive forecasts do."""
_NAIVE = {"raw": "past popularity alone", "previous": "repeating the previous stretch"}
_KEY = "lorenz_N is the share of events on the least popular N% of the catalogue."
_COUNTS = ("events", "active_users")
_STYLES: dict[str, dict[str, Any]] = {
    "real": {"color": "#000000"},
    "simulated": {"color": "#D55E00", "linestyle": "--"},
    "previous": {"color": "#0072B2", "linewidth": 0.9},
    "raw": RAW,
}


def gini_misses(validation: Validation) -> pd.Series:
    """By forecast, for those that it has."""
    gini = _first(validation, "gini")
    return (gini[["simulated", *_NAIVE]].astype(float) - gini["real"]).dropna()


def is_close(validation: Validation) -> bool:
    misses = gini_misses(validation).abs()
    naive = min(misses.drop("simulated", errors="ignore"), default=FAR)
    return bool(misses.get("simulated", inf) <= min(naive + AS_WELL, FAR))


def gini_finding(validation: Validation) -> str:
    misses = gini_misses(validation)
    verdict = "is close to" if is_close(validation) else "misses"
    naive = [
        f"{words} is off by {misses[name]:+.3f}" for name, words in _NAIVE.items() if name in misses
    ]
    miss = number(misses.get("simulated", nan), "+.3f")
    sentence = f"The simulated Gini {verdict} the real one ({miss})."
    return f"{sentence} For comparison, {listed(naive)}." if naive else sentence


def finding(validation: Validation) -> str:
    sentence, likelihood = gini_finding(validation), _first(validation, "log_likelihood")
    gain = likelihood["simulated"] - likelihood[list(_NAIVE)].astype(float).max()
    if isnan(gain):
        return sentence
    return (
        f"{sentence} The audience predicts who takes which item "
        f"{'better' if gain > 0 else 'no better'} than popularity alone "
        f"({gain:+.3f} nats an event)."
    )


def _response(validation: Validation) -> list[str]:
    rates = validation.table[validation.table["metric"] == "response"]
    return [
        f"Of the held-out pairs that were shown, {row.real:.1%} brought an engagement, and the "
        f"audience predicts {row.simulated:.1%}."
        for row in rates.itertuples()
    ]


def overview(validation: Validation) -> list[Section]:
    table = validation.table
    table = table if table["previous"].notna().any() else table.drop(columns="previous")
    rows = [
        [
            level,
            metric,
            *(number(value, ",.0f" if metric in _COUNTS else ".3f") for value in values),
        ]
        for level, metric, *values in table.to_numpy()
    ]
    heading, notes = describe_data(validation.data), [_KEY, *validation.notes]
    return [
        Section(
            heading, [finding(validation), *_response(validation)], list(table), rows, notes=notes
        )
    ]


def figure(validation: Validation) -> "Figure":
    """After a cut in time, the real and the simulated weeks; and then the Lorenz curves."""
    from matplotlib.ticker import MaxNLocator

    from recloop.report.curves import label_lorenz
    from recloop.report.style import data_label, footnote, panels

    periods = validation.periods
    metrics = list(periods.columns[2:]) if len(periods) else []
    title = f"{data_label(validation.data)}: held-out events, real and simulated"
    with panels(len(metrics) + len(validation.lorenz), title, columns=3) as (drawing, axes):
        for panel, metric in zip(axes, metrics, strict=False):
            unit = periods.columns[1]
            for side, rows in periods.groupby("side"):
                curve, style = rows.groupby(unit)[metric].agg(["mean", "min", "max"]), _STYLES[side]
                panel.plot(curve.index, curve["mean"], gid=side, **style)
                panel.fill_between(
                    curve.index,
                    curve["min"],
                    curve["max"],
                    color=style["color"],
                    alpha=0.15,
                    linewidth=0,
                )
            panel.set(
                title=metric_name(metric), xlabel=f"{unit.title()} after the cut", ylim=(0, None)
            )
            panel.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=6))
        for panel, (level, curves) in zip(
            axes[len(metrics) :], validation.lorenz.items(), strict=True
        ):
            for side, shares in curves.items():
                panel.plot(SHARES, shares, gid=side, **_STYLES[side])
            label_lorenz(panel, level)
        if metrics:
            footnote(drawing, "Bands: the lowest to the highest of the simulated runs.")
    return drawing


def _first(validation: Validation, metric: str) -> pd.Series:
    """At the level that is recommended, which comes first."""
    return validation.table[validation.table["metric"] == metric].iloc[0]
