"""Paired differences between arms, and the summary over seeds."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from recloop.arrays import Array
from recloop.metrics.definitions import COUNT_METRICS, Standing
from recloop.metrics.tally import Tally
from recloop.results.cells import CONTROL
from recloop.results.intervals import interval, verdicts
from recloop.results.run import PLACE, SCALE, Run

Opener = Callable[[str], Run]

_THINNED = [
    name for name, metric in COUNT_METRICS.items() if metric.direction and not metric.lists_only
]


def summarise(
    outcomes: pd.DataFrame, grid: Sequence[str], baseline: str, open_run: Opener
) -> pd.DataFrame:
    """Means over seeds, with their differences from raw, the control and the baseline."""
    names = ["point", "arm", *PLACE]
    rows = outcomes.groupby(names, sort=False, observed=True).ngroup().to_numpy()
    summary = outcomes.groupby(rows, sort=False)[["arm", *grid, *PLACE]].first()
    means = outcomes.groupby(rows, sort=False)[["value", "raw", *SCALE]].mean()
    summary[["value", "raw"]] = means[["value", "raw"]]

    def add(column: str, difference: pd.DataFrame) -> None:
        summary[[column, f"{column}_low", f"{column}_high"]] = difference

    vs_raw = interval(outcomes["value"] - outcomes["raw"], rows)
    add("vs_raw", vs_raw)
    summary["verdict"] = verdicts(vs_raw, *(means[column] for column in SCALE))
    against = {
        arm: interval(_differences(outcomes, outcomes, arm, open_run), rows)
        for arm in {CONTROL, baseline}
    }
    add("vs_organic", against[CONTROL])
    add("vs_baseline", against[baseline])
    summary["seeds"] = outcomes.groupby(rows, sort=False).size()
    return summary.reset_index(drop=True)


def compare(
    outcomes: pd.DataFrame, grid: Sequence[str], first: str, second: str, open_run: Opener
) -> pd.DataFrame:
    """`first` less `second` on every metric, paired by seed."""
    own = outcomes[outcomes["arm"] == first].reset_index(drop=True)
    rows = own.groupby(["point", *PLACE], sort=False, observed=True).ngroup().to_numpy()
    table = own.groupby(rows, sort=False)[[*grid, *PLACE]].first()
    difference = interval(_differences(own, outcomes, second, open_run), rows)
    table[["difference", "low", "high"]] = difference
    scale = own.groupby(rows, sort=False)[["margin", "direction"]].mean()
    table["verdict"] = verdicts(difference, scale["margin"], scale["direction"])
    theirs = outcomes.loc[outcomes["arm"] == second, ["point", "seed"]]
    shared = pd.MultiIndex.from_frame(own[["point", "seed"]]).isin(pd.MultiIndex.from_frame(theirs))
    table["seeds"] = np.bincount(rows, shared).astype(int)
    return table.reset_index(drop=True)


def _differences(
    own: pd.DataFrame, outcomes: pd.DataFrame, other: str, open_run: Opener
) -> pd.Series:
    """Each row of `own` less the other arm's value for the same seed, point and metric."""
    pairing = ["point", "seed", *PLACE]
    theirs = outcomes.loc[outcomes["arm"] == other, [*pairing, "key", "value"]]
    pairs = own[[*pairing, "key", "value"]].merge(theirs, "left", pairing, suffixes=("", "_other"))
    differences = np.array(pairs["value"] - pairs["value_other"])
    # Fewer events look more unequal, so engagement is compared at the smaller arm's size.
    thinned = pairs[
        (pairs["basis"] == "engagement") & pairs["metric"].isin(_THINNED) & ~np.isnan(differences)
    ]
    metrics = pairs["metric"].to_numpy()
    groups = thinned.groupby(["key", "key_other", "level", "group"], observed=True).indices
    for (key, other_key, level, group), places in groups.items():
        if key != other_key:
            sides = [open_run(side).counts(level, "engagement", group) for side in (key, other_key)]
            events = min(side["new"].sum() for side in sides)
            first, second = (_at_size(side, events) for side in sides)
            rows = thinned.index.to_numpy()[places]
            differences[rows] = [first[metric] - second[metric] for metric in metrics[rows]]
    return pd.Series(differences, own.index)


def _at_size(counts: Array, events: float) -> dict[str, float]:
    tally = Tally.thinned(np.ascontiguousarray(counts["new"]), events)
    standing = Standing(counts["band"], np.zeros(len(counts)))
    return {name: COUNT_METRICS[name].measure(tally, standing) for name in _THINNED}
