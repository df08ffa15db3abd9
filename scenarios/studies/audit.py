"""Lists that another system made: their bias against raw, and re-ranking them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from warnings import warn

import numpy as np
import pandas as pd

from recloop.agents.plugins.loading import is_plugin
from recloop.arrays import NONE
from recloop.core.log import Log
from recloop.data.dataset import Dataset
from recloop.data.ids import examples
from recloop.data.notes import describe_left_out, reading_notes
from recloop.data.recommendations import Recommendations, is_rank
from recloop.errors import InputError
from recloop.events import Events
from recloop.metrics.definitions import MARGIN, split_half_gap
from recloop.metrics.exposure import measure_all
from recloop.random_stream import RandomStream
from recloop.ranking.eligibility import Eligibility, starting_eligibility
from recloop.ranking.lists import Candidates, Rescaling
from recloop.report.sentences import plural
from recloop.scenarios.config.arms import resolve_part
from recloop.scenarios.config.effects import check_effects
from recloop.scenarios.config.overrides import build_scenario
from recloop.scenarios.config.scenario import Scenario
from recloop.scenarios.runner.load import DataSource, load_data
from recloop.scenarios.runner.loop import make_metrics
from recloop.scenarios.runner.prepare import prepare, segments_of

ListsSource: TypeAlias = str | Path | pd.DataFrame
_STRAY_REPEATS = 0.01


@dataclass(frozen=True)
class ExternalLists:
    """A log, and lists that were made from it, in one set of ids."""

    scenario: Scenario
    data: Dataset
    """Its items are what is recommended. It has the users and items that only the lists name."""
    table: Recommendations
    slots: Events
    notes: list[str]
    """How the log and the lists were read, and what was left out."""

    @classmethod
    def read(
        cls, command: str, data: DataSource, lists: ListsSource, *changes: Mapping[str, Any]
    ) -> "ExternalLists":
        scenario = build_scenario({}, {"data.source": data}, *changes)
        check_effects(command, scenario)
        of_people = scenario.of_people
        table = Recommendations.read(lists, scenario.data, of_people)
        log = prepare(scenario, load_data(scenario, table.slots), command).listed.data
        slots = table.slots.placed(log.users.index, log.items.index)
        for noun, listed, counts, ids in (
            ("user", slots.users, log.user_counts, log.users.index),
            ("creator" if of_people else "item", slots.items, log.item_counts, log.items.index),
        ):
            if not counts[listed].any():
                raise InputError(
                    f"the lists match no {noun} in the log: they have ids such as "
                    f"{examples(ids[pd.unique(listed)])}, "
                    f"and the log has {examples(ids[counts > 0])}"
                )
        notes = [*reading_notes(log), f"Read {table.read_as}."]
        if table.slots.left_out:
            notes.append(describe_left_out(table.slots.left_out, " of the lists"))
        table.rows.attrs = {"notes": notes}  # the rows that `rerank` returns keep them
        return cls(scenario, log, table, slots, notes)


def audit(
    data: DataSource, lists: ListsSource, *, set: Mapping[str, Any] | None = None, **settings: Any
) -> pd.DataFrame:
    """Every bias metric of `lists`, as rows of `level, group, metric, value, raw`.

    `data` is the log that they were made from, and `lists` a table of `user, item`. `set` and the
    other keywords change the scenario, as in `groups=["user.gender"]`. With `k`, each list is cut
    to its best by `rank` or `score`. What the reader should know is in `.attrs["notes"]`.
    """
    listed = ExternalLists.read("audit", data, lists, settings, set or {})
    scenario, log, slots = listed.scenario, listed.data, listed.slots
    if "k" in scenario.model_fields_set:
        order, places = listed.table.best_first(
            slots, RandomStream.of_seed(scenario.seed).of("ties")
        )
        slots = slots[order[places < scenario.k]]

    seen = 1 - Eligibility.apart_from(log.matrix()).allows(slots.users, slots.items).mean()
    stated = "repeats" in scenario.audience.model_fields_set
    repeats = bool(scenario.audience.repeats) if stated else bool(seen > _STRAY_REPEATS)
    eligibility = starting_eligibility(log, repeats)
    tracked = make_metrics(scenario, "of_counts", log, RandomStream.of_seed(scenario.seed))
    segments, users = segments_of(scenario, log, of_people=log.bare), np.unique(slots.users)
    table = pd.DataFrame(
        [
            (segment.level, segment.group, name, float(metric.value), float(metric.raw))
            for segment, _, metrics in measure_all(segments, users, eligibility, slots, tracked)
            for name, metric in metrics.items()
        ],
        columns=["level", "group", "metric", "value", "raw"],
    )
    table.attrs["notes"] = [*listed.notes, *_notes(log, slots, seen, repeats)]
    return table


def _notes(log: Dataset, slots: Events, seen: float, repeats: bool) -> Iterator[str]:
    users = np.unique(slots.users)
    yield f"{plural(len(slots), 'slot')} in the lists of {plural(len(users), 'user')}."
    if (new := log.item_counts[slots.items] == 0).any():
        yield (
            f"New, with no event in the log: {plural(len(np.unique(slots.items[new])), 'item')} in "
            f"{new.mean():.1%} of slots. New items join the catalogue, in the tail."
        )
    if strangers := int((log.user_counts[users] == 0).sum()):
        yield f"With no history, and so with everyone's profile: {plural(strangers, 'user')}."
    if len(log.creators) and (unknown := np.mean(log.creator_of[slots.items] == NONE)):
        yield f"{unknown:.1%} of slots have no known creator, and count only as items."
    if twice := len(slots) - len(slots.distinct()):
        yield f"Listed again for the same user, and counted again: {plural(twice, 'slot')}."
    yield (
        f"{seen:.1%} of slots hold what the user already had, and raw "
        f"{'allows such repeats' if repeats else 'draws only from what they did not'}."
    )
    if (gap := split_half_gap(log.item_counts)) > MARGIN:
        yield f"The log is so sparse that raw Gini is about {gap:.2f} too high."


def rerank(
    data: DataSource,
    lists: ListsSource,
    reranker: str | type = "cp",
    *,
    k: int = 10,
    kind: str | None = None,
    set: Mapping[str, Any] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The `k` rows of `lists` that a re-ranker chooses for each user, with their new `rank`.

    `lists` holds candidates: `user, item`, and `score` or `rank`. `data` is the log that they were
    made from. `options` are the re-ranker's own, as in `weight=0.5`.
    """
    name = "own" if is_plugin(reranker) else str(reranker)
    changes = {"k": k, "kind": kind, "rerankers": {name: {"type": reranker, **options}}}
    listed = ExternalLists.read("rerank", data, lists, changes, set or {})
    scenario, slots = listed.scenario, listed.slots
    if len(slots.distinct()) < len(slots):
        raise InputError("the lists name an item twice for one user. Keep one row for each pair.")
    part, luck = resolve_part(scenario, "rerankers", name), RandomStream.of_seed(scenario.seed)
    chooser = part.build(luck.of("re-ranker"))
    chooser.check(listed.data)
    if getattr(chooser, "weighs_all_lists", False):
        _check_batch(name, len(np.unique(slots.users)), int((listed.data.user_counts > 0).sum()))
    chooser.fit(Log(listed.data, scenario.popularity))

    count = part.options.candidates_for(scenario.k)
    chosen = chooser.rerank(_candidates(listed, count, luck.of("ties")), scenario.k)
    for remark, times in chosen.remarks.items():
        if times:
            warn(f"{times / len(chosen.users):.0%} of lists {remark}", stacklevel=2)
    rows = listed.table.rows.iloc[pd.Index(slots.pairs()).get_indexer(chosen.slots().pairs())]
    rows = rows.drop(columns=list(filter(is_rank, rows.columns))).reset_index(drop=True)
    return rows.assign(rank=np.cumsum(chosen.filled, axis=1)[chosen.filled])


def _check_batch(name: str, listed: int, users: int) -> None:
    why = f"{name} prices an item by its slots in all the lists that it is given"
    if listed == 1 < users:
        raise InputError(f"{why}, and here is only one. Give it everyone's at once, or use cp.")
    if listed < users / 2:
        warn(f"{why}. With {listed:,} of {users:,} users, it removes less bias.", stacklevel=3)


def _candidates(listed: ExternalLists, count: int, luck: RandomStream) -> Candidates:
    order, places = listed.table.best_first(listed.slots, luck)
    order, places = order[places < count], places[places < count]
    users, rows = np.unique(listed.slots.users[order], return_inverse=True)
    shape = len(users), max(int(places.max()) + 1, listed.scenario.k)
    items, scores = np.full(shape, NONE, np.int32), np.zeros(shape, np.float32)
    items[rows, places] = listed.slots.items[order]
    given = listed.table.scores
    if given is not None and (np.diff(given[order])[places[1:] > 0] > 0).any():
        raise InputError("in the lists, rank and score disagree on the order. Drop one of them.")
    scores[rows, places] = -places if given is None else Rescaling.of(given)(given[order])
    return Candidates(users, items, scores)
