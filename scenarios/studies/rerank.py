"""A re-ranker applied to candidates from any system."""

from collections.abc import Mapping
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from recloop.agents.plugins.loading import is_plugin
from recloop.arrays import NONE
from recloop.data.recommendations import is_rank
from recloop.errors import InputError
from recloop.lists import Candidates, common_offset
from recloop.log import Log
from recloop.luck import Luck
from recloop.scenarios.schema.arms import resolve_part
from recloop.scenarios.studies.listed import Listed, ListsSource
from recloop.scenarios.studies.load import DataSource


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
    listed = Listed.read("rerank", data, lists, changes, set or {})
    scenario, slots = listed.scenario, listed.slots
    if len(slots.distinct()) < len(slots):
        raise InputError("the lists name an item twice for one user. Keep one row for each pair.")
    part, luck = resolve_part(scenario, "rerankers", name), Luck.of_seed(scenario.seed)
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


def _candidates(listed: Listed, count: int, luck: Luck) -> Candidates:
    order, places = listed.table.best_first(listed.slots, luck)
    order, places = order[places < count], places[places < count]
    users, rows = np.unique(listed.slots.users[order], return_inverse=True)
    shape = len(users), max(int(places.max()) + 1, listed.scenario.k)
    items, scores = np.full(shape, NONE, np.int32), np.zeros(shape, np.float32)
    items[rows, places] = listed.slots.items[order]
    given = listed.table.scores
    if given is not None and (np.diff(given[order])[places[1:] > 0] > 0).any():
        raise InputError("in the lists, rank and score disagree on the order. Drop one of them.")
    scores[rows, places] = -places if given is None else given[order] - common_offset(given)
    return Candidates(users, items, scores)
