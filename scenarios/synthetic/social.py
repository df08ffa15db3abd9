"""A synthetic social network, shaped to the raw Twitter figures of Elahi et al. (2021)."""

import numpy as np
import pandas as pd

from recloop.arrays import Array, Counts
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics import gini
from recloop.random_stream import RandomStream
from recloop.scenarios.synthetic import WorldOptions, check_generation
from recloop.scenarios.synthetic.calibration import FIRST_DAY, normal_quantiles, share_out, tune
from recloop.scenarios.synthetic.social_graph import Population
from recloop.scenarios.synthetic.social_posts import describe_posts, engagement_types

LANGUAGES = {
    "en": (0.45, 0.7204, 0.7232),
    "ja": (0.25, 0.6055, 0.6428),
    "es": (0.17, 0.6543, 0.6453),
    "pt": (0.13, 0.6801, 0.7058),
}
"""Each language's assumed share of people, and its measured raw Gini of authors and of posts."""

_PEOPLE, _CIRCLE, _DAYS = 4000, 80, 7
_POSTS_A_PERSON, _POSTS_AN_AUTHOR, _EVENTS_A_POST, _FOLLOWS_A_PERSON = 1.8, 3, 10, 18


def social(options: WorldOptions) -> dict[str, pd.DataFrame]:
    """People in four languages who follow each other, post, like, retweet, reply and quote."""
    n_people, n_posts, n_events = _sizes(options)
    check_generation(options, 2000 * n_people + 200 * n_posts + 160 * n_events)  # as measured
    luck = RandomStream.of_seed(options.seed).of("social")
    population = _population(n_people, luck.of("people").generator())
    authors, counts = _posts(population, n_posts, n_events, luck.of("posts").generator())
    follows = _follows(population, np.bincount(authors, counts, n_people), luck.of("follows"))
    engaged, ignored = _responses(population, authors, counts, follows, luck.of("responses"))

    generator = luck.of("details").generator()
    times = FIRST_DAY + generator.integers(0, _DAYS * 86_400, n_posts)
    languages = np.array(list(LANGUAGES))[population.language]
    posts = describe_posts(counts, population.circle[authors], languages[authors], generator)
    followers = np.bincount(follows.items, minlength=n_people)
    famous = followers * generator.lognormal(0, 0.7, n_people)
    people = {
        "user": np.arange(1, n_people + 1),
        "language": languages,
        "verified": np.where(famous > np.quantile(famous, 0.97), "true", "false"),
        "followers": followers,
        "following": np.bincount(follows.users, minlength=n_people),
    }

    def table(pairs: Events) -> pd.DataFrame:
        return pd.DataFrame(
            {"user": pairs.users + 1, "item": pairs.items + 1, "time": times[pairs.items]}
        )

    return {
        "source": table(engaged).assign(type=engagement_types(engaged, posts, generator)),
        "ignored": table(ignored),
        "follows": pd.DataFrame({"source": follows.users + 1, "target": follows.items + 1}),
        "users": pd.DataFrame(people),
        "items": posts.assign(item=np.arange(1, n_posts + 1)),
        "creators": pd.DataFrame({"item": np.arange(1, n_posts + 1), "creator": authors + 1}),
    }


