"""The built-in components, by name. Each is imported when it is first asked for."""

from pkgutil import resolve_name
from typing import Any

from recloop.agents.metrics import METRICS
from recloop.agents.models import MODELS
from recloop.agents.processes import PROCESSES
from recloop.agents.rerankers import RERANKERS
from recloop.errors import unknown

BUILT_IN = {"models": MODELS, "rerankers": RERANKERS, "metrics": METRICS, "processes": PROCESSES}
NOUNS = {"models": "model", "rerankers": "re-ranker", "metrics": "metric", "processes": "process"}


def find(section: str, name: str) -> Any:
    """The class called `name` in one section of `BUILT_IN`."""
    if name not in BUILT_IN[section]:
        raise unknown(NOUNS[section], name, BUILT_IN[section])
    return resolve_name(f"recloop.agents.{section}.{BUILT_IN[section][name]}")


def built_in(name: str) -> Any:
    """The class of a built-in model, re-ranker, metric or process, to subclass or to wrap."""
    sections = {own: section for section, names in BUILT_IN.items() for own in names}
    if name not in sections:
        raise unknown("built-in", name, sections)
    return find(sections[name], name)


def name_of(section: str, kind: Any) -> Any:
    """A built-in's class as its name. Anything else stays as it is."""
    home = f"{kind.__module__}:{kind.__name__}" if isinstance(kind, type) else None
    homes = {f"recloop.agents.{section}.{own}": name for name, own in BUILT_IN[section].items()}
    return homes.get(home or "", kind)
