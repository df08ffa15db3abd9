"""Holding a plug-in to its contract, so that a fault stops the run and never becomes a result."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np

from recloop.agents.plugins.digest import is_users_file
from recloop.arrays import NONE, Array, Floats, Ids, Mask
from recloop.core.contracts import Feedback, Pages, Round, Visit
from recloop.core.impressions import Impressions
from recloop.core.log import Log
from recloop.core.state import State
from recloop.data.dataset import Dataset
from recloop.errors import InputError
from recloop.events import Events
from recloop.ranking.lists import Candidates, Lists, Rescaling


class Guard:
    """Stands in for a plug-in. What it does not check, it passes through, to get and to set."""

    def __init__(self, name: str, plugin: Any) -> None:
        vars(self).update(_name=name, plugin=plugin)

    def __getattr__(self, name: str) -> Any:
        if name == "plugin" or name.startswith("__"):  # as while it is being copied
            raise AttributeError(name)
        return getattr(self.plugin, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.plugin, name, value)

    def check(self, data: Dataset) -> None:
        with self._running("check"):
            self.plugin.check(data)

    def attributes(self, data: Dataset) -> set[str]:
        """There is no telling which it reads."""
        return data.attribute_names()

    def fit(self, log: Log) -> None:
        with self._running("fit"):
            # Its own copy, or a change in place would reach the other arms.
            self.plugin.fit(deepcopy(log))

    def observe(self, impressions: Impressions) -> None:
        with self._running("observe"):
            self.plugin.observe(deepcopy(impressions))

    def _running(self, method: str) -> AbstractContextManager[None]:
        return blaming(self._name, method)


@contextmanager
def blaming(name: str, method: str) -> Iterator[None]:
    """Whatever goes wrong becomes a message with the plug-in's name and its line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}, in {method}: {error}") from error
    except Exception as error:
        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename != __file__]
        own = [frame for frame in frames if is_users_file(frame.filename)]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise InputError(f"{name}, in {method}: {type(error).__name__}: {error}{place}") from error


class GuardedModel(Guard):
    _rescale: Rescaling | None = None

    def fit(self, log: Log) -> None:
        super().fit(log)
        # Bounds are on the scores as they are, and threads would race to choose a rescaling.
        vars(self)["_rescale"] = Rescaling() if self.bounded or self.thread_safe else None

    def fold_in(self, engaged: Events) -> None:
        with self._running("fold_in"):
            self.plugin.fold_in(deepcopy(engaged))

    def score(self, users: Ids, items: Ids) -> Array:
        with self._running("score"):
            if self.plugin.score.__module__.startswith("recloop."):  # a built-in's, inherited
                return self.plugin.score(users, items)
            scores = self.plugin.score(users.copy(), items.copy())
            scores = checked_scores(scores, (len(users), len(items)))
        rescale = vars(self)["_rescale"] = self._rescale or Rescaling.of(scores)
        return rescale(scores)


class GuardedReranker(Guard):
    def rerank(self, candidates: Candidates, k: int) -> Lists:
        offered = Lists(candidates.users, candidates.items).slots()
        with self._running("rerank"):
            lists = checked_lists(self.plugin.rerank(candidates, k), candidates.users, k)
            _refuse(
                ~lists.slots().isin(offered),
                "listed an item that was not an eligible candidate",
            )
        return lists


class GuardedMetric(Guard):
    def of_counts(self, counts: Floats) -> float:
        with self._running("of_counts"):
            value = _shaped(self.plugin.of_counts(counts), ())
            _refuse(~np.isfinite(value), "returned NaN or infinity")
        return float(value)

    def per_user(self, done: Round) -> Floats:
        with self._running("per_user"):
            n_users = done.visit.eligibility.barred.shape[0]
            return _shaped(self.plugin.per_user(done), (n_users,)) * 1.0


class GuardedProcess(Guard):
    def update(self, state: State, round: int) -> None:
        with self._running("update"):
            self.plugin.update(state, round)
            masks = [(own.live, len(own.catalogue.data.items)) for own in state.inventories]
            for mask, size in [*masks, (state.active, len(state.log.data.users))]:
                sound = (
                    isinstance(mask, np.ndarray) and mask.dtype == bool and mask.shape == (size,)
                )
                _refuse(not sound, "should leave `active` and `live` as masks of the same length")


