"""What each engagement is worth, such as its revenue or its watch time."""

from dataclasses import replace

import numpy as np

from recloop.arrays import Floats
from recloop.data.interactions import LARGEST_AMOUNT, Interactions
from recloop.errors import InputError


def with_values(log: Interactions, values: Floats) -> Interactions:
    """The values may be blank or below 0 until `check_values`, as filters may drop those rows."""
    values = values.clip(-2 * LARGEST_AMOUNT, 2 * LARGEST_AMOUNT)  # so that the cast is finite
    singles = values.astype(np.float32) + np.float32(0)  # so that -0 and 0 are one value
    return replace(log, events=replace(log.events, values=singles))


def check_values(log: Interactions, column: str | None) -> None:
    values = log.events.values
    if column and values is None:  # the item table has it, in several rows for each item
        raise InputError(f'data.columns.value: "{column}" should have one value for each item')
    if values is None or not (wrong := ~((values >= 0) & (values <= LARGEST_AMOUNT))).any():
        return
    first = log.events[wrong][:1]
    value = values[wrong][0]
    remedy = ", or keep only some types of event with data.types" if log.engagement_types else ""
    raise InputError(
        f'data.columns.value: "{column}" should be a number from 0 to 1e15, and is not for '
        f"{wrong.sum():,} of {len(values):,} events. It is "
        f"{'blank' if np.isnan(value) else format(value, 'g')} for user "
        f'"{log.user_ids[first.users[0]]}" and item "{log.item_ids[first.items[0]]}". '
        f"Write 0 for what is worth nothing{remedy}."
    )
