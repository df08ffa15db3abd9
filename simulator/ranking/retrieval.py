"""A cheap stage before exact scoring, for when there are too many pairs to score them all.

Visitors whom the model scores alike form a cohort, and each cohort is ranked on a pool of the
items that the model scores highest for a few of its members. Only the model's own scores are used,
so this suits any model, and an item with no engagement has the chance that the model gives it.

A `shortlisting` model needs no cohorts. Its `shortlist(users, live, size, n_items)` is a sparse
matrix of users x all items, with the scores of about `size` items or more that no other beats.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from recloop.arrays import NONE, Array, Ids, first_ids
from recloop.events import Events
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility
from recloop.ranking.lists import Candidates
from recloop.ranking.pruning import exact_candidates, rank_among
from recloop.ranking.top_k import top_of_shortlists
from recloop.threads import in_pieces

RETRIEVED = "were ranked from a retrieved pool of items, not from the whole catalogue"

MISSED = 0.005
"""The share of a sample's exact candidates that the pools may lack. Gini moves by at most twice
the share of slots that change."""

_SAMPLE = 300
_LANDMARKS = 128
_COHORT, _MOST_COHORTS = 200, 200
_SCOUTS = 12  # the members whose scores choose a cohort's pool
_WIDEST = 0.3  # of the work of exact scoring; a wider pool is not worth its error
LARGE_CATALOGUE = 10_000
_USERS_AT_ONCE = 1000


def best_candidates(
    model: Any,
    users: Ids,
    eligibility: Eligibility,
    count: int,
    luck: RandomStream,
    most_pairs: float,
) -> tuple[Candidates, int]:
    """Each user's best eligible items, and for how many users they came from a pool.

    They are exact unless that would take more than `most_pairs` scores, and pools that are much
    cheaper hold nearly all the exact candidates of a sample.
    """
    if model.shortlisting and len(eligibility.live) > LARGE_CATALOGUE:
        return from_shortlists(model, users, eligibility, count, luck), 0
    if len(users) * len(eligibility.live) > most_pairs and len(users) >= 4 * _SAMPLE:
        pools = _pools(model, users, eligibility, count, luck, most_pairs)
        if pools:
            best = Candidates.none(users, count)
            for rows, items in pools:
                rank_among(model, best, rows, replace(eligibility, live=items), luck)
            used_up = np.flatnonzero(best.items[:, -1] == NONE)
            rank_among(model, best, used_up, eligibility, luck)
            return best, len(users) - len(used_up)
    return exact_candidates(model, users, eligibility, count, luck)[0], 0


def _pools(
    model: Any,
    users: Ids,
    eligibility: Eligibility,
    count: int,
    luck: RandomStream,
    most_pairs: float,
) -> list[tuple[Array, Ids]]:
    """Each cohort's places in `users`, and its items. None at all if exact scoring is better."""
    sampled, others = np.split(np.argsort(luck.of("sample").uniform(users)), [_SAMPLE])
    sample, scored = exact_candidates(model, users[sampled], eligibility, count, luck)
    widest = int(_WIDEST * scored / _SAMPLE)
    if (
        scored / _SAMPLE * len(users) <= most_pairs
        or widest < count
        or (sample.items == NONE).all()
    ):
        return []
    cohorts, orders = _cohorts(model, users, others, sample, luck.of("landmarks")), []
    contenders = _contenders(model, eligibility.live, sample)
    for cohort in range(cohorts.max() + 1):
        # The sample takes no part in choosing the pools that it tests.
        scouts = users[others[cohorts[others] == cohort][:_SCOUTS]]
        orders.append(_ordered_for(model, scouts, contenders, luck)[:widest].copy())
    width = _width_needed(sample, cohorts[sampled], orders)
    if width is None:
        return []
    return [
        (np.flatnonzero(cohorts == cohort), np.sort(order[:width]))
        for cohort, order in enumerate(orders)
    ]


