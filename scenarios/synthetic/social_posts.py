"""What the posts of a social world hold, and how people respond to them."""

import numpy as np
import pandas as pd

from recloop.arrays import Array, Counts
from recloop.events import Events

MIX = {"like": 75.3, "retweet": 19.0, "reply": 4.5, "quote": 1.3}
"""The shares of engagement on Twitter, in percent, as Elahi et al. (2021) measured them."""


def describe_posts(
    counts: Counts, circles: Array, languages: Array, generator: np.random.Generator
) -> pd.DataFrame:
    """Posts that do well more often have media. Hashtags and domains belong to a circle."""
    size = len(counts)

    def sometimes(chance: Array | float, values: Array | pd.Series) -> pd.Series:
        return pd.Series(values, dtype="str").where(generator.random(size) < chance)

    def of_the_circle(prefix: str, choices: int) -> pd.Series:
        return prefix + pd.Series(
            circles * choices + generator.integers(choices, size=size)
        ).astype("str")

    return pd.DataFrame(
        {
            "language": languages,
            "type": generator.choice(["TopLevel", "Retweet", "Quote"], size, p=[0.6, 0.32, 0.08]),
            "media": sometimes(
                0.25 + 0.08 * np.log(counts),
                generator.choice(["Photo", "Video", "GIF"], size, p=[0.7, 0.25, 0.05]),
            ),
            "hashtags": sometimes(0.3, of_the_circle("tag", 6)),
            "domains": sometimes(0.15, of_the_circle("site", 2)),
            "question": np.where(generator.random(size) < 0.1, "true", "false"),
        }
    )


def engagement_types(
    engaged: Events, posts: pd.DataFrame, generator: np.random.Generator
) -> pd.Categorical:
    """People have habits, questions draw replies and retweets draw retweets, within the mix."""
    habits = generator.lognormal(0, 1, (engaged.users.max() + 1, len(MIX)))
    invitations = np.ones((len(posts), len(MIX)))
    invitations[posts["type"] == "Retweet", 1] = 2
    invitations[posts["question"] == "true", 2] = 3
    chances = habits[engaged.users] * invitations[engaged.items]
    for _ in range(8):
        chances *= np.array(list(MIX.values())) / chances.mean(axis=0)
        chances /= chances.sum(axis=1, keepdims=True)
    chosen = (np.cumsum(chances, axis=1)[:, :-1] <= generator.random((len(engaged), 1))).sum(axis=1)
    return pd.Categorical.from_codes(chosen, list(MIX))
