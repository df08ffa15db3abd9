"""recloop simulates recommender feedback loops and measures the popularity bias that they cause."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recloop import metrics, testing
    from recloop.agents.plugins.bases import Audience, Metric, Model, Reranker
    from recloop.errors import InputError
    from recloop.results.evaluation import Evaluation
    from recloop.results.results import Results
    from recloop.scenarios.evaluation.evaluate import evaluate
    from recloop.scenarios.studies.audit import audit
    from recloop.scenarios.studies.failures import RunError
    from recloop.scenarios.studies.load import load
    from recloop.scenarios.studies.rerank import rerank
    from recloop.scenarios.studies.run import run, sweep
    from recloop.scenarios.studies.validate import validate

__all__ = [
    "Audience",
    "Evaluation",
    "InputError",
    "Metric",
    "Model",
    "Reranker",
    "Results",
    "RunError",
    "audit",
    "evaluate",
    "load",
    "metrics",
    "rerank",
    "run",
    "sweep",
    "testing",
    "validate",
]

# Imported on first use, so that `recloop --help` does not wait for numpy.
_HOMES = {
    "evaluate": "recloop.scenarios.evaluation.evaluate",
    "Audience": "recloop.agents.plugins.bases",
    "Metric": "recloop.agents.plugins.bases",
    "Model": "recloop.agents.plugins.bases",
    "Reranker": "recloop.agents.plugins.bases",
    "InputError": "recloop.errors",
    "Evaluation": "recloop.results.evaluation",
    "Results": "recloop.results.results",
    "RunError": "recloop.scenarios.studies.failures",
    "audit": "recloop.scenarios.studies.audit",
    "load": "recloop.scenarios.studies.load",
    "rerank": "recloop.scenarios.studies.rerank",
    "run": "recloop.scenarios.studies.run",
    "sweep": "recloop.scenarios.studies.run",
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
