"""The column headers that are recognised, and the spellings that count as the same."""

import re
from unicodedata import normalize

THINGS = (
    *("movie", "film", "product", "video", "track", "song", "book", "article", "post", "tweet"),
    *("content", "artist"),
)
"""Headers of items that cannot be people of the same log."""

SENDERS = ("sender", "source", "src", "fromnode", "from")
RECEIVERS = ("followee", "followed", "friend", "receiver", "target", "dst", "tgt", "tonode", "to")
PRODUCT_CODES = ("stockcode", "sku", "isbn", "asin")

ROLES = {
    "user": (
        *("follower", "user", "uid", "customer", "viewer", "visitor", "member", "reader"),
        *("listener", *SENDERS, "reviewer"),
    ),
    "item": ("item", "iid", *THINGS, *RECEIVERS, *PRODUCT_CODES),
    "rating": ("rating", "stars", "bookrating", "overall"),
    "weight": (
        *("weight", "plays", "playcount", "listens", "clicks", "count", "msplayed"),
        *("watchtime", "watchseconds", "watchedseconds", "secondswatched"),
        *("watchminutes", "watchedminutes", "minuteswatched"),
    ),
    "time": (
        *("timestamp", "time", "datetime", "date", "ts", "unixts", "unixtime", "timestampms"),
        *("createdat", "eventtime", "eventtimestamp", "eventdate"),
        *("watchedat", "playedat", "viewedat", "ratedat", "startedat"),
        *("invoicedate", "unixreviewtime"),
    ),
    "type": ("type", "eventtype", "engagementtype", "engagement", "action", "event"),
    "engaged": ("engaged", "clicked", "click", "isclick", "label"),
    "creator": ("creator", "director", "author"),
}
"""The headers that each role is recognised by, in order of preference."""

SLOT_ROLES = {
    "rank": ("rank", "position", "slot", "pos", "displayposition", "displayrank", "listposition"),
    "propensity": (
        *("propensity", "propensityscore", "pscore", "propensities", "actionprob"),
        *("actionprobability", "loggingprob", "loggingprobability"),
    ),
}
"""The same for roles that are looked for only where a table says what was shown."""

OUTCOMES = (
    *("like", "liked", "clicked", "click", "clicks", "engaged", "converted", "conversion"),
    *("purchased", "purchase", "bought", "watched", "played", "accepted", "followed", "follow"),
    *("outcome", "reward", "response", "feedback", "relevant", "success", "target", "y"),
)
"""More headers of a flag for engagement, in a trial or a table of likes; `is_like` counts too."""

TYPE_SUFFIX = re.compile(r":(token|float|string|int)(_seq)?$")
"""As in RecBole's `user_id:token`."""

_KNOWN = {name for names in ROLES.values() for name in names}


def letters(header: str) -> str:
    """`User ID`, `userId` and `user_id:token` are all `userid`."""
    return re.sub(r" \(\d+\)$|[\W_]", "", TYPE_SUFFIX.sub("", normalize("NFKC", header))).lower()


def words(name: str) -> list[str]:
    """The words of a header or a label, in lower case.

    >>> words("isSkipped"), words("THUMBS_DOWN")
    (['is', 'skipped'], ['thumbs', 'down'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def stem(header: str) -> str:
    return letters(header).removesuffix("id")


def is_known_header(cell: str) -> bool:
    return letters(cell) in _KNOWN or stem(cell) in _KNOWN or letters(cell) == "id"


def distinct_headers(headers: list[str]) -> list[str]:
    """Headers with blanks numbered by place, and repeats told apart."""
    names = [header.strip() or str(place) for place, header in enumerate(headers, 1)]
    return [
        name if name not in names[:place] else f"{name} ({place + 1})"
        for place, name in enumerate(names)
    ]
