"""Putting a log and its side tables together, in canonical order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Array, Ids, first_ids
from recloop.data.answers import place_answers
from recloop.data.dataset import Dataset
from recloop.data.engagement_types import rank_types
from recloop.data.filters import apply_filters, sampled
from recloop.data.ids import Coded, all_of, examples, recode, rows_for, union, unite
from recloop.data.inputs import Inputs
from recloop.data.interactions import Interactions
from recloop.data.joins import check_join
from recloop.data.options import DataOptions
from recloop.data.ordering import put_in_order
from recloop.data.people import are_people, drop_own, make_people_the_items
from recloop.data.slots import count_from_one
from recloop.data.values import check_values
from recloop.errors import InputError
from recloop.events import Events

_UNMATCHED = "of follows by or of somebody who is not in the log"


def assemble(
    name: str,
    inputs: Inputs,
    options: DataOptions,
    synthetic: bool = False,
    of_people: bool = False,
) -> Dataset:
    """The data set made of `inputs`, which it modifies.

    With `of_people` and no creators, the log is read as who engaged with whom.
    """
    bare = of_people and inputs.made_by is None
    if bare:
        make_people_the_items(name, inputs, options)
    people = bare or are_people(inputs, options)
    _check_pair_tables(inputs, options, people)
    if count_from_one(inputs.logs):
        inputs.read_as.append("the log's ranks as counted from 0")
    if people:
        drop_own(inputs)
    impressions = inputs.impressions if options.impressions is None else options.impressions
    unfiltered = inputs.log if impressions else None
    inputs.log = apply_filters(name, inputs.log, options)
    check_values(inputs.log, options.columns.value)
    inputs.ignored = inputs.ignored and sampled(inputs.ignored, options.sample)

    user_ids, item_ids, creator_ids, creator_of = _choose_members(inputs, options, people, bare)
    items = _described(inputs, "item", item_ids)
    creators = _described(inputs, "creator", creator_ids)
    users = _described(inputs, "user", user_ids)
    if people:
        creators = users.assign(**creators[creators.columns.difference(users.columns)])
    creators = _with_language(creators, items, creator_of)

    events, types = inputs.log.placed(user_ids, item_ids), inputs.log.engagement_types
    if events.times is not None and np.ptp(events.times) == 0:
        events = replace(events, times=None)
    if events.types is not None:
        events.types[:], types = rank_types(events.types, types)
    ignored = _side_events(inputs.ignored, user_ids, item_ids)
    follows, unmatched = _follow_graph(inputs, user_ids, creator_ids, people)
    if unfiltered and len(unfiltered.events) > len(events):
        # A pair that a filter took from the events was shown, and is not among the ignored.
        impressions = bool(unfiltered.placed(user_ids, item_ids).isin(events).all())
    of_creators = inputs.answers_of_people
    owners = first_ids(len(creator_ids)) if of_creators else creator_of
    likes, trial, unplaced = place_answers(
        inputs, user_ids, creator_ids if of_creators else item_ids, owners if people else None
    )
    left_out = dict(inputs.log.left_out)
    if inputs.follows and not inputs.follows_in_part:
        left_out |= {f"of follows {why}": n for why, n in inputs.follows.left_out.items()}
    return Dataset(
        name,
        put_in_order(events),
        creators if people else users,
        creators if bare else items,
        creators,
        creator_of,
        synthetic,
        left_out | ({_UNMATCHED: unmatched} if unmatched else {}) | unplaced,
        types,
        ignored,
        follows,
        follows_in_part=follows is not None and (inputs.follows_in_part or options.follows_in_part),
        people=people,
        bare=bare,
        confidence=options.confidence,
        columns=inputs.columns,
        read_as=tuple(inputs.read_as),
        ignored_in_part=ignored is None or not impressions,
        likes=likes,
        trial=trial,
        answers_of_people=of_creators,
    )


def _check_pair_tables(inputs: Inputs, options: DataOptions, people: bool) -> None:
    """Match tables of pairs to the whole log, since filters leave ids out on purpose."""
    if inputs.listed is None and inputs.follows is None and not inputs.answers:
        return
    users, items = inputs.user_ids(), inputs.item_ids()
    creators = inputs.made_by.creators.ids if inputs.made_by else items
    if people:
        users = creators = union([users, creators])
    if (follows := inputs.follows) and not inputs.follows_in_part:
        check_join("data.follows matches", "user", follows.user_ids, users, options.max_loss)
        check_join("data.follows matches", "creator", follows.item_ids, creators, options.max_loss)
        if people:
            users = creators = union([users, follows.user_ids, follows.item_ids])
    for table, answers in inputs.answers.items():
        role, known = ("creator", creators) if inputs.answers_of_people else ("item", items)
        if role == "item" and options.catalogue == "table":
            known = union([known, _whole_table(inputs, "item").ids])
        check_join(f"data.{table} matches", "user", answers.user_ids, users, options.max_loss)
        check_join(f"data.{table} matches", role, answers.item_ids, known, options.max_loss)
    if lists := inputs.listed:
        if "item" in inputs.attributes:
            items = union([items, inputs.attributes["item"].index])
        listed = ("creator", creators) if lists.of_people else ("item", items)
        for (role, known), slots in (
            (("user", users), lists.slots.users),
            (listed, lists.slots.items),
        ):
            check_join("the lists match", role, slots.ids, known, lists.max_loss, slots.codes)


def _choose_members(
    inputs: Inputs, options: DataOptions, people: bool, bare: bool
) -> tuple[pd.Index, pd.Index, pd.Index, Ids]:
    """The ids of the users, items and creators, and each item's creator."""
    # What is outside the core, or the sample, must not come back through a side table.
    logs = inputs.logs if options.core == 1 else [inputs.log]
    users, items = [log.users for log in logs], [log.items for log in logs]
    creators: list[Coded] = []
    if people and inputs.follows and not bare and options.core == 1 and options.sample == 1:
        users += [inputs.follows.users, inputs.follows.items]
    if inputs.listed:
        users.append(inputs.listed.slots.users)
        (creators if inputs.listed.of_people else items).append(inputs.listed.slots.items)
    if options.catalogue == "table":
        items.append(_whole_table(inputs, "user" if bare else "item"))
        users += [_whole_table(inputs, "user")] if people and "user" in inputs.attributes else []
    if bare:
        everyone = unite(users + items + creators)
        return (everyone, everyone, everyone, first_ids(len(everyone)))

    item_ids = unite(items)
    nobody = Coded(np.full(len(item_ids), NONE, np.int32), item_ids[:0])
    made_by = inputs.made_by.of(item_ids) if inputs.made_by else nobody
    creator_ids = unite([made_by, *creators, *(users if people else [])])
    user_ids = creator_ids if people else unite(users)
    return (user_ids, item_ids, creator_ids, recode(made_by, creator_ids))


