"""Reading a log's table: its events, and the creators and ignored items that it names."""

from collections.abc import Mapping

from recloop.data.columns import find_columns, with_whole_times
from recloop.data.formats.higgs import is_higgs, tidy_higgs
from recloop.data.ids import Coded, value_of_each
from recloop.data.inputs import Authorship, Inputs
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.cells import read_ids, read_numbers_or_blanks
from recloop.data.io.headers import PRODUCT_CODES, THINGS, stem
from recloop.data.io.table import Table
from recloop.data.negatives import Negatives, Refusal, below_zero, not_engaged, signed_in
from recloop.data.notes import describe_columns
from recloop.data.options import TRIAL_ROLES, Columns, DataOptions
from recloop.data.slots import recognise_slots, with_slots
from recloop.data.values import with_values
from recloop.events import Events


def read_log(
    table: Table, options: DataOptions, of_people: bool, sides: Mapping[str, Table]
) -> Inputs:
    chosen = _less_those_elsewhere(options.columns, table, sides)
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
    negatives = _find_negatives(log.events, rows, columns, options)
    # Outside a log of impressions, a position is as likely a place in a song or on a map.
    guessed = recognise_slots(table, columns, chosen) if negatives.unwanted.any() else {}
    log, columns = with_slots(log, rows, columns | guessed, negatives.kept, guessed)
    if "value" in columns:
        engaged = negatives.kept & ~negatives.unwanted
        log = with_values(log, read_numbers_or_blanks(rows, columns["value"], engaged))
    inputs = Inputs(log, headers=columns if table.has_header else {})
    inputs.note(table, columns)
    inputs.read_as.append(describe_columns(table, columns, chosen.model_dump(exclude_none=True)))
    inputs.things = stem(columns["item"]) in (*THINGS, *PRODUCT_CODES)
    if "creator" in columns:
        inputs.made_by = _authorship(log, rows, columns["creator"])
    inputs.log, inputs.ignored = negatives.split(log, "engaged" in columns)
    inputs.impressions = any(refusal.of_all_shown for refusal in negatives.refusals)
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


def _find_negatives(
    events: Events, rows: Table, columns: Mapping[str, str], options: DataOptions
) -> Negatives:
    refusals, signed = list(not_engaged(rows, columns, options)), signed_in(rows, columns)
    if events.ratings is not None and options.min_rating is None:
        refusals.append(Refusal(columns["rating"], "rated below 0", events.ratings < 0))
    if events.weights is not None and events.weights.min() < 0:
        signed.append(columns["weight"])
    return Negatives(len(events), refusals, list(below_zero(rows, signed)))


def _less_those_elsewhere(chosen: Columns, log: Table, sides: Mapping[str, Table]) -> Columns:
    """The named columns, less any that the log lacks and the item table or the trial has."""
    homes = {"value": "items"} | dict.fromkeys(TRIAL_ROLES, "trial")
    elsewhere = [
        role
        for role, home in homes.items()
        if home in sides
        and sides[home].has_header
        and sides[home].named(name := getattr(chosen, role))
        and not log.named(name)
    ]
    return chosen.model_copy(update=dict.fromkeys(elsewhere))
