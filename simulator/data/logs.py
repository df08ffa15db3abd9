"""Reading a log's table: its events, and the creators and ignored items that it names."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from recloop.data.columns import find_columns, with_whole_times
from recloop.data.formats.higgs import is_higgs, tidy_higgs
from recloop.data.ids import Coded, value_of_each
from recloop.data.inputs import Authorship, Inputs
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.cells import read_ids
from recloop.data.io.headers import PRODUCT_CODES, THINGS, letters, stem
from recloop.data.io.table import Table
from recloop.data.negatives import SIGNED, below_zero, not_engaged
from recloop.data.notes import describe_columns
from recloop.data.options import DataOptions
from recloop.events import Events


def read_log(table: Table, options: DataOptions, of_people: bool) -> Inputs:
    chosen = options.columns
    by_place = all((name or "").isdigit() for name in (chosen.user, chosen.item))
    if by_place and table.header_in_doubt and chosen.user not in table.frame:
        table = table.without_header()
    if (
        chosen.creator
        and not table.named(chosen.creator)
        and (options.items is not None or options.creators is not None)
    ):
        chosen = chosen.model_copy(update={"creator": ""})  # it is a column of the other table
    columns = find_columns(table, chosen, of_people)
    table = with_whole_times(table, columns)
    log, rows = read_interactions(table, columns, options)
    inputs = Inputs(log, headers=columns if table.has_header else {})
    inputs.note(table, columns)
    inputs.read_as.append(describe_columns(table, columns, chosen.model_dump(exclude_none=True)))
    inputs.things = stem(columns["item"]) in (*THINGS, *PRODUCT_CODES)
    if "creator" in columns:
        inputs.made_by = _authorship(log, rows, columns["creator"])
    inputs.log, inputs.ignored = _split_off_negatives(log, rows, columns, options)
    if is_higgs(inputs.log, table.has_header):
        inputs.log = tidy_higgs(inputs.log)
    return inputs


def _authorship(log: Interactions, rows: Table, column: str) -> Authorship | None:
    creators = read_ids(rows, column)
    codes, clash = value_of_each(log.items, creators)
    if clash is not None:
        problem = 'is not the creator that earlier rows give that item. Set data.columns.creator=""'
        raise rows.fault(clash, column, problem)
    return Authorship(log.item_ids, Coded(codes, creators.ids)) if len(creators.ids) else None


def _split_off_negatives(
    log: Interactions, rows: Table, columns: Mapping[str, str], options: DataOptions
) -> tuple[Interactions, Interactions | None]:
    """The engagements, and the items that were shown and ignored or disliked."""
    events, reasons = log.events, list(not_engaged(rows, columns, options))
    if events.ratings is not None and options.min_rating is None:
        reasons.append(("rated below 0", events.ratings < 0))
    unwanted = np.zeros(len(events), bool)
    for _, marks in reasons:
        unwanted |= marks
    signed = [c for c in rows.frame if letters(c) in SIGNED and c not in columns.values()]
    if events.weights is not None and events.weights.min() < 0:
        signed.append(columns["weight"])
    engaged = log.without_any([*reasons, *below_zero(rows, signed)])
    if not unwanted.any():
        return engaged, None
    seen = events[unwanted]
    if "engaged" not in columns:
        # An impression has a row of its own even if a click followed it.
        seen = seen[~seen.isin(engaged.events)]
    return engaged, replace(log, events=Events(seen.users, seen.items, times=seen.times))
