"""Logs whose users are also their creators."""

from recloop.arrays import NONE
from recloop.data.ids import all_of, positions, recode
from recloop.data.inputs import Authorship, Inputs
from recloop.data.interactions import Interactions
from recloop.data.options import DataOptions
from recloop.errors import InputError


def make_people_the_items(name: str, inputs: Inputs, options: DataOptions) -> None:
    """For a log of who engaged with whom: each item is a person, and its own creator."""
    log = inputs.log
    overlap = (positions(log.user_ids, log.item_ids) != NONE).any()
    if "item" in inputs.attributes or (not options.people and (inputs.things or not overlap)):
        raise InputError(
            f"{name} is a log of users and items. To recommend people, set data.creators; "
            "or data.people=true if its items are people"
        )
    item_ids = inputs.item_ids()
    inputs.made_by = Authorship(item_ids, all_of(item_ids))


def are_people(inputs: Inputs, options: DataOptions) -> bool:
    """Whether users and creators are one set of people, as they are if they share ids.

    Numeric ids may coincide by chance, so they count only if users follow users who made nothing.
    """
    for said in (options.people, inputs.people):
        if said is not None:
            return said
    if inputs.made_by is None:
        return False
    creators = inputs.made_by.creators.ids
    shared = creators[positions(inputs.log.user_ids, creators) != NONE]
    if len(shared) == 0 or not shared.str.isdigit().all():
        return len(shared) > 0
    if inputs.follows is None:
        return False
    followed = inputs.follows.item_ids
    if (followed.isin(inputs.log.user_ids) & ~followed.isin(creators)).any():
        return True
    raise InputError(
        f'"{shared[0]}" is the id of both a user and a creator. Set data.people=true if users and '
        "creators are the same people, and data.people=false if they are only numbered alike."
    )


def drop_own(inputs: Inputs) -> None:
    """Leave out what people did with their own items."""

    def less_own(log: Interactions, made_by: Authorship) -> Interactions:
        authors = recode(made_by.of(log.item_ids), log.user_ids)
        return log.without(authors[log.events.items] == log.events.users, "to oneself")

    if inputs.made_by:
        inputs.log = less_own(inputs.log, inputs.made_by)
        inputs.ignored = inputs.ignored and less_own(inputs.ignored, inputs.made_by)
