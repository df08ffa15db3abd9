"""Refusing a setting that cannot take effect. Every command's settings are checked here.

One scenario file may serve several commands, and flags may change it. So a file's setting that is
idle only for such a reason is named in a note, unless passing over it would mislead.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from math import inf
from typing import Any

from recloop.agents.registry import BUILT_IN
from recloop.core.catalogue import are_posts
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.scenarios.config.arms import ComponentSpec, resolve_arms, resolve_part, resolve_tracked
from recloop.scenarios.config.describe import tables
from recloop.scenarios.config.scenario import Scenario

_DATA = ("name", "description", "plugins", "kind", "data.*", "world.*")
_LISTS = (*_DATA, "popularity.*", "seed", "k")
_MEASURES = ("groups", "track", "metrics.*")
_ARMS = ("arms", "models.*", "rerankers.*")
_READ_BY = {
    "run": tuple(f"{key}*" for key in Scenario.model_fields if key != "evaluate"),
    "evaluate": (*_LISTS, *_MEASURES, *_ARMS, "seeds", "resample", "evaluate.*"),
    "validate": (
        *_DATA,
        "popularity.*",
        "seed",
        "resample",
        "validation.*",
        "audience.*",
        "dynamics",
    ),
    "audit": (*_LISTS, *_MEASURES, "audience.repeats"),
    "rerank": (*_LISTS, "rerankers.*"),
    "inspect": (*_DATA, "popularity.*"),
    "load": _DATA,
}
_ROUND_BY_ROUND = ("rerankers.*.from_round", "rerankers.*.until_round", "rerankers.*.rise_over")
_OF_VISITS = ("position_bias", "rank_decay", "drift", "feed", "follow_rate")
_COMMAND = "the command"

Loader = Callable[[Scenario], Dataset]


@dataclass
class Context:
    """What a rule may look at, for one point of the grid."""

    command: str
    scenario: Scenario
    load: Loader | None
    key: str = ""

    @property
    def data(self) -> Dataset:
        assert self.load
        return self.load(self.scenario)

    @property
    def parts(self) -> list[ComponentSpec]:
        """The models, re-rankers or metrics in use that take the key's value."""
        return [
            part
            for part in self._in_use
            if self.key.startswith(
                tuple(f"{part.section}.{own}." for own in (part.name, part.type))
            )
        ]

    def any_options(self, test: Callable[[Any], object]) -> bool:
        return any(test(part.options) for part in self.parts)

    @cached_property
    def _in_use(self) -> list[ComponentSpec]:
        scenario = self.scenario
        if self.command == "rerank":
            return [resolve_part(scenario, "rerankers", next(iter(scenario.rerankers)))]
        arms = [] if self.command == "audit" else resolve_arms(scenario)
        return [*(part for arm in arms for part in arm.parts), *resolve_tracked(scenario)]


@dataclass(frozen=True)
class Rule:
    keys: tuple[str, ...]
    holds: Callable[[Context], object]
    """Whether such a key takes effect."""
    reason: str
    excused_by: tuple[str, ...] = ()
    """If the caller changed one of these, a file's setting is not at fault for being idle."""
    needs_data: bool = False


def _has_feeds(at: Any) -> bool:
    return at.data.follows is not None if at.scenario.kind == "item-to-user" else not at.data.bare


def _renews_items(at: Any) -> bool:
    lifetime, replayed = at.scenario.catalogue.lifetime, at.scenario.catalogue.replay_from
    fitted = at.scenario.dynamics == "fitted" and at.data.span
    return bool(are_posts(at.data) and not (replayed or fitted) if lifetime is None else lifetime)


