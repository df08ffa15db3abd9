"""Contract checks for a plug-in, to call from its own tests. They are `recloop.testing`.

Each runs the plug-in in a small loop, in which it meets users with no history, items that come
and go, and lists that run short. A broken contract raises `InputError` or `AssertionError`.
"""

from collections.abc import Mapping
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from recloop.scenarios.config.arms import resolve_arms
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.runner.loop import SharedFit, replicate
from recloop.scenarios.runner.plan import make_plan
from recloop.scenarios.studies.run import LOOP

_SMALL = {"rounds": 3, "world": {"users": 100, "items": 150, "events": 2000}}
_SITUATIONS: tuple[Mapping[str, Any], ...] = (
    {},
    {"resample": 1, "audience.visiting": 0.5, "catalogue.lifetime": 2},
    {"k": 60, "audience.position_bias": 0, "audience.adoption": 1},
)


def check_model(model: Any, data: Any = None, **options: Any) -> None:
    """`model` is a class, `module:Class` or a built-in's name. `data` replaces the small world."""
    _check(
        {"arms": ["checked", "checked+cp"], "models": {"checked": {"type": model, **options}}}, data
    )


def check_reranker(reranker: Any, data: Any = None, **options: Any) -> None:
    _check({"arms": ["als+checked"], "rerankers": {"checked": {"type": reranker, **options}}}, data)


def check_metric(metric: Any, data: Any = None, **options: Any) -> None:
    _check({"track": ["checked"], "metrics": {"checked": {"type": metric, **options}}}, data)


def check_process(process: Any, data: Any = None, **options: Any) -> None:
    _check({"processes": {"checked": {"type": process, **options}}}, data)


def check_audience(audience: Any, data: Any = None, **options: Any) -> None:
    _check({"arms": ["popular", "oracle"], "audience": {"type": audience, **options}}, data)


def _check(settings: Mapping[str, Any], data: Any) -> None:
    base = _SMALL if data is None else {"rounds": 3, "data": {"source": data}}
    for situation in _SITUATIONS:
        scenario = build_scenario(base, settings, situation)
        plan = make_plan(LOOP, scenario)
        fit = SharedFit.of(scenario, plan.prepare(plan.tasks[0]))
        for arm in resolve_arms(scenario):
            # As in a sweep: the arm is sent to a worker, which has run other seeds in between.
            with threadpool_limits(1):
                first, _, again = (
                    replicate(fit, scenario, cloudpickle.loads(cloudpickle.dumps(arm)), seed)
                    for seed in (0, 1, 0)
                )
            if first.history.tobytes() != again.history.tobytes():
                raise AssertionError(
                    "two runs with one seed differ. Draw all random numbers from self.rng, and "
                    "keep state on the instance, not on the class or in a global."
                )
