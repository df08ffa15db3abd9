"""Logs whose users are also their creators."""

from recloop.arrays import NONE
from recloop.data.ids import all_of, positions, recode, unite
from recloop.data.interactions import Interactions
from recloop.data.options import DataOptions
from recloop.data.parts import Authorship, Parts
from recloop.errors import InputError


def make_people_the_items(name: str, parts: Parts, options: DataOptions) -> None:
    """For a log of who engaged with whom: each item is a person, and its own creator."""
    log = parts.log
    overlap = (positions(log.user_ids, log.item_ids) != NONE).any()
    if "item" in parts.attributes or (not options.people and (parts.things or not overlap)):
        raise InputError(
            f"{name} is a log of users and items. To recommend people, set data.creators; "
            "or data.people=true if its items are people"
        )
    item_ids = unite([all_of(part.item_ids) for part in parts.logs])
    parts.made_by = Authorship(item_ids, all_of(item_ids))


def are_people(parts: Parts, options: DataOptions) -> bool:
    """Numbers may coincide by chance, so they count only if users follow users who made nothing."""
    for said in (options.people, parts.people):
        if said is not None:
            return said
    if parts.made_by is None:
        return False
    creators = parts.made_by.creators.ids
    shared = creators[positions(parts.log.user_ids, creators) != NONE]
    if len(shared) == 0 or not shared.str.isdigit().all():
        return len(shared) > 0
    if parts.follows is None:
        return False
    followed = parts.follows.item_ids
    if (followed.isin(parts.log.user_ids) & ~followed.isin(creators)).any():
        return True
    raise InputError(
        f'"{shared[0]}" is the id of both a user and a creator. Set data.people=true if users and '
        "creators are the same people, and data.people=false if they are only numbered alike."
    )


def drop_own(parts: Parts) -> None:
    """Leave out what people did with their own items."""

    def less_own(log: Interactions, made_by: Authorship) -> Interactions:
        authors = recode(made_by.of(log.item_ids), log.user_ids)
        return log.without(authors[log.events.items] == log.events.users, "to oneself")

    if parts.made_by:
        parts.log = less_own(parts.log, parts.made_by)
        parts.ignored = parts.ignored and less_own(parts.ignored, parts.made_by)