_RULES = (
    Rule(("evaluate.tune",), lambda at: at.command != "run", "only evaluate tunes"),
    Rule(
        _ROUND_BY_ROUND,
        lambda at: at.command not in ("evaluate", "rerank") or not at.parts,
        "{command} has no rounds",
    ),
    Rule(
        ("*",),
        lambda at: _matches(at.key, _READ_BY[at.command]),
        "{command} does not use it",
        (_COMMAND,),
    ),
    Rule(
        ("audience.adoption", "audience.visiting"),
        lambda at: at.command != "validate",
        "validate checks only browsing alone",
        (_COMMAND,),
    ),
    Rule(
        ("dynamics", *(f"audience.{option}" for option in _OF_VISITS)),
        lambda at: at.command != "validate" or at.scenario.validation.split == "time",
        "validate checks only browsing alone, unless it cuts in time",
        (_COMMAND,),
    ),
    Rule(
        ("data.likes", "data.trial"),
        lambda at: at.command in ("run", "validate", "inspect", "load"),
        "{command} has no audience",
        (_COMMAND,),
    ),
    Rule(
        ("data.trial",),
        lambda at: at.scenario.data.likes is None or at.command in ("inspect", "load"),
        "data.likes gives every answer",
        ("data.likes",),
    ),
    Rule(
        ("audience.drift",),
        lambda at: at.scenario.data.likes is None,
        "the answers in data.likes never change",
        ("data.likes",),
    ),
    Rule(("rerankers.*",), lambda at: at.command != "rerank" or at.parts, "rerank uses another"),
    Rule(
        ("models.*", "rerankers.*"),
        lambda at: at.parts,
        "no arm uses {name}. Add one, as in --arm {example}",
        ("arms",),
    ),
    Rule(("metrics.*",), lambda at: at.parts, "{name} is not in track", ("track",)),
    Rule(
        ("*.retrain_every", "models.*.warm_*"),
        lambda at: at.command == "run",
        "{command} never retrains",
        (_COMMAND,),
    ),
    Rule(
        ("models.*.warm_iterations", "models.*.warm_epochs", "models.*.warm_trees"),
        lambda at: at.any_options(lambda own: own.retrain_every and getattr(own, "warm_start", 1)),
        "it needs warm_start = true, and retraining",
        ("models.*", "arms"),
    ),
    Rule(
        ("rerankers.*.from_round",),
        lambda at: at.any_options(lambda own: own.from_round <= at.scenario.rounds),
        "it is past the last round",
    ),
    Rule(
        ("rerankers.*.candidates",),
        lambda at: at.any_options(lambda own: (own.candidates or inf) >= at.scenario.k),
        "it is below k",
    ),
    Rule(
        ("track",),
        lambda at: (
            at.command == "run"
            or all(hasattr(part.builder, "of_counts") for part in resolve_tracked(at.scenario))
        ),
        "a metric that follows users needs the loop",
        (_COMMAND,),
    ),
    Rule(
        ("audience.rank_decay",),
        lambda at: at.scenario.audience.choice == "rank",
        'it needs audience.choice = "rank"',
        ("audience.choice",),
    ),
    Rule(
        ("audience.position_bias",),
        lambda at: at.scenario.audience.choice != "rank",
        'with audience.choice = "rank", audience.rank_decay takes its place',
        ("audience.choice",),
    ),
    Rule(
        ("evaluate.positive_rating",),
        lambda at: at.scenario.evaluate.form == "engagement",
        'it needs evaluate.form = "engagement"',
        ("evaluate.form",),
    ),
    Rule(
        ("k", "models.*.explore"),
        lambda at: at.command != "evaluate" or at.scenario.evaluate.form == "lists",
        "predicting engagement makes no lists",
        (_COMMAND,),
    ),
    Rule(
        ("evaluate.in_sample_min_rating",),
        lambda at: at.scenario.evaluate.in_sample,
        "it needs evaluate.in_sample = true",
        ("evaluate.in_sample",),
    ),
    Rule(
        ("evaluate.in_sample_min_rating",),
        lambda at: at.scenario.evaluate.in_sample_min_rating.keys() <= set(at.scenario.arms),
        "it names an arm that is not in arms",
        ("arms",),
    ),
    Rule(("evaluate.tune_by",), lambda at: at.scenario.evaluate.tune, "nothing is tuned"),
    Rule(
        ("catalogue.arrivals",),
        _renews_items,
        "it needs catalogue.lifetime, or for posts dynamics = fixed",
        ("data.*", "dynamics"),
        True,
    ),
    Rule(("audience.feed",), _has_feeds, "this log has no feeds", ("data.*", "kind"), True),
    Rule(
        ("audience.follow_rate",),
        lambda at: at.scenario.kind == "item-to-user" and _has_feeds(at),
        "it needs recommended items, and a table of follows",
        ("data.*", "kind"),
        True,
    ),
    Rule(
        ("data.impressions",),
        lambda at: at.data.ignored is not None,
        "this log has no items that were shown and ignored",
        ("data.*",),
        True,
    ),
    Rule(
        ("data.like_rating",),
        lambda at: at.data.likes or at.data.trial,
        "it needs data.likes or data.trial",
        ("data.*",),
        True,
    ),
    Rule(
        ("data.confidence",),
        lambda at: at.data.events.weights is not None,
        "this log has no weights",
        ("data.*",),
        True,
    ),
)


