"""Contract checks for your own model, re-ranker, metric, process or audience."""

from recloop.scenarios.studies.plugin_checks import (
    check_audience,
    check_metric,
    check_model,
    check_process,
    check_reranker,
)

__all__ = ["check_audience", "check_metric", "check_model", "check_process", "check_reranker"]