class GuardedAudience(Guard):
    def liking(self, users: Ids, items: Ids) -> Floats:
        with self._running("liking"):
            return _as_chances(self.plugin.liking(users, items), users.shape)

    def liking_table(self, users: Ids, items: Ids) -> Array:
        with self._running("liking"):
            return _as_chances(self.plugin.liking_table(users, items), (len(users), len(items)))

    def visitors(self, luck: Any) -> Ids:
        with self._running("visitors"):
            users = np.asarray(self.plugin.visitors(luck))
            _refuse(
                users.ndim != 1 or (len(users) and users.dtype.kind not in "iu"),
                "should return positions of users",
            )
            _refuse(
                (users < 0) | (users >= len(self.plugin.parameters.activity.chance)),
                "returned an unknown user",
            )
            _refuse(len(np.unique(users)) < len(users), "returned duplicates")
        return np.sort(users).astype(np.int32)

    def browse(self, visit: Visit, k: int) -> Lists:
        with self._running("browse"):
            pages = checked_lists(self.plugin.browse(visit, k), visit.users, k)
            refuse_ineligible(pages.slots(), visit)
        return pages

    def browse_until(self, visit: Visit, wanted: Array) -> tuple[Events, Events]:
        with self._running("browse"):
            return self.plugin.browse_until(visit, wanted)

    def plan(self, visit: Visit, k: int) -> Pages:
        with self._running("browse"):
            pages: Pages = self.plugin.plan(visit, k)
            refuse_ineligible(checked_lists(pages.items, pages.users, k).slots(), visit)
        return pages

    def finish(self, visit: Visit, unlisted: Mask, so_far: Feedback) -> Feedback:
        with self._running("browse"):
            return self.plugin.finish(visit, unlisted, so_far)

    def respond(self, visit: Visit, lists: Lists) -> Feedback:
        with self._running("respond"):
            feedback: Feedback = self.plugin.respond(visit, lists)
            _shaped(feedback.adopted, visit.users.shape)
            _shaped(feedback.taken, lists.items.shape)
            refuse_ineligible(feedback.looked, visit)
            _refuse(
                ~feedback.engaged.isin(feedback.looked),
                "engaged with an item that was not looked at",
            )
        return feedback


def guarded(section: str, name: str, build: Callable[[], Any]) -> Guard:
    """What `build` returns, under guard. `name` says which plug-in it is, for messages."""
    with blaming(name, "__init__"):
        plugin = build()
    guards = {
        "models": GuardedModel,
        "rerankers": GuardedReranker,
        "metrics": GuardedMetric,
        "processes": GuardedProcess,
        "audience": GuardedAudience,
    }
    return guards[section](name, plugin)


def checked_scores(values: Any, shape: tuple[int, ...]) -> Array:
    scores = _shaped(values, shape)
    _refuse(np.isnan(scores) | (scores > np.finfo(np.float32).max), "returned NaN or infinity")
    return scores


def _refuse(wrong: Any, fault: str) -> None:
    if np.any(wrong):
        raise InputError(fault)


def _shaped(values: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(values)
    _refuse(array.shape != shape, f"returned the shape {array.shape}, where {shape} was due")
    _refuse(
        array.dtype.kind not in "biuf", f"returned {array.dtype} values, where numbers were due"
    )
    return array


def _as_chances(values: Any, shape: tuple[int, ...]) -> Floats:
    chances = _shaped(values, shape) * 1.0
    _refuse(~((chances >= 0) & (chances <= 1)), "returned NaN, or a chance outside 0 to 1")
    return chances


def checked_lists(returned: Lists | Array, users: Ids, k: int) -> Lists:
    lists = returned if isinstance(returned, Lists) else Lists(users, returned)
    items = _shaped(lists.items, (len(users), k))
    _refuse(items.dtype.kind not in "iu", "returned NaN or fractions, where items were due")
    _refuse((items < NONE) | (items > np.iinfo(np.int32).max), "returned an unknown item")
    ranked = np.sort(items, axis=1)
    _refuse(
        (ranked[:, 1:] == ranked[:, :-1]) & (ranked[:, 1:] != NONE),
        "returned a list with duplicates",
    )
    # Padding goes to the end.
    items = np.take_along_axis(items, np.argsort(items == NONE, axis=1, kind="stable"), axis=1)
    return replace(lists, users=users, items=items.astype(np.int32))


def refuse_ineligible(pairs: Events, visit: Visit) -> None:
    n_items = len(visit.eligibility.columns)
    _refuse(
        ~np.isin(pairs.users, visit.users) | (pairs.items < 0) | (pairs.items >= n_items),
        "returned an unknown user or item",
    )
    _refuse(~visit.eligibility.allows(pairs.users, pairs.items), "returned an ineligible item")
