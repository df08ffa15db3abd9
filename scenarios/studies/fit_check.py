"""The short check of the audience that every results folder gets, for its report."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from recloop.data.dataset import Dataset
from recloop.scenarios.schema.scenario import Scenario
from recloop.scenarios.studies.validate import validate_on

MOST_EVENTS = 5_000_000
FEWEST_EVENTS = 1_000
_RUNS = 2


def fit_check(scenario: Scenario, data: Dataset) -> Callable[[], bytes]:
    """A way to get the content of `validation.json`. It holds on to the data only if it must."""
    if len(data.events) > MOST_EVENTS:
        return partial(_skip, scenario, f"it takes a while on a log of over {MOST_EVENTS:,} events")
    if len(data.events) < FEWEST_EVENTS:
        return partial(_skip, scenario, f"a log of under {FEWEST_EVENTS:,} events is too small")
    return partial(_check, scenario, data)


def _check(scenario: Scenario, data: Dataset) -> bytes:
    try:
        return _stored(scenario, validate_on(scenario, data, _RUNS).to_stored())
    except Exception as error:  # as from a user's own audience: the study's runs matter more
        if isinstance(error.__cause__, KeyboardInterrupt):  # Ctrl-C within compiled code
            raise error.__cause__ from None
        return _skip(scenario, str(error).rstrip(".") or type(error).__name__)


def _skip(scenario: Scenario, reason: str) -> bytes:
    return _stored(scenario, {"skipped": f"The audience was not checked: {reason}"})


def _stored(scenario: Scenario, content: dict[str, Any]) -> bytes:
    return json.dumps(content | {"settings": scenario.validation.model_dump()}, indent=1).encode()
