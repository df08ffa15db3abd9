"""recloop simulates recommender feedback loops and measures the popularity bias that they cause."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recloop import metrics, testing
    from recloop.agents.audience.audience import Audience
    from recloop.agents.base import Metric, Model, Process, Reranker
    from recloop.agents.registry import built_in
    from recloop.errors import InputError
    from recloop.results.evaluation import Evaluation
    from recloop.results.results import Results
    from recloop.scenarios.runner.failures import RunError
    from recloop.scenarios.runner.load import load
    from recloop.scenarios.studies.audit import audit, rerank
    from recloop.scenarios.studies.environment import Environment
    from recloop.scenarios.studies.evaluate import evaluate
    from recloop.scenarios.studies.run import run, sweep
    from recloop.scenarios.studies.validate import validate

__all__ = [
    "Audience",
    "Environment",
    "Evaluation",
    "InputError",
    "Metric",
    "Model",
    "Process",
    "Reranker",
    "Results",
    "RunError",
    "audit",
    "built_in",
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
    "Audience": "recloop.agents.audience.audience",
    "Environment": "recloop.scenarios.studies.environment",
    "Evaluation": "recloop.results.evaluation",
    "InputError": "recloop.errors",
    "Metric": "recloop.agents.base",
    "Model": "recloop.agents.base",
    "Process": "recloop.agents.base",
    "Reranker": "recloop.agents.base",
    "Results": "recloop.results.results",
    "RunError": "recloop.scenarios.runner.failures",
    "audit": "recloop.scenarios.studies.audit",
    "built_in": "recloop.agents.registry",
    "evaluate": "recloop.scenarios.studies.evaluate",
    "load": "recloop.scenarios.runner.load",
    "rerank": "recloop.scenarios.studies.audit",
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
