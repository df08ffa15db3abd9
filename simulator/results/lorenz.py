"""What share of events the least popular part of a catalogue gets."""

import numpy as np

from recloop.arrays import Array, Floats

SHARES = np.linspace(0, 1, 401)


def lorenz_curve(counts: Array) -> Floats:
    """The share of events held by the lowest part of the catalogue, at each of `SHARES`."""
    if not counts.sum() > 0:
        return np.full(len(SHARES), np.nan)
    held = np.append(0, np.cumsum(np.sort(counts))) / counts.sum()
    return np.interp(SHARES, np.linspace(0, 1, len(held)), held)