def _contenders(model: Any, live: Ids, sample: Candidates) -> Ids:
    """The items to scout among: by a model's own bound, twice as far down as the sample went."""
    listed = sample.items[sample.items != NONE]
    if not model.bounded:
        return live
    item_bound = model.item_bound(live)
    depth = np.count_nonzero(item_bound >= np.quantile(model.item_bound(listed), MISSED / 5))
    return np.sort(live[np.argsort(-item_bound, kind="stable")[: 2 * depth]])


def _cohorts(
    model: Any, users: Ids, shuffled: Array, sample: Candidates, luck: RandomStream
) -> Array:
    """Each user's cohort, by the shape of their scores for some items that are often listed."""
    listed = sample.items[sample.items != NONE]
    landmarks = np.unique(luck.generator().choice(listed, _LANDMARKS))
    blocks = np.split(users, range(2000, len(users), 2000))
    shapes = np.vstack([_standardised(model.score(block, landmarks)) for block in blocks])
    centres = shapes[shuffled[: min(len(users) // _COHORT, _MOST_COHORTS)]]
    some = shapes[shuffled[: _COHORT // 8 * _MOST_COHORTS]]
    for _ in range(3):  # steps of k-means
        cohorts = (some @ centres.T).argmax(axis=1)
        centres = _standardised(
            np.stack([some[cohorts == cohort].sum(axis=0) for cohort in np.unique(cohorts)])
        )
    return (shapes @ centres.T).argmax(axis=1)


def _ordered_for(model: Any, scouts: Ids, live: Ids, luck: RandomStream) -> Ids:
    """The items, with those first that some scout scores highest. Ties are ordered by luck."""
    if not len(scouts):
        return live[:0]
    shuffle = luck.of(f"pool {scouts[0]}").generator().permutation(len(live))
    scores = _standardised(model.score(scouts, live))
    item_bound = scores.mean(axis=0) + 2 * scores.std(axis=0)
    return live[shuffle[np.argsort(-item_bound[shuffle], kind="stable")]]


def _width_needed(sample: Candidates, cohorts: Array, orders: list[Ids]) -> int | None:
    """How far down its cohort's order a pool must go to miss few enough, if any pool does."""
    depths = [
        np.flatnonzero(np.isin(orders[cohort], items))
        for cohort, items in zip(cohorts, sample.items, strict=True)
    ]
    found = np.sort(np.concatenate(depths))
    wanted = int(np.ceil((1 - MISSED) * np.count_nonzero(sample.items != NONE)))
    return int(found[wanted - 1]) + 1 if wanted <= len(found) else None


def _standardised(scores: Array) -> Array:
    """Each row with mean 0 and spread 1. Minus infinity counts as the lowest score."""
    finite = np.isfinite(scores)
    if not finite.all():
        scores = np.where(finite, scores, np.min(scores, where=finite, initial=0))
    centred = (scores - scores.mean(axis=1, keepdims=True)).astype(np.float32)
    return centred / np.maximum(centred.std(axis=1, keepdims=True), np.float32(1e-20))


def from_shortlists(
    model: Any, users: Ids, eligibility: Eligibility, count: int, luck: RandomStream
) -> Candidates:
    """A user who is eligible for too little of their shortlist is ranked on the whole catalogue."""
    best = Candidates.none(users, count)

    def rank(rows: slice) -> None:
        scores = model.shortlist(
            users[rows], eligibility.live, 2 * count + 20, len(eligibility.columns)
        )
        found = top_of_shortlists(scores, users[rows], eligibility, count, luck)
        best.items[rows], best.scores[rows] = found.items, found.scores

    in_pieces(rank, len(users), _USERS_AT_ONCE)
    rank_among(model, best, np.flatnonzero(best.items[:, -1] == NONE), eligibility, luck)
    return best


def drawn_at_random(
    users: Ids, live: Ids, size: int, n_items: int, luck: RandomStream
) -> sparse.csr_matrix:
    """A shortlist of ties, for a model to which any `size` items are as good as any others."""
    draws = (luck.uniform(users[:, None], first_ids(size)) * len(live)).astype(np.int32)
    pairs = Events(np.repeat(first_ids(len(users)), size), live[draws.ravel()])
    return pairs.matrix((len(users), n_items)).sign()
