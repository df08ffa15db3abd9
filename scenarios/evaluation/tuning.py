"""Choosing a model's options on a validation split, which the test never sees."""

from typing import Any

import numpy as np

from recloop.errors import InputError
from recloop.scenarios.evaluation.trial import Trial
from recloop.scenarios.schema.arms import Arm, Part, resolve_part
from recloop.scenarios.schema.checks import checked
from recloop.scenarios.schema.grid import grid_points
from recloop.scenarios.schema.scenario import Scenario

_METRICS = {"lists": ("precision", "recall", "ndcg"), "engagement": ("pr_auc", "rce")}

Choices = list[tuple[dict[str, Any], Part]]
"""Each combination of values to try, and the model that has them."""


def tuning_metric(scenario: Scenario) -> str:
    options = scenario.evaluate
    metrics = _METRICS[options.form]
    if options.tune_by not in (None, *metrics):
        raise InputError(
            f'evaluate.tune_by = "{options.tune_by}" is not measured on {options.form}. '
            f"Choices: {', '.join(metrics)}"
        )
    return options.tune_by or metrics[0]


def tuning_grid(scenario: Scenario) -> dict[str, list[Any]]:
    """`evaluate.tune`, by dotted key."""
    try:
        return checked(Scenario, {"grid": scenario.evaluate.tune}).grid
    except InputError as error:
        raise InputError(str(error).replace("grid.", "evaluate.tune.")) from None


def tunes(key: str, model: Part) -> bool:
    return key.startswith((f"models.{model.name}.", f"models.{model.type}."))


def choices_for(scenario: Scenario, model: Part) -> Choices:
    """None at all if the model is not to be tuned."""
    grid = {key: values for key, values in tuning_grid(scenario).items() if tunes(key, model)}
    points = grid_points(scenario.model_copy(update={"grid": grid})) if grid else []
    return [(point, resolve_part(local, "models", model.name)) for point, local in points]


def tune(choices: Choices, validation: Trial, metric: str) -> tuple[Part, list[dict[str, Any]]]:
    """The best model, judged with no re-ranker, and a row for each that was tried."""
    values = []
    for _, model in choices:
        found = validation.measure(Arm(model.name, model))
        overall = [each for each in found if each.view.group == "all" and metric in each.readings]
        values.append(float(np.mean([each.readings[metric].value for each in overall])))
    best = int(np.argmax(np.nan_to_num(values, nan=-np.inf)))
    rows = [
        {"model": model.name, **point, "metric": metric, "value": value, "chosen": place == best}
        for place, ((point, model), value) in enumerate(zip(choices, values, strict=True))
    ]
    return choices[best][1], rows
