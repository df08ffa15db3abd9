"""The built-in models and re-rankers, by name. Each is imported when it is first asked for."""

from pkgutil import resolve_name
from typing import Any

from recloop.agents.metrics import METRICS
from recloop.agents.models import MODELS
from recloop.agents.rerankers import RERANKERS
from recloop.errors import unknown

BUILT_IN = {"models": MODELS, "rerankers": RERANKERS, "metrics": METRICS}
NOUNS = {"models": "model", "rerankers": "re-ranker", "metrics": "metric"}


def find(section: str, name: str) -> Any:
    """The class called `name` among the `models`, `rerankers` or `metrics`."""
    if name not in BUILT_IN[section]:
        raise unknown(NOUNS[section], name, BUILT_IN[section])
    return resolve_name(f"recloop.agents.{section}.{BUILT_IN[section][name]}")
