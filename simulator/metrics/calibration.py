"""Metrics that take each user's list as a whole."""

from math import log, nan

import numpy as np

from recloop.events import Events
from recloop.metrics.views import View
from recloop.popularity import HEAD, band_weights, divergences


def list_metrics(slots: Events, view: View) -> dict[str, float]:
    """How the lists divide among head, mid and tail, and how far that is from users' histories.

    `aplt` is the mean share of a list that is mid or tail. `upd` is the Jensen-Shannon divergence
    in bits between list and profile, averaged within each third of users and then over the thirds.
    `upd_distance` does the same with the square root of the divergence in nats.
    """
    ones = np.ones(len(slots), np.float32)
    listed = band_weights(slots, ones, view.item_bands, len(view.profiles))
    lengths = listed @ np.ones(3)
    users = np.flatnonzero(lengths)
    if len(users) == 0:
        return dict.fromkeys(("aplt", "upd", "upd_distance"), nan)
    shares = listed[users] / lengths[users, None]
    bits = divergences(view.profiles[users], shares)
    thirds = view.thirds[users]
    sizes = np.bincount(thirds)
    weights = 1 / (sizes[thirds] * np.count_nonzero(sizes))
    return {
        "aplt": float(1 - shares[:, HEAD].mean()),
        "upd": float((weights * bits).sum()),
        "upd_distance": float((weights * np.sqrt(bits * log(2))).sum()),
    }
