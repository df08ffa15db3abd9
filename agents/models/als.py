"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky 2008)."""

import numpy as np
from pydantic import Field
from scipy import sparse

from recloop.agents.base import ModelOptions, warm_start_option
from recloop.agents.models.factors import FactorModel, debias_option, inverse_propensities
from recloop.arrays import Ids, Singles
from recloop.compiled import vectorised
from recloop.core.log import Log
from recloop.threads import in_pieces

_STEPS = 3  # as in `implicit`; fewer starve the tail, whose factors have furthest to go
_CONVERGED = 1e-20
_ROWS_AT_ONCE = 512


class ALS(FactorModel):
    """Matrix factorisation by alternating least squares, step for step as in `implicit`."""

    class Options(ModelOptions):
        factors: int = Field(32, ge=1, le=1024, description="Length of each vector")
        iterations: int = Field(10, ge=1, le=1000, description="Sweeps in a fit from scratch")
        regularization: float = Field(20.0, gt=0, description="L2 penalty on the factors")
        confidence: float = Field(4.0, gt=0, description="Weight of an event; an absence has 1")
        weighted: bool | None = Field(
            None, description="Scale confidence by weight or rating; if unset, by weight only"
        )
        debias: float = debias_option()
        warm_start: bool = warm_start_option()
        warm_iterations: int = Field(1, ge=1, le=1000, description="Sweeps in a warm retraining")

    options: Options

    def learn(self, log: Log, warm: bool) -> None:
        options = self.options
        if not warm:
            generator = self.luck.generator()
            self.user_factors, self.item_factors = (
                generator.random((size, options.factors), np.float32) * 0.01
                for size in log.data.shape
            )
        sides = (
            (self._weights(log, by_item=False), self.user_factors, self.item_factors),
            (self._weights(log, by_item=True), self.item_factors, self.user_factors),
        )
        for _ in range(options.warm_iterations if warm else options.iterations):
            for weights, own, others in sides:
                improve_factors(weights, options.confidence, own, others, options.regularization)

    def _weights(self, log: Log, by_item: bool) -> sparse.csr_matrix:
        asked, has_weights = self.options.weighted, log.data.events.weights is not None
        counts = log.matrix(by_item=by_item, weighted=has_weights if asked is None else asked)
        if not self.options.debias:
            return counts
        lifts = inverse_propensities(log, self.options.debias)
        lifts = lifts.repeat(np.diff(counts.indptr)) if by_item else lifts[counts.indices]
        weights = sparse.csr_matrix(counts)  # shares the indices, which are not copied
        weights.data = (counts.data * lifts).astype(np.float32)
        return weights


def improve_factors(
    weights: sparse.csr_matrix,
    confidence: float,
    factors: Singles,
    others: Singles,
    regularization: float,
) -> None:
    """Move each row's `factors` towards its least-squares solution, given the `others`.

    An event counts for its entry in `weights` times `confidence`.
    This takes the same conjugate-gradient steps as `implicit`, without a BLAS call for each event.
    """
    gram = others.T @ others
    gram[np.diag_indices_from(gram)] += regularization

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
