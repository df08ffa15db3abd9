"""A synthetic film catalogue, as unequal as MovieLens 100K."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, softmax

from recloop.arrays import Array, Counts, Floats, Ids, first_ids
from recloop.compiled import compiled
from recloop.data.formats.movielens import AGE_GROUPS, GENRES
from recloop.errors import InputError
from recloop.metrics import gini
from recloop.random_stream import RandomStream, draw
from recloop.scenarios.synthetic import WorldOptions, check_generation
from recloop.scenarios.synthetic.calibration import FIRST_DAY, normal_quantiles, share_out, tune

# MovieLens 100K's sizes and raw bias.
_USERS, _FILMS, _RATINGS, _DIRECTORS, _DAYS = 943, 1682, 100_000, 1038, 215
_FILM_GINI, _DIRECTOR_GINI = 0.629, 0.718

_CIRCLES = 36
_LOYALTY = 3.0  # as in MovieLens 100K, taste predicts held-out films twice as well as popularity
_OCCUPATIONS = 21

# Assumed, in the manner of MovieLens: most of a user's ratings come in their first sitting.
_AT_ONCE, _SITTING_DAYS, _RETURN_DAYS = 0.7, 0.05, 15
_RELEASED, _RUN_DAYS = 0.1, 10  # the share of films that come out during the log, and their run


@dataclass(frozen=True)
class Tastes:
    """Each film appeals to some circles of taste, and each user moves in a few of them."""

    genres: Array
    """Films x genres, True where the film has the genre."""
    main_genre: Array
    fit: Array
    """Circles x films: how well the film suits the circle, in standard deviations."""
    membership: Array
    """Users x circles: cumulative shares."""


def movies(options: WorldOptions) -> dict[str, pd.DataFrame]:
    """Films with genres, directors and ratings, and users with tastes and demographics."""
    n_users, n_films, n_events = _sizes(options)
    check_generation(options, 800 * n_users + 1200 * n_films + 70 * n_events)  # as measured
    luck = RandomStream.of_seed(options.seed).of("movies")
    users = _users(n_users, luck.of("users").generator())
    tastes = _tastes(users, n_films, luck.of("tastes").generator())
    lengths = _history_lengths(n_users, n_films, n_events, luck.of("activity").generator())
    ranks = (luck.of("popularity").generator().permutation(n_films) + 0.5) / n_films

    def watch(skew: float) -> tuple[float, tuple[Ids, Array]]:
        rates = softmax(_LOYALTY * tastes.fit, axis=0) * gammaincinv(np.exp(-skew), ranks)
        shares = np.cumsum(rates, axis=1) / rates.sum(axis=1, keepdims=True)
        films, circles = _watch(luck.of("watch").key, lengths, tastes.membership, shares)
        _give_each_film_a_viewer(films, n_films, luck.of("premieres").generator())
        return gini(np.bincount(films)), (films, circles)

    films, circles = tune(watch, _FILM_GINI, guess=0.55, low=-3, high=3)
    viewers = np.repeat(first_ids(n_users), lengths)
    counts = np.bincount(films)
    generator = luck.of("ratings").generator()
    quality = 0.15 * (np.log(counts) - np.log(counts)[films].mean()) + generator.normal(
        0, 0.35, n_films
    )
    opinion = 3.35 + generator.normal(0, 0.4, n_users)[viewers] + quality[films]
    opinion += 0.25 * tastes.fit[circles, films] + generator.normal(0, 0.9, len(films))
    log = {
        "user": viewers + 1,
        "item": films + 1,
        "rating": np.clip(np.round(opinion), 1, 5),
        "time": _times(viewers, films, luck.of("times").generator()),
    }
    numbers = np.arange(1, n_films + 1)
    directors = _directors(counts, tastes.main_genre, luck.of("directors").generator())
    names = np.array(GENRES)
    items = {
        "item": numbers,
        "title": [f"Film {number}" for number in numbers],
        "genres": ["|".join(names[row]) for row in tastes.genres],
    }
    return {
        "source": pd.DataFrame(log),
        "users": users,
        "items": pd.DataFrame(items),
        "creators": pd.DataFrame(
            {"item": numbers, "creator": [f"Director {number + 1}" for number in directors]}
        ),
    }


def _sizes(options: WorldOptions) -> tuple[int, int, int]:
    n_users, n_films = options.users or _USERS, options.items or _FILMS
    usual = min(n_users * _RATINGS // _USERS, n_users * n_films * _RATINGS // (_USERS * _FILMS))
    fewest, most = max(n_users, 4 * n_films), n_users * n_films // 5
    n_events = options.events or max(usual, fewest)
    if not fewest <= n_events <= most:
        remedy = (
            f"Set world.events from {fewest:,} to {most:,}"
            if fewest <= most
            else "Set world.users to 20 or more"
        )
        raise InputError(
            f"{n_events:,} events cannot give {n_users:,} users and {n_films:,} films "
            f"the bias of MovieLens. {remedy}."
        )
    return n_users, n_films, n_events


def _users(count: int, generator: np.random.Generator) -> pd.DataFrame:
    ages = [0.04, 0.2, 0.33, 0.21, 0.09, 0.08, 0.05]
    return pd.DataFrame(
        {
            "user": np.arange(1, count + 1),
            "gender": generator.choice(["F", "M"], count, p=[0.29, 0.71]),
            "age": generator.choice(list(AGE_GROUPS.values()), count, p=ages),
            "occupation": generator.integers(0, _OCCUPATIONS, count),
        }
    )


def _tastes(users: pd.DataFrame, n_films: int, generator: np.random.Generator) -> Tastes:
    common = generator.permutation(1 / np.arange(1, len(GENRES) + 1))
    chosen = generator.choice(len(GENRES), (n_films, 3), p=common / common.sum())
    chosen = np.where(generator.random((n_films, 3)) < [1, 0.5, 0.2], chosen, chosen[:, :1])
    genres = np.zeros((n_films, len(GENRES)), bool)
    np.put_along_axis(genres, chosen, True, axis=1)

    # Genres explain half of a film's appeal to a circle, and a style that nobody labels the rest.
    style = generator.normal(0, 6**-0.5, (n_films, 6))
    traits = np.hstack([genres / np.sqrt(genres.sum(axis=1, keepdims=True)), style])
    fit = generator.normal(0, 0.5**0.5, (_CIRCLES, traits.shape[1])) @ traits.T

    leaning = generator.normal(0, 2.5, (len(users), _CIRCLES))
    for attribute in ("gender", "age", "occupation"):
        codes, labels = pd.factorize(users[attribute], sort=True)
        leaning += generator.normal(0, 0.8, (len(labels), _CIRCLES))[codes]
    return Tastes(genres, chosen[:, 0], fit, np.cumsum(softmax(leaning, axis=1), axis=1))


def _history_lengths(
    n_users: int, n_films: int, n_events: int, generator: np.random.Generator
) -> Counts:
    """Log-normal above a minimum. Nobody has seen more than about half of the films."""
    shortest = max(1, n_events // n_users // 5)
    weights = np.exp(1.05 * normal_quantiles(n_users, generator))
    return shortest + share_out(n_events - shortest * n_users, weights, n_films / 2 - shortest)


@compiled
def _watch(
    key: np.uint64, lengths: Counts, membership: Floats, shares: Floats
) -> tuple[Ids, Array]:
    """Each user's distinct films, and the circle through which each was found."""
    n_circles, n_films = shares.shape
    films, circles = np.empty(lengths.sum(), np.int32), np.empty(lengths.sum(), np.int8)
    last_viewer = np.full(n_films, -1)
    event = 0
    for user in range(len(lengths)):
        attempt, end = 0, event + lengths[user]
        while event < end:
            circle = min(
                np.searchsorted(membership[user], draw(key, user, 2 * attempt)), n_circles - 1
            )
            point = draw(key, user, 2 * attempt + 1)
            # Someone who has exhausted their circles takes any film.
            exhausted = attempt > 50 * lengths[user]
            film = (
                int(point * n_films)
                if exhausted
                else min(np.searchsorted(shares[circle], point), n_films - 1)
            )
            attempt += 1
            if last_viewer[film] != user:
                last_viewer[film], films[event], circles[event] = user, film, circle
                event += 1
    return films, circles


