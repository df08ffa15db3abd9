"""One side's step of alternating least squares, by conjugate gradients, as in `implicit`."""

import numpy as np
from scipy import sparse

from recloop.arrays import Ids, Singles
from recloop.compiled import vectorised
from recloop.threads import in_pieces

_STEPS = 3  # as in `implicit`; fewer starve the tail, whose factors have furthest to go
_CONVERGED = 1e-20
_ROWS_AT_ONCE = 512


def gram_of(factors: Singles, regularization: float) -> Singles:
    """The part of the normal equations that is the same for every row of the other side."""
    gram = factors.T @ factors
    gram[np.diag_indices_from(gram)] += regularization
    return gram


def improve_factors(
    weights: sparse.csr_matrix,
    confidence: float,
    factors: Singles,
    others: Singles,
    gram: Singles,
) -> None:
    """Move each row's `factors` towards its least-squares solution, given the `others`.

    An event counts for its entry in `weights` times `confidence`.
    This takes the same conjugate-gradient steps as `implicit`, without a BLAS call for each event.
    """

    def improve(rows: slice) -> None:
        starts = weights.indptr[rows.start : rows.stop + 1]
        _improve(
            starts,
            weights.indices,
            weights.data,
            np.float32(confidence),
            factors[rows],
            others,
            gram,
        )

    in_pieces(improve, len(factors), _ROWS_AT_ONCE)


@vectorised
def _improve(
    starts: Ids,
    columns: Ids,
    all_weights: Singles,
    scale: np.float32,
    factors: Singles,
    others: Singles,
    gram: Singles,
) -> None:
    size = factors.shape[1]
    residual = np.empty(size, np.float32)
    direction, image = np.empty_like(residual), np.empty_like(residual)
    for row in range(len(factors)):
        own = factors[row]
        theirs = columns[starts[row] : starts[row + 1]]
        weights = all_weights[starts[row] : starts[row + 1]]
        if len(theirs) == 0:
            own[:] = 0
            continue
        _gradient(gram, others, theirs, weights, scale, own, np.float32(1), residual)
        for f in range(size):
            direction[f] = residual[f]
        error = _dot(residual, residual)
        for _ in range(_STEPS):
            if error < _CONVERGED:
                break
            _gradient(gram, others, theirs, weights, scale, direction, np.float32(0), image)
            stride = error / _dot(direction, image)
            for f in range(size):
                own[f] -= stride * direction[f]
                residual[f] -= stride * image[f]
            before, error = error, _dot(residual, residual)
            for f in range(size):
                direction[f] = residual[f] + error / before * direction[f]


@vectorised
def _gradient(
    gram: Singles,
    others: Singles,
    theirs: Ids,
    weights: Singles,
    scale: np.float32,
    vector: Singles,
    target: np.float32,
    out: Singles,
) -> None:
    """Half the gradient of one row's loss at `vector`, if each of its events aims at `target`."""
    size = len(vector)
    for f in range(size):
        out[f] = _dot(gram[f], vector)
    # Four events at a time, which keeps the CPU busy while each sum completes.
    whole = len(theirs) // 4 * 4
    for event in range(0, whole, 4):
        a, b = np.uint32(theirs[event]), np.uint32(theirs[event + 1])
        c, d = np.uint32(theirs[event + 2]), np.uint32(theirs[event + 3])
        fit_a = fit_b = fit_c = fit_d = np.float32(0)
        for f in range(size):
            fit_a += others[a, f] * vector[f]
            fit_b += others[b, f] * vector[f]
            fit_c += others[c, f] * vector[f]
            fit_d += others[d, f] * vector[f]
        pull_a = scale * weights[event] * (fit_a - target) - fit_a
        pull_b = scale * weights[event + 1] * (fit_b - target) - fit_b
        pull_c = scale * weights[event + 2] * (fit_c - target) - fit_c
        pull_d = scale * weights[event + 3] * (fit_d - target) - fit_d
        for f in range(size):
            out[f] += (
                pull_a * others[a, f]
                + pull_b * others[b, f]
                + pull_c * others[c, f]
                + pull_d * others[d, f]
            )
    for event in range(whole, len(theirs)):
        other = others[theirs[event]]
        fit = _dot(other, vector)
        pull = scale * weights[event] * (fit - target) - fit
        for f in range(size):
            out[f] += pull * other[f]


@vectorised
def _dot(first: Singles, second: Singles) -> np.float32:
    total = np.float32(0)
    for f in range(len(first)):
        total += first[f] * second[f]
    return total
