"""What `recloop inspect` says of a data set."""

from typing import Any

import numpy as np
import pandas as pd

from recloop.arrays import NONE
from recloop.data.dataset import Dataset
from recloop.data.engagement_types import count_types
from recloop.data.ids import TEXT
from recloop.data.notes import reading_notes
from recloop.metrics.counts import CountStatistics
from recloop.metrics.definitions import split_half_gap
from recloop.popularity import BANDS, PopularityOptions

_LANGUAGES, _WORDS, _POSTS = 6, 80, 50_000
_COMMON = 0.05  # a word in more of a language's posts than this is a stop word
# Japanese and Chinese have no spaces, so a run of katakana or a pair of kanji stands for a word.
_WORD = r"[\u30a1-\u30fc]{2,}|[\u4e00-\u9fff]{2}|[^\W\d_\u3040-\u30ff\u4e00-\u9fff]{3,}"


def facts(data: Dataset, popularity: PopularityOptions) -> dict[str, Any]:
    """Sizes and raw bias, as plain values."""
    types, values = data.events.types, data.events.values
    found: dict[str, Any] = {
        **sizes_of(data),
        "repeats": data.repeats,
        "ratings": data.events.ratings is not None,
        "weights": data.events.weights is not None,
        "types": {} if types is None else count_types(types, data.engagement_types),
        "ignored": 0 if data.ignored is None else len(data.ignored),
        "impressions": data.impressions,
        "ranks": data.events.ranks is not None,
        "propensities": data.events.propensities is not None,
        "mean_value": None if values is None else float(values.mean(dtype=np.float64)),
        "likes": 0 if data.likes is None else len(data.likes),
        "trial": 0 if data.trial is None else len(data.trial.shown),
        "trial_engaged": 0 if data.trial is None else int(data.trial.engaged.sum()),
        "listed_follows": 0 if data.follows is None else len(data.follows),
        "people": data.people,
        "seconds": data.span,
        **_bias(data.item_counts, popularity, ""),
        "split_half_gap": split_half_gap(data.item_counts),
    }
    known = data.creator_of != NONE
    if known.any():
        counts = np.bincount(data.creator_of[known], data.item_counts[known])
        counts = counts[np.bincount(data.creator_of[known]) > 0]  # not people who only read
        found |= {"creators": len(counts), "creator_interactions": int(counts.sum())}
        found |= _bias(counts, popularity, "creator_")
    return found | {
        "attributes": data.attribute_keys(),
        "columns": {name: dict(roles) for name, roles in data.columns.items()},
        "reading": reading_notes(data),
        "left_out": dict(data.left_out),
        "checksum": data.checksum,
    }


def sizes_of(data: Dataset) -> dict[str, Any]:
    sizes = {"users": len(data.users), "items": len(data.items), "interactions": len(data.events)}
    return {"name": data.name, "synthetic": data.synthetic, **sizes}


def _bias(counts: Any, popularity: PopularityOptions, prefix: str) -> dict[str, Any]:
    statistics = CountStatistics.of(counts)
    values = {
        "gini": statistics.gini,
        "entropy": statistics.entropy,
        "entropy_bits": statistics.entropy_bits,
    }
    sizes = np.bincount(popularity.split(counts), minlength=3).tolist()
    values |= dict(zip(BANDS, sizes, strict=True))
    return {prefix + name: None if np.isnan(value) else value for name, value in values.items()}


def telling_words(data: Dataset) -> dict[str, dict[str, float]]:
    """For each of the commonest languages, its words with the highest tf-idf summed over posts."""
    if "text" not in data.items:
        return {}
    posts = data.items.reindex(columns=["text", "language"]).dropna(subset="text")
    posts = posts.assign(language=posts["language"].astype(TEXT).fillna("all"))
    languages = posts["language"].value_counts().index[:_LANGUAGES]
    found = {name: _weights(posts.loc[posts["language"] == name, "text"]) for name in languages}
    return {language: words for language, words in found.items() if words}


def _weights(texts: pd.Series) -> dict[str, float]:
    texts = texts.iloc[:: 1 + len(texts) // _POSTS].astype(object)
    words = (
        texts.str.lower()
        .str.replace(r"https?://\S+|@\w+", " ", regex=True)
        .str.findall(_WORD)
        .explode()
        .dropna()
    )
    posts = words.rename("word").reset_index().drop_duplicates()["word"].value_counts()
    rare = posts[posts <= max(_COMMON * len(texts), 3)]
    weights = (words.value_counts() * np.log((1 + len(texts)) / rare)).dropna()
    return weights.sort_index().nlargest(_WORDS).round(2).to_dict()
