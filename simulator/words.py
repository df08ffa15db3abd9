"""The words that characterise each language's posts, by tf-idf."""

import numpy as np
import pandas as pd

from recloop.data.dataset import Dataset
from recloop.data.ids import TEXT

_LANGUAGES, _WORDS, _POSTS = 6, 80, 50_000
_COMMON = 0.05  # a word in more of a language's posts than this is a stop word
# Japanese and Chinese have no spaces, so a run of katakana or a pair of kanji stands for a word.
_WORD = r"[\u30a1-\u30fc]{2,}|[\u4e00-\u9fff]{2}|[^\W\d_\u3040-\u30ff\u4e00-\u9fff]{3,}"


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
