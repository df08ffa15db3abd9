"""One arm's run, timed step by step in a process of its own, so that its peak memory is its own.

python benchmarks/case.py ARM [KEY=VALUE]... [threads=N]      prints one line of JSON
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (a BLAS is limited only if it is already loaded)
from threadpoolctl import threadpool_limits

from recloop.results.run import Run
from recloop.scenarios.config.arms import Arm, resolve_arms
from recloop.scenarios.config.overrides import build_scenario, parse_assignments
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.load import load_data
from recloop.scenarios.runner.loop import SharedFit, make_platform, replicate, start
from recloop.scenarios.runner.prepare import prepare
from recloop.threads import using_threads


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def timed_rounds(fit: SharedFit, scenario: Scenario, arm: Arm) -> tuple[float, list[float], Run]:
    """The seconds before round 1 and those of each round, and the run."""
    marks = [time.perf_counter()]
    make_platform(arm, scenario.k, start(fit, scenario, 0)[0])  # the run reuses this first fit
    marks.append(time.perf_counter())
    run = replicate(fit, scenario, arm, 0, lambda _: marks.append(time.perf_counter()))
    first, *rounds = np.diff(marks).tolist()
    return first, rounds, run


def measure(arm: str, settings: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}

    def timed(step: str, work: Callable[[], Any]) -> Any:
        started, result = time.perf_counter(), work()
        found[step], found[f"{step} MB"] = time.perf_counter() - started, peak_megabytes()
        return result

    with threadpool_limits(1), using_threads(settings.pop("threads", 1)):
        scenario = build_scenario({"arms": [arm]}, settings)
        data = timed("load", lambda: load_data(scenario))
        fit = timed("audience", lambda: SharedFit.of(scenario, prepare(scenario, data, "run")))
        found["first fit"], found["rounds"], run = timed_rounds(
            fit, scenario, resolve_arms(scenario)[0]
        )
    overall = run.history[
        (run.history["group"] == "all") & (run.history["level"] == scenario.level)
    ]

    def by_round(metric: str, basis: str) -> list[float]:
        return overall["value"][
            (overall["metric"] == metric) & (overall["basis"] == basis)
        ].tolist()

    found |= {metric: by_round(metric, "exposure") for metric in ("gini", "tail_share")}
    events = by_round("events", "total")[-1]
    return found | {"MB": peak_megabytes(), "data": repr(data), "events": events}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], parse_assignments(sys.argv[2:]))))