def check_effects(
    command: str, scenario: Scenario, points: Sequence[Scenario] = (), load: Loader | None = None
) -> list[str]:
    """Refuse the settings that are idle at every point, or return a note on those that may be.

    The rules that need the data are passed over without `load`.
    """
    origin = scenario.origin
    if scenario.grid and command not in ("run", "evaluate"):
        for key in scenario.grid:
            varies_it = command != "inspect" and _matches(key, _READ_BY[command])
            if f"grid.{key}" in origin.changed or (varies_it and not origin.stored):
                raise InputError(f"{command} takes no grid. Give {key} one value, with --set.")
    contexts = [Context(command, point, load) for point in points or [scenario]]
    changed, problems, unused = {_COMMAND, *origin.changed}, [], []
    tuned = scenario.evaluate.tune if command == "evaluate" else {}
    for key in dict.fromkeys([*_given(command, scenario), *scenario.grid, *tuned]):
        if rule := _rule_against(key, contexts):
            varied = key in {*scenario.grid, *tuned} and command in ("run", "evaluate")
            asked = varied or origin.sets(key)
            excused = origin.stored or any(_matches(own, rule.excused_by) for own in changed)
            if asked or not excused:
                problems.append(f"{key} has no effect: {_reason(rule, key, command)}.")
            else:
                unused.append(key)
    if problems:
        raise InputError("\n".join(problems))
    if not unused or origin.bundled:
        return []
    return [f"Not used here, from the scenario: {', '.join(unused)}."]


def _rule_against(key: str, contexts: list[Context]) -> Rule | None:
    """The first rule that the key breaks, if it breaks one at every point."""
    rules, broken = [rule for rule in _RULES if _matches(key, rule.keys)], None
    for context in reversed(contexts):
        context.key = key
        known = (rule for rule in rules if context.load or not rule.needs_data)
        if not (broken := next((rule for rule in known if not rule.holds(context)), None)):
            break
    return broken


def _given(command: str, scenario: Scenario) -> Iterator[str]:
    """The keys that are not at their default. A stored scenario spells out all the others too."""
    for path, options in tables(scenario):
        for name, field in type(options).model_fields.items():
            value = getattr(options, name)
            plain = isinstance(value, str | int | float | list | dict)
            if plain and value != field.default and name not in (*BUILT_IN, "grid"):
                yield f"{path}.{name}".lstrip(".")
    for section in BUILT_IN:
        for name, table in getattr(scenario, section).items():
            defaults = {}
            if command not in ("inspect", "load"):  # which load no plug-in
                fields = resolve_part(scenario, section, name).builder.Options.model_fields
                defaults = {option: field.default for option, field in fields.items()}
            for option, value in table.items():
                if option != "code_digest" and value != defaults.get(option, name):
                    yield f"{section}.{name}.{option}"


def _reason(rule: Rule, key: str, command: str) -> str:
    section, name, *_ = [*key.split("."), ""]
    example = name if section == "models" else f"als+{name}"
    return rule.reason.format(command=command, name=name, example=example)


def _matches(key: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)
