"""From an arm's name to its model and re-ranker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from recloop.agents.base import installed
from recloop.agents.plugins.guards import guarded
from recloop.agents.plugins.loading import Plugin
from recloop.agents.registry import BUILT_IN, NOUNS, find
from recloop.errors import InputError, unknown
from recloop.metrics.definitions import BUILT_IN_METRICS
from recloop.random_stream import RandomStream
from recloop.results.cases import CONTROL, OFFLINE, PLAIN, TWIN
from recloop.scenarios.config.checks import checked
from recloop.scenarios.config.scenario import Scenario


@dataclass(frozen=True)
class ComponentSpec:
    """A model, re-ranker, metric or process with its options, ready to be built."""

    section: str
    name: str
    type: str
    builder: Any
    options: Any
    code: str | None = None
    """A digest of the user's own code, if the part has any."""

    @property
    def settings(self) -> dict[str, Any]:
        code = {"code_digest": self.code} if self.code else {}
        return {
            "type": str(self.type),
            **code,
            **self.options.model_dump(mode="json", exclude_none=True),
        }

    @property
    def fit_settings(self) -> dict[str, Any]:
        """Parts that agree on these can share a fit that is still in memory."""
        after_the_fit = dict.fromkeys(("retrain_every", "explore", "retrieve_above"))
        return self.settings | after_the_fit | {"load_id": getattr(self.type, "load_id", None)}

    def build(self, luck: RandomStream) -> Any:
        if not isinstance(self.type, Plugin):
            return self.builder(self.options, luck)
        self.type.prepare_imports()
        name = f"the {NOUNS[self.section]} {self.name} ({self.type})"
        return guarded(self.section, name, lambda: self.builder(self.options, luck))


@dataclass(frozen=True)
class Arm:
    """The control has neither a model nor a re-ranker."""

    name: str
    model: ComponentSpec | None = None
    rerankers: Sequence[ComponentSpec] = ()
    tuning: Sequence[tuple[dict[str, Any], ComponentSpec]] = ()
    """In `evaluate`: each combination of values to try, with the model that has them."""
    min_rating: float | None = None
    """In `evaluate`: a further filter for its in-sample row."""
    role: str = ""
    """That of a diagnostic."""

    @property
    def parts(self) -> list[ComponentSpec]:
        return [self.model, *self.rerankers] if self.model else []

    @property
    def key(self) -> list[Any]:
        """All that decides its numbers. Its name does not."""
        tuning = [[values, own.name, own.settings] for values, own in self.tuning]
        return [
            *([own.settings, installed(own.builder.libraries)] for own in self.parts),
            tuning,
            self.min_rating,
            *[self.role] * (self.role in (OFFLINE, TWIN)),
        ]


def resolve_arms(scenario: Scenario) -> list[Arm]:
    """The scenario's arms, and then the control. Tables that no arm uses are checked too."""
    for section in BUILT_IN:
        for name in getattr(scenario, section):
            resolve_part(scenario, section, name)
    names = [name for name in dict.fromkeys(scenario.arms) if name != CONTROL]
    arms = [_resolve_arm(scenario, name) for name in names]
    arms.append(Arm(CONTROL))
    if scenario.baseline not in (*names, CONTROL):
        raise InputError(f"baseline: {unknown('arm', scenario.baseline, [*names, CONTROL])}")
    return arms


def resolve_tracked(scenario: Scenario) -> list[ComponentSpec]:
    for name in scenario.track:
        if name in BUILT_IN_METRICS:
            raise InputError(
                f'track: "{name}" is always measured. Give a metric of your own another name.'
            )
    return [resolve_part(scenario, "metrics", name) for name in dict.fromkeys(scenario.track)]


def diagnostics(scenario: Scenario, arms: Sequence[Arm]) -> list[Arm]:
    """Any twins; and where there is a choice, all that it takes to say what its fixes cost."""
    arms = [arm for arm in arms if arm.model]
    found = [replace(arm, role=TWIN) for arm in arms if scenario.decompose]
    if len(arms) < 2 and not scenario.grid:
        return found
    fixes = [arm for arm in arms if arm.model and arm.rerankers and arm.model.type != "oracle"]
    if scenario.baseline == CONTROL:
        references = {arm.parts[0].name: Arm(arm.parts[0].name, arm.model) for arm in fixes}
    else:
        references = {arm.name: arm for arm in arms if arm.name == scenario.baseline and fixes}
    found += [
        replace(arm, role=PLAIN) for arm in references.values() if arm.name not in scenario.arms
    ]
    tested = {
        arm.name: arm for arm in (*references.values(), *fixes) if arm.parts[0].type != "oracle"
    }
    return [*found, *(replace(arm, role=OFFLINE) for arm in tested.values())]


def _resolve_arm(scenario: Scenario, name: str) -> Arm:
    model, *rerankers = (word.strip() for word in name.split("+"))
    if not all([model, *rerankers]):
        raise InputError(f'arm "{name}" should be a model and any re-rankers, as in "als+cp"')
    if model == CONTROL:
        raise InputError(f'arm "{name}": the control has no model, so there is nothing to re-rank')
    if model in BUILT_IN["rerankers"] and model not in scenario.models:
        raise InputError(
            f'arm "{name}": {model} is a re-ranker. Put it after a model, as in "als+{model}"'
        )
    parts = [resolve_part(scenario, "rerankers", reranker) for reranker in rerankers]
    fitted = resolve_part(scenario, "models", model)
    if fitted.options.explore >= scenario.k:
        raise InputError(
            f"models.{model}.explore should be below k, {scenario.k}, to leave the model a slot"
        )
    return Arm(name, fitted, parts)


def resolve_part(scenario: Scenario, section: str, name: str) -> ComponentSpec:
    """A variant starts from the options of its type's own table, and overrides some."""
    tables = getattr(scenario, section)
    settings = dict(tables.get(name, {}))
    if name == CONTROL or "+" in name:
        raise InputError(f'{section}: the name "{name}" is not allowed')
    if "type" not in settings and name not in BUILT_IN[section]:
        named = [variant for variant, table in tables.items() if "type" in table]
        error = unknown(NOUNS[section], name, [*BUILT_IN[section], *named])
        raise (
            InputError(f"{error}. A variant needs {section}.{name}.type")
            if name in tables
            else error
        )
    kind = settings.pop("type", name)
    if isinstance(kind, Plugin):
        builder = kind.builder
    else:
        kind = str(kind)
        if tables.get(kind, {}).get("type", kind) == kind:
            settings = {
                key: value for key, value in tables.get(kind, {}).items() if key != "type"
            } | settings
        builder = find(section, kind)
    code = settings.pop("code_digest", None)
    return ComponentSpec(
        section, name, kind, builder, checked(builder.Options, settings, section, name), code
    )
