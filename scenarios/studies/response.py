"""The response that the audience predicts, against that to held-out pairs which were shown."""

from dataclasses import replace

import numpy as np

from recloop.agents.audience.answers import Answers
from recloop.arrays import Floats, Mask
from recloop.core.catalogue import CatalogueOptions
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.data.splits import after_a_cut, describe_split
from recloop.data.trial import Trial
from recloop.popularity import BANDS
from recloop.random_stream import RandomStream
from recloop.results.cases import CONTROL
from recloop.scenarios.config.arms import Arm
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.loop import SharedFit, make_state, replicate
from recloop.scenarios.runner.prepare import PreparedData, part_of, prepare, rows_of

_DRAWS = 5
_ROUNDS = 5
_FIFTHS = ("lowest", "low", "middle", "high", "highest")
_RANKS = {"1": (1, 1), "2_to_3": (2, 3), "4_to_10": (4, 10), "below_10": (11, np.inf)}

Rows = dict[str, dict[str, float]]


def held_out_response(scenario: Scenario, data: Dataset, notes: list[str]) -> Rows:
    """By metric, the real rate, the predicted one, and as `raw` that of the fitted part.

    Nothing without a trial or impressions, or where the answers are known anyway.
    """
    settings = {"rounds": _ROUNDS, "horizon": None, "round": None, "catalogue": CatalogueOptions()}
    scenario = scenario.model_copy(update=settings | {"groups": [], "processes": {}, "track": []})
    luck = RandomStream.of_seed(scenario.seed).of("response")
    if data.trial and not data.likes:
        return _of_trial(scenario, data, data.trial, luck, notes)
    if data.impressions and not data.likes and (data.bare or not scenario.of_people):
        return _of_impressions(scenario, data, luck, notes)
    return {}


def _of_trial(
    scenario: Scenario, data: Dataset, trial: Trial, luck: RandomStream, notes: list[str]
) -> Rows:
    share = scenario.validation.test_share
    held = luck.uniform(trial.shown.users) < share
    if not (held.any() and trial.engaged[~held].any()):
        return {}
    events, fitted, tested = data.events, trial.rows(~held), trial.rows(held)
    if trial.is_in(events) and not data.answers_of_people:
        events = events[~events.isin(tested.shown)]
    prepared, fit = _fit(scenario, replace(data, events=events, trial=fitted))
    tested = tested.rows(~tested.shown.isin(prepared.listed.data.events))
    shown, catalogues = tested.shown, [own.catalogue for own in fit.truth]
    audiences = (
        make_state(scenario, fit.truth, catalogues, Log(fit.history), seed).listed.audience
        for seed in range(scenario.seed, scenario.seed + _DRAWS)
    )
    predicted = np.mean([own.liking(shown.users, shown.items) for own in audiences], axis=0)
    predicted *= prepared.answers_for(prepared.listed).looks(shown)
    bands = scenario.popularity.split(prepared.listed.data.item_counts)[shown.items]
    fifths = predicted.argsort().argsort() * len(_FIFTHS) // max(len(predicted), 1)
    parts = {f"response_{name}": bands == band for band, name in enumerate(BANDS)}
    parts |= {f"response_{name}_fifth": fifths == place for place, name in enumerate(_FIFTHS)}
    notes.append(
        f"response is the share of shown pairs that brought an engagement, in the trial of "
        f"{share:.0%} of its users ({len(shown):,} pairs), to which the audience was not fitted. "
        "The fifths are by predicted response."
    )
    return _rates(tested, predicted, fitted, parts)


def _of_impressions(
    scenario: Scenario, data: Dataset, luck: RandomStream, notes: list[str]
) -> Rows:
    (shown, engaged), share = rows_of(data), scenario.validation.test_share
    held = after_a_cut(shown, share, luck)
    if not (held.any() and engaged[~held].any()):
        return {}
    past, tested = part_of(data, ~held), Trial(shown[held], engaged[held])
    options = scenario.audience.model_copy(update={"adoption": 1.0, "visiting": 1.0})
    scenario = scenario.model_copy(update={"audience": options})
    outcome = replicate(_fit(scenario, past)[1], scenario, Arm(CONTROL), scenario.seed).outcome
    rate = outcome["value"][outcome["metric"] == "engagement_rate"][0]
    answers, parts = Answers.of(past, past), {}
    assert answers.impressions
    if answers.position_bias is not None and (ranks := tested.shown.ranks) is not None:
        parts = {
            f"response_rank_{name}": (first <= ranks) & (ranks <= last)
            for name, (first, last) in _RANKS.items()
        }
    notes.append(
        f"response is the share of slots that brought an engagement: in "
        f"{describe_split('time', share, bool(data.span))}'s impressions ({held.sum():,}), and on "
        "the pages of a control that was fitted to the rest."
    )
    looks = answers.looks(tested.shown)
    return _rates(tested, rate * looks / looks.mean(), answers.impressions, parts)


def _fit(scenario: Scenario, data: Dataset) -> tuple[PreparedData, SharedFit]:
    prepared = prepare(scenario, data, "run")
    return prepared, SharedFit.of(scenario, prepared)


def _rates(tested: Trial, predicted: Floats, fitted: Trial, parts: dict[str, Mask]) -> Rows:
    raw = float(fitted.engaged.mean())
    return {
        name: {"real": tested.engaged[rows].mean(), "simulated": predicted[rows].mean(), "raw": raw}
        for name, rows in {"response": np.ones(len(predicted), bool), **parts}.items()
        if rows.any()
    }