def _whole_table(inputs: Inputs, owner: str) -> Coded:
    if owner not in inputs.attributes:
        raise InputError(f'data.catalogue = "table" needs a table of {owner}s: set data.{owner}s')
    return all_of(inputs.attributes[owner].index)


def most_common(owners: pd.Series, values: pd.Series) -> pd.Series:
    """Each owner's most common value; of several, the first in the alphabet."""
    whose, names = pd.factorize(owners)
    codes, labels = pd.factorize(values, sort=True)
    usual = _most_common(whose, codes, len(names))
    return pd.Series(labels[usual[usual != NONE]], names[usual != NONE])


def _most_common(owners: Array, codes: Array, n_owners: int) -> Ids:
    usual = np.full(n_owners, NONE, np.int32)
    pairs = Events(owners, codes)[(owners != NONE) & (codes != NONE)]
    if len(pairs):
        counts = pairs.matrix((n_owners, int(codes.max()) + 1)).tocoo()
        best = np.zeros(n_owners, np.float32)
        np.maximum.at(best, counts.row, counts.data)
        tops = np.flatnonzero(counts.data == best[counts.row])[::-1]
        usual[counts.row[tops]] = counts.col[tops]
    return usual


def _described(inputs: Inputs, owner: str, ids: pd.Index) -> pd.DataFrame:
    table = inputs.attributes.get(owner)
    return pd.DataFrame(index=ids) if table is None else rows_for(ids, table)


def _with_language(creators: pd.DataFrame, items: pd.DataFrame, creator_of: Ids) -> pd.DataFrame:
    """A person's language is that of most of their posts."""
    if "language" not in items or creators.index.empty:
        return creators
    codes, labels = pd.factorize(items["language"], sort=True)
    usual = Coded(_most_common(creator_of, codes, len(creators)), labels).text()
    if "language" in creators:
        usual = usual.fillna(creators["language"].array)
    return creators.assign(language=usual)


def _side_events(log: Interactions | None, user_ids: pd.Index, item_ids: pd.Index) -> Events | None:
    events = log and log.placed(user_ids, item_ids)
    return put_in_order(events) if events else None


def _follow_graph(
    inputs: Inputs, user_ids: pd.Index, creator_ids: pd.Index, people: bool
) -> tuple[Events | None, int]:
    """The distinct edges, and the number of rows that name somebody unknown."""
    if inputs.follows is None:
        return None, 0
    follows = inputs.follows.without(inputs.follows.to_oneself(), "") if people else inputs.follows
    edges = _side_events(follows, user_ids, creator_ids)
    if edges is None and not inputs.follows_in_part:
        raise InputError(
            "data.follows has no row in which a user of the log follows one of its creators. "
            f"Those followed are such as {examples(follows.item_ids)}, "
            f"and the creators are {examples(creator_ids)}"
        )
    return edges and edges.distinct(), len(follows.events) - (len(edges) if edges else 0)