def _sizes(options: WorldOptions) -> tuple[int, int, int]:
    n_people = options.users or _PEOPLE
    n_posts = options.items or round(n_people * _POSTS_A_PERSON)
    # In a small world, a hit cannot find enough readers to stand far above a high mean.
    n_events = options.events or n_posts * min(_EVENTS_A_POST, 4 + n_people // 200)
    if n_people < 100 or n_posts < 100:
        raise InputError("the social world needs world.users and world.items of at least 100")
    if not (fewest := 4 * n_posts) <= n_events <= (most := n_posts * n_people // 20):
        raise InputError(
            f"world.events = {n_events}: a social world of {n_people:,} users and {n_posts:,} "
            f"posts can have from {fewest:,} to {most:,}"
        )
    return n_people, n_posts, n_events


def _population(size: int, generator: np.random.Generator) -> Population:
    sizes = share_out(size, np.array([share for share, _, _ in LANGUAGES.values()]))
    language = np.repeat(np.arange(len(sizes)), sizes)
    within = np.concatenate(
        [np.arange(count) * max(1, count // _CIRCLE) // count for count in sizes]
    )
    circle = np.unique(language * size + within, return_inverse=True)[1]
    return Population(language, circle, np.exp(0.8 * normal_quantiles(size, generator)))


def _posts(
    population: Population, n_posts: int, n_events: int, generator: np.random.Generator
) -> tuple[Array, Counts]:
    """Each post's author and its number of engagements."""
    authors, counts = [], []
    sizes = np.bincount(population.language) * 1.0
    totals = zip(
        share_out(n_posts, sizes), share_out(n_events, sizes), LANGUAGES.values(), strict=True
    )
    for language, (posts, events, (_, author_gini, post_gini)) in enumerate(totals):
        speakers = np.flatnonzero(population.language == language)
        most = min(max(len(speakers), 4 * events // posts), len(population.language) // 3)
        counts.append(_post_counts(posts, events, most, post_gini))
        writers = generator.permutation(speakers)[: posts // _POSTS_AN_AUTHOR]
        authors.append(writers[_authorship(counts[-1], len(writers), author_gini, generator)])
    order = generator.permutation(n_posts)
    return np.concatenate(authors)[order].astype(np.int32), np.concatenate(counts)[order]


def _post_counts(n_posts: int, n_events: int, most: int, target: float) -> Counts:
    """In ascending order: one engagement, and a log-normal number more."""
    quantiles = np.sort(normal_quantiles(n_posts, np.random.default_rng(0)))

    def spread(width: float) -> tuple[float, Counts]:
        counts = 1 + share_out(n_events - n_posts, np.exp(width * quantiles), most - 1)
        return gini(counts), np.sort(counts)

    return tune(spread, target, guess=1.6, low=0, high=6)


def _authorship(
    counts: Counts, n_authors: int, target: float, generator: np.random.Generator
) -> Array:
    """The steadier each author's success, the more unequal the authors are."""
    success = np.sort(normal_quantiles(len(counts), generator))
    chance = normal_quantiles(len(counts), generator)
    # The more successful also post somewhat more.
    output = 1 + share_out(
        len(counts) - n_authors, np.exp(0.25 * np.sort(normal_quantiles(n_authors, generator)))
    )
    by_rank = np.repeat(np.arange(n_authors), output)

    def assign(steadiness: float) -> tuple[float, Array]:
        authors = np.empty(len(counts), np.int64)
        authors[np.argsort(steadiness * success + (1 - abs(steadiness)) * chance)] = by_rank
        return gini(np.bincount(authors, counts)), authors

    return tune(assign, target, guess=0.5, low=-0.5, high=1)


def _follows(population: Population, renown: Array, luck: RandomStream) -> Events:
    """Followers go with an author's engagement, and a fifth of follows are returned."""
    size, generator = len(renown), luck.generator()
    pull = (renown + 2) * generator.lognormal(0, 0.3, size)
    total = min(_FOLLOWS_A_PERSON, size // 25) * size
    follows = population.around(
        np.arange(size, dtype=np.int32), share_out(total, pull, size // 3), luck
    )
    # The famous seldom follow back.
    returned = follows[
        generator.random(len(follows)) < 0.6 * np.minimum(1, pull.mean() / pull[follows.items])
    ]
    return Events.join([follows, Events(returned.items, returned.users)]).distinct()


def _responses(
    population: Population, authors: Array, counts: Counts, follows: Events, luck: RandomStream
) -> tuple[Events, Events]:
    """Who engaged with each post, and who was shown it and did not."""
    size, generator = len(population.circle), luck.generator()
    passed_by = generator.poisson(np.sqrt(counts * counts.mean()))
    shown = population.around(
        authors, counts + passed_by, luck, follows.matrix((size, size)).T.tocsr(), 0.7
    )
    author = authors[shown.items]
    keenness = generator.normal(0, 0.8, size)[shown.users] + generator.logistic(size=len(shown))
    keenness += population.circle[shown.users] == population.circle[author]
    keenness += 2 * (population.language[shown.users] == population.language[author])
    keenness += 0.7 * Events(author, shown.users).isin(follows)
    shown = shown[np.lexsort((-keenness, shown.items))]
    engages = (
        np.arange(len(shown)) - np.searchsorted(shown.items, shown.items) < counts[shown.items]
    )
    return shown[engages], shown[~engages]
