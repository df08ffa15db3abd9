"""Leaving out the events that a scenario does not want."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import Mask, Singles
from recloop.data.engagement_types import bits_of
from recloop.data.interactions import Interactions
from recloop.data.options import DataOptions
from recloop.errors import InputError, unknown
from recloop.events import Events
from recloop.random_stream import RandomStream

OUTSIDE_THE_SAMPLE = "outside the sample"


def apply_filters(name: str, log: Interactions, options: DataOptions) -> Interactions:
    log = sampled(log, options.sample)
    if options.types is not None:
        log = _of_types(log, options.types)
    low = _below(log.events.ratings, options.min_rating, "rating")
    log = log.without(low, "rated below min_rating")
    low = _below(log.events.weights, options.min_weight, "weight")
    log = log.without(low, "below min_weight")
    if options.core > 1 and len(log.events):
        log = log.without(~_in_core(log.events, options.core), "outside the core")
    if len(log.events) == 0:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in log.left_out.items())
        raise InputError(f"{name}: no event is left. Rows left out: {reasons}")
    return log


def in_sample(user_ids: pd.Index, share: float) -> Mask:
    """Chosen by id alone, so a smaller sample is always part of a larger one."""
    keys = pd.util.hash_array(user_ids.to_numpy(object), categorize=False).view(np.int64)
    return RandomStream.of_seed(0).of("sample of users").uniform(keys) < share


def sampled(log: Interactions, share: float) -> Interactions:
    if share == 1:
        return log
    return log.without(~in_sample(log.user_ids, share)[log.events.users], OUTSIDE_THE_SAMPLE)


def _of_types(log: Interactions, wanted: list[str]) -> Interactions:
    if log.events.types is None:
        raise _no_column("types", "type")
    for name in wanted:
        if name not in log.engagement_types:
            raise InputError(f"data.types: {unknown('type', name, log.engagement_types)}")
    types = log.events.types & bits_of(wanted, log.engagement_types)
    return replace(log, events=replace(log.events, types=types)).without(
        types == 0, "of other types"
    )


def _below(values: Singles | None, lowest: float | None, role: str) -> Mask:
    if lowest is None:
        return np.zeros(0, bool)
    if values is None:
        raise _no_column(f"min_{role}", role)
    return values < np.float32(np.clip(lowest, -1e30, 1e30))


def _no_column(option: str, role: str) -> InputError:
    return InputError(
        f"data.{option} is set, but the log has no {role}s. "
        f"Name their column with --set data.columns.{role}=NAME"
    )


def _in_core(events: Events, core: int) -> Mask:
    shape = int(events.users.max()) + 1, int(events.items.max()) + 1
    users, items = events.matrix(shape).nonzero()
    while True:
        user_stays = np.bincount(users, minlength=shape[0]) >= core
        item_stays = np.bincount(items, minlength=shape[1]) >= core
        stays = user_stays[users] & item_stays[items]
        if stays.all():
            return user_stays[events.users] & item_stays[events.items]
        users, items = users[stays], items[stays]
