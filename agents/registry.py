"""The built-in models and re-rankers, by name. Each is imported when it is first asked for."""

from pkgutil import resolve_name
from typing import Any

from recloop.errors import unknown

BUILT_IN = {
    "models": {
        "random": "random:Random",
        "popular": "popular:Popular",
        "als": "als:ALS",
        "bpr": "bpr:BPR",
        "oracle": "oracle:Oracle",
    },
    "rerankers": {
        "cp": "cp:CalibratedPopularity",
        "xq": "xq:LongTailPromotion",
        "xquad": "xquad:XQuAD",
        "fair": "fair:Fair",
    },
}
NOUNS = {"models": "model", "rerankers": "re-ranker"}


def find(section: str, name: str) -> Any:
    """The class called `name` among the `models` or the `rerankers`."""
    if name not in BUILT_IN[section]:
        raise unknown(NOUNS[section], name, BUILT_IN[section])
    return resolve_name(f"recloop.agents.{section}.{BUILT_IN[section][name]}")