def _times(viewers: Ids, films: Ids, generator: np.random.Generator) -> Counts:
    """Users join at a steady rate, and so do some of the films outside the best-known fifth."""
    joined = generator.uniform(0, _DAYS - 1, viewers.max() + 1)[viewers]
    later = joined + generator.exponential(_RETURN_DAYS, len(films))
    at_once = (generator.random(len(films)) < _AT_ONCE) | (later > _DAYS)
    days = np.where(at_once, joined + _SITTING_DAYS * generator.random(len(films)), later)
    counts = np.bincount(films)
    new = (counts <= np.quantile(counts, 0.8)) & (generator.random(len(counts)) < _RELEASED / 0.8)
    released = (new * generator.uniform(0, _DAYS - _RUN_DAYS, len(counts)))[films]
    days = np.where(days < released, released + _RUN_DAYS * generator.random(len(films)), days)
    return FIRST_DAY + (days * 86_400).astype(np.int64)


def _give_each_film_a_viewer(films: Ids, n_films: int, generator: np.random.Generator) -> None:
    """Move events from films that have several, so that the catalogue has the size asked for."""
    unseen = np.flatnonzero(np.bincount(films, minlength=n_films) == 0)
    kept = np.zeros(n_films, np.int64)
    kept[films] = np.arange(len(films))
    spare = np.flatnonzero(kept[films] != np.arange(len(films)))
    films[generator.choice(spare, len(unseen), replace=False)] = unseen


def _directors(counts: Counts, main_genre: Array, generator: np.random.Generator) -> Array:
    """Each director has a debut. Later films go to a director of the same genre, often of a hit."""
    order = generator.permutation(len(counts))
    debuts, later = np.split(order, [len(counts) * _DIRECTORS // _FILMS])
    points = generator.random(len(counts))

    def assign(pull: float) -> tuple[float, Array]:
        directors = np.empty(len(counts), np.int64)
        directors[debuts] = np.arange(len(debuts))
        for genre in np.unique(main_genre):
            films, peers = later[main_genre[later] == genre], debuts[main_genre[debuts] == genre]
            peers = peers if len(peers) else debuts
            claims = np.cumsum(counts[peers] ** pull)
            directors[films] = directors[peers[np.searchsorted(claims, points[films] * claims[-1])]]
        return gini(np.bincount(directors, counts)), directors

    return tune(assign, _DIRECTOR_GINI, guess=1.0, low=-2, high=6)
