"""Measuring lists, in the loop, in `evaluate` and in `audit` alike."""

from collections.abc import Iterator, Mapping, Sequence
from math import log, nan
from typing import Any

import numpy as np

from recloop.arrays import NONE, Array, Floats, Ids
from recloop.events import Events
from recloop.metrics.against_raw import MetricValue, ObservedAndExpected, with_values
from recloop.metrics.segments import Segment
from recloop.popularity import HEAD, band_weights, divergences
from recloop.ranking.eligibility import Eligibility


def count_events(
    segments: Sequence[Segment],
    users: Ids,
    eligibility: Eligibility,
    *batches: Events,
    distinct: bool = False,
) -> Iterator[tuple[list[ObservedAndExpected], float]]:
    """For each segment: each batch against raw, and how far the catalogue is used up.

    With `distinct`, raw gives no user an item twice.
    """
    shared: dict[str, tuple[list[Floats], Floats, Floats, float]] = {}
    live = eligibility.columns != NONE
    for segment in segments:
        # Segments of the same users share one pass over the log.
        who = "all" if segment.members is None else segment.group
        if who not in shared:
            shared[who] = _expect(segment, users, eligibility, batches, distinct)
        counts, rates, squares, used_up = shared[who]
        columns = zip(counts, rates.T, squares.T, strict=True)
        yield [ObservedAndExpected.of(segment, live, *own) for own in columns], used_up


def measure_lists(
    segment: Segment, exposure: ObservedAndExpected, slots: Events, tracked: Mapping[str, Any]
) -> dict[str, MetricValue]:
    """Every bias metric of these slots, whose counts are `exposure`."""
    per_list = per_list_metrics(slots[segment.includes(slots)], segment)
    return with_values(exposure.read(segment, tracked, of_lists=True), per_list)


def measure_all(
    segments: Sequence[Segment],
    users: Ids,
    eligibility: Eligibility,
    slots: Events,
    tracked: Mapping[str, Any],
) -> Iterator[tuple[Segment, ObservedAndExpected, dict[str, MetricValue]]]:
    """`measure_lists` for each segment, where there are only lists and no engagement."""
    counted = count_events(segments, users, eligibility, slots)
    for segment, ([exposure], _) in zip(segments, counted, strict=True):
        yield segment, exposure, measure_lists(segment, exposure, slots, tracked)


def mean_or_nan(values: Array) -> float:
    return float(values.mean()) if len(values) else nan


def per_list_metrics(slots: Events, segment: Segment) -> dict[str, float]:
    """How the lists divide among head, mid and tail, and how far that is from users' histories.

    `aplt` is the mean share of a list that is mid or tail. `upd` is the Jensen-Shannon divergence
    in bits between list and profile, averaged within each third of users and then over the thirds.
    `upd_distance` does the same with the square root of the divergence in nats.
    Both are from Abdollahpouri et al. (2021).
    """
    ones = np.ones(len(slots), np.float32)
    listed = band_weights(slots, ones, segment.item_bands, len(segment.profiles))
    lengths = listed @ np.ones(3)
    users = np.flatnonzero(lengths)
    if len(users) == 0:
        return dict.fromkeys(("aplt", "upd", "upd_distance"), nan)
    shares = listed[users] / lengths[users, None]
    bits = divergences(segment.profiles[users], shares)
    thirds = segment.thirds[users]
    sizes = np.bincount(thirds)
    weights = 1 / (sizes[thirds] * np.count_nonzero(sizes))
    return {
        "aplt": float(1 - shares[:, HEAD].mean()),
        "upd": float((weights * bits).sum()),
        "upd_distance": float((weights * np.sqrt(bits * log(2))).sum()),
    }


def _expect(
    segment: Segment,
    users: Array,
    eligibility: Eligibility,
    batches: Sequence[Events],
    distinct: bool,
) -> tuple[list[Floats], Floats, Floats, float]:
    """For each batch, the items' counts, raw rates and their squares; and what is used up."""
    n_users, n_items = eligibility.barred.shape
    if segment.members is not None:
        users = users[segment.members[users]]
        batches = tuple(batch[segment.members[batch.users]] for batch in batches)
    events = np.stack(
        [np.bincount(batch.users, minlength=n_users)[users] for batch in batches], axis=1
    )
    if distinct:
        rates, squares, open_share = eligibility.expected_once(users, events * 1.0, segment.weights)
    else:
        rates, open_share = eligibility.expected_counts(users, events * 1.0, segment.weights)
        squares = np.zeros_like(rates)
    counts = [np.bincount(batch.items, minlength=n_items) * 1.0 for batch in batches]
    return counts, rates, squares, 1 - mean_or_nan(open_share)
