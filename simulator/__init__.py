"""recloop simulates recommender feedback loops and measures the popularity bias that they cause."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recloop import metrics
    from recloop.errors import InputError
    from recloop.results.results import Results
    from recloop.scenarios.studies.load import load
    from recloop.scenarios.studies.run import run
    from recloop.scenarios.studies.validate import validate

__all__ = ["InputError", "Results", "load", "metrics", "run", "validate"]

# Imported on first use, so that `recloop --help` does not wait for numpy.
_HOMES = {
    "InputError": "recloop.errors",
    "Results": "recloop.results.results",
    "load": "recloop.scenarios.studies.load",
    "run": "recloop.scenarios.studies.run",
    "validate": "recloop.scenarios.studies.validate",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in __all__:
        return import_module(f"recloop.{name}")
    raise AttributeError(f"module 'recloop' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
