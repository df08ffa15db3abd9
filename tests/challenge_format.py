"""Writing a data set of people and posts in the format of the RecSys Challenge 2020."""

from pathlib import Path

import numpy as np

HASHES = {
    "en": "D3164C7FBCF2565DDF915B1B3AEFB1DC",
    "ja": "22C448FF81263D4BAF2A176145EE9EAD",
    "es": "06D61DCBBE938971E1EA0C38BD9B5446",
    "pt": "ECED8A16BE2A5E8871FD55F4842F16B1",
}
STATEMENT, QUESTION = "101\t31178\t11356\t102", "101\t31178\t11356\t136\t102"


def write_challenge(data, path):
    """One line for each event and each ignored pair, with ids as they are.

    The format has one time for a tweet, and a follow only where the author follows the reader. So
    each line takes its event's time, and other follows, and people on no line, are not written.
    """
    posts = [_post(item, row) for item, row in data.items.fillna("").to_dict("index").items()]
    people = [
        [person, row.get("followers", ""), row.get("following", ""), row.get("verified", ""), "0"]
        for person, row in data.users.fillna("").to_dict("index").items()
    ]
    follows = set()
    if data.follows is not None:
        follows = set(zip(data.follows.users.tolist(), data.follows.items.tolist(), strict=True))
    lines = []
    for events in (data.events, data.ignored):
        if events is None:
            continue
        times = np.zeros(len(events)) if events.times is None else events.times
        types = np.zeros(len(events), int) if events.types is None else events.types
        for reader, item, time, bits in zip(events.users, events.items, times, types, strict=True):
            author = data.creator_of[item]
            done = {name for bit, name in enumerate(data.engagement_types) if bits >> bit & 1}
            later = str(int(time) + 60)
            fields = [
                *posts[item],
                np.format_float_positional(time, trim="-"),
                *people[author],
                *people[reader],
                "true" if (author, reader) in follows else "false",
                *(later if name in done else "" for name in ("reply", "retweet", "quote", "like")),
            ]
            lines.append("\x01".join(fields) + "\n")
    Path(path).write_text("".join(lines), encoding="utf-8", newline="")


def _post(item, row):
    """Fields 0 to 7."""
    hashtags, media, domains = (
        row.get(name, "").replace("|", "\t") for name in ("hashtags", "media", "domains")
    )
    tokens = QUESTION if row.get("question") == "true" else STATEMENT
    language = HASHES.get(row.get("language"), row.get("language", ""))
    return [tokens, hashtags, item, media, domains, domains, row.get("type", ""), language]
