"""One arm's run, timed step by step in a process of its own, so that its peak memory is its own.

python benchmarks/case.py ARM [KEY=VALUE]... [threads=N]      prints one line of JSON
"""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import scipy.linalg  # noqa: F401  (a BLAS is limited only if it is already loaded)
from threadpoolctl import threadpool_limits

from recloop.scenarios.schema.arms import resolve_arms
from recloop.scenarios.schema.overrides import build_scenario, parse_assignments
from recloop.scenarios.studies.load import load_data
from recloop.scenarios.studies.replicate import start
from recloop.scenarios.studies.stage import Stage
from recloop.threads import using_threads


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def measure(arm: str, settings: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {"rounds": [], "gini": [], "tail_share": []}

    def timed(step: str, work: Callable[[], Any]) -> Any:
        started, result = time.perf_counter(), work()
        found[step], found[f"{step} MB"] = time.perf_counter() - started, peak_megabytes()
        return result

    with threadpool_limits(1), using_threads(settings.pop("threads", 1)):
        scenario = build_scenario({"arms": [arm]}, settings)
        data = timed("load", lambda: load_data(scenario))
        stage = timed("audience", lambda: Stage.prepare(scenario, data))
        meter, rounds = timed(
            "first fit", lambda: start(stage, scenario, resolve_arms(scenario)[0], 0)
        )
        for _ in range(scenario.rounds):
            timed("round", lambda: meter.record(next(rounds)))
            found["rounds"].append(found["round"])
            for metric in ("gini", "tail_share"):
                found[metric].append(meter.ledgers[0].history[-1]["exposure"][metric].value)
    events = meter.ledgers[0].history[-1]["total"]["events"].value
    return found | {"MB": peak_megabytes(), "data": repr(data), "events": events}


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], parse_assignments(sys.argv[2:]))))
