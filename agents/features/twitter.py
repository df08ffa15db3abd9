"""The 38 features that Elahi et al. (2021) gave each pair of a reader and a tweet."""

import numpy as np
import pandas as pd
from scipy import sparse

from recloop.agents.features.attributes import Attributes
from recloop.agents.features.feature_set import Columns, FeatureSet
from recloop.arrays import NONE, Array, Floats, Ids, Mask
from recloop.compiled import compiled
from recloop.core.people import beyond, lists_people
from recloop.data.dataset import Dataset
from recloop.data.ids import TEXT
from recloop.events import Events
from recloop.ranking.eligibility import Eligibility, is_barred

_POST_TYPES = ("TopLevel", "Retweet", "Quote", "Reply")
_MEDIA = ("Photo", "Video", "GIF")
_ENGAGEMENTS = ("like", "retweet", "reply", "quote")


class Twitter(FeatureSet):
    """The paper names 36; a flag for replies and one for any media are inferred to make 38.

    A column that the data lacks is all zeros. Follower counts grow with each new follow.
    """

    attributes = (
        *("followers", "following", "verified", "language", "hashtags", "domains"),
        *("media", "type", "question"),
    )

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        n_users, n_creators = len(data.users), len(data.creators)
        known = (data.events[:0] if data.follows is None else data.follows).matrix(
            (n_users, n_creators)
        )
        # Counts that the tables state may include follows that the graph does not show.
        # A data set of people has already had its graph taken out of them.
        counted = known * 0 if lists_people(data) else known
        self._unseen_following = beyond(data.users, "following", np.ravel(counted.sum(axis=1)))
        self._unseen_followers = beyond(data.creators, "followers", np.ravel(counted.sum(axis=0)))
        self._follows = known
        active = data.user_counts > 0
        if data.ignored is not None:
            active[data.ignored.users] = True
        self._cuts = {
            name: _quartile_cuts(counts[active]) for name, counts in self._reader_counts().items()
        }
        self._cuts |= {
            name: _quartile_cuts(counts) for name, counts in self._author_counts().items()
        }
        if lists_people(data):
            # The follows are then the rows to be described, so they count only once observed.
            self._follows = data.events[:0].matrix(known.shape)

        self._tags = {name: _tags(data, name) for name in ("language", "hashtags", "domains")}
        self._tags |= {
            kind: sparse.csr_matrix(_has(data.items, "media", kind)[:, None]) for kind in _MEDIA
        }
        self._met = {
            name: sparse.csr_matrix((n_users, tags.shape[1])) for name, tags in self._tags.items()
        }
        self._shown, self._given = np.zeros(n_users), np.zeros((len(_ENGAGEMENTS), n_users))

    def observe(self, engaged: Events, ignored: Events) -> None:
        n_users, types = len(self._shown), self.data.engagement_types
        for events in (engaged, ignored):
            self._shown += np.bincount(events.users, minlength=n_users)
        for given, name in zip(self._given, _ENGAGEMENTS, strict=True):
            if name in types and engaged.types is not None:
                given += np.bincount(engaged.users, engaged.types >> types.index(name) & 1, n_users)
        matrix = engaged.matrix(self.data.shape)
        for name, tags in self._tags.items():
            self._met[name] = (self._met[name] + matrix @ tags).sorted_indices()
        if lists_people(self.data):
            if "follow" in types and engaged.types is not None:
                engaged = engaged[engaged.types >> types.index("follow") & 1 > 0]
            self._follows = engaged.added_to(self._follows)

    def follow(self, follows: Events) -> None:
        if not lists_people(self.data):
            self._follows = follows.added_to(self._follows)

    def of_users(self) -> Columns:
        columns: Columns = {"reader verified": _has(self.data.users, "verified", "true")}
        for given, name in zip(self._given, _ENGAGEMENTS, strict=True):
            rates = np.full(len(given), given.sum() / max(self._shown.sum(), 1))
            np.divide(given, self._shown, out=rates, where=self._shown > 0)
            columns[f"reader's {name} rate"] = rates.round(2)
        return columns | self._quartiles(self._reader_counts())

    def of_items(self) -> Columns:
        items = self.data.items
        media = {f"has {kind}": _has(items, "media", kind) for kind in _MEDIA}
        return {
            "author verified": self._of_authors(_has(self.data.creators, "verified", "true")),
            **{f"is {kind}": _has(items, "type", kind) for kind in _POST_TYPES},
            **media,
            "has media": np.any(list(media.values()), axis=0),
            "has a question mark": _has(items, "question", "true"),
            **self._quartiles(self._author_counts()),
        }

    def of_pairs(self, users: Ids, items: Ids) -> Columns:
        authors, followed_back = self.data.creator_of[items], np.zeros(len(users), bool)
        if self.data.people:
            strangers = Eligibility.apart_from(self._follows).allows(authors.clip(0), users)
            followed_back = ~strangers & (authors != NONE)
        columns: Columns = {"author follows reader": followed_back}
        for name, tags in self._tags.items():
            met = self._met[name]
            columns[f"engaged before with its {name}"] = _any_met(
                met.indptr, met.indices, tags.indptr, tags.indices, users, items
            )
        return columns

    def _reader_counts(self) -> Columns:
        followers = self._followers() if self.data.people else np.zeros(len(self.data.users))
        return {"reader's followers": followers, "reader's following": self._following()}

    def _author_counts(self) -> Columns:
        following = self._following() if self.data.people else np.zeros(len(self.data.creators))
        counts = {"author's followers": self._followers(), "author's following": following}
        return {name: self._of_authors(values) for name, values in counts.items()}

    def _followers(self) -> Floats:
        return self._unseen_followers + self._follows.getnnz(axis=0)

    def _following(self) -> Floats:
        return self._unseen_following + self._follows.getnnz(axis=1)

    def _of_authors(self, values: Array) -> Array:
        return np.append(values, 0)[self.data.creator_of]

    def _quartiles(self, counts: Columns) -> Columns:
        places = {
            name: np.searchsorted(self._cuts[name], values) for name, values in counts.items()
        }
        return {
            f"{name}, quartile {place + 1}": found == place
            for name, found in places.items()
            for place in range(4)
        }


def papers_features(data: Dataset) -> FeatureSet:
    """The paper's set for this kind of data: Twitter's for posts, and otherwise MovieLens's."""
    return Twitter(data) if data.people and not data.bare else Attributes(data)


def _quartile_cuts(counts: Array) -> Floats:
    return np.quantile(counts, [0.25, 0.5, 0.75])


def _has(table: pd.DataFrame, column: str, label: str) -> Mask:
    if column not in table:
        return np.zeros(len(table), bool)
    return (
        table[column]
        .astype(TEXT)
        .str.contains(rf"(?i)(?:^|\|){label}(?:$|\|)")
        .to_numpy(bool, na_value=False)
    )


def _tags(data: Dataset, column: str) -> sparse.csr_matrix:
    """Items x the values of one of their attributes."""
    values = data.items[column].array if column in data.items else []
    labels = pd.Series(values, dtype=TEXT).str.split("|").explode().dropna()
    codes, names = pd.factorize(labels)
    return Events(labels.index.to_numpy(), codes).matrix((len(data.items), len(names)))


@compiled
def _any_met(met_starts: Ids, met: Ids, tag_starts: Ids, tags: Ids, users: Ids, items: Ids) -> Mask:
    found = np.zeros(len(users), np.bool_)
    for pair in range(len(users)):
        for place in range(tag_starts[items[pair]], tag_starts[items[pair] + 1]):
            found[pair] |= is_barred(met_starts, met, users[pair], tags[place])
    return found
