"""Tables of real answers: every liked pair, and a trial of pairs that were shown at random."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from recloop.arrays import Ids, Singles
from recloop.data.columns import find_answer_columns
from recloop.data.ids import examples
from recloop.data.inputs import Inputs
from recloop.data.interactions import Interactions, read_interactions
from recloop.data.io.table import Table
from recloop.data.negatives import SIGNED, Negatives, Refusal, below_zero, not_engaged, signed_in
from recloop.data.notes import describe_columns
from recloop.data.options import ANSWERS, DataOptions
from recloop.data.ordering import put_in_order
from recloop.data.side_tables import with_first_row
from recloop.data.slots import count_from_one, recognise_slots, with_slots
from recloop.data.trial import Trial
from recloop.errors import InputError
from recloop.events import Events

_LIKED_FROM = 0.7  # of the way up a rating scale, which makes it 4 on a scale from 1 to 5


def add_answers(
    inputs: Inputs, tables: Mapping[str, Table], options: DataOptions, of_people: bool
) -> None:
    """With `of_people`, the tables pair a user with a creator instead of an item."""
    for role in ANSWERS:
        if role in tables:
            table = with_first_row(tables[role], tables[role].frame.columns[0], [inputs.user_ids()])
            inputs.answers[role] = _read(inputs, table, options, of_people, role == "trial")
            inputs.answers_of_people = of_people


def place_answers(
    inputs: Inputs, user_ids: pd.Index, target_ids: pd.Index, owners: Ids | None
) -> tuple[Events | None, Trial | None, dict[str, int]]:
    """The likes and the trial as positions in these ids, and the rows of them that are left out.

    Where users are creators too, `owners` holds the user behind each of the `target_ids`.
    """
    placed, left_out = dict[str, Events](), dict[str, int]()
    for role, answers in inputs.answers.items():
        known = answers.placed(user_ids, target_ids)
        kept = known if owners is None else known[owners[known.items] != known.users]
        if not kept:
            raise InputError(
                f"data.{role} has no {'like' if role == 'likes' else 'row'} whose ids are both in "
                f"the data set. It pairs {examples(answers.user_ids)} with "
                f"{examples(answers.item_ids)}, and the data set {examples(user_ids)} with "
                f"{examples(target_ids)}"
            )
        counts = {
            **answers.left_out,
            "with an id that is not in the data set": len(answers.events) - len(known),
            "to oneself": len(known) - len(kept),
        }
        left_out |= {f"of the {role} {why}": count for why, count in counts.items() if count}
        placed[role] = put_in_order(kept)
    likes, trial = placed.get("likes"), placed.get("trial")
    return likes and likes.distinct(), _as_trial(trial) if trial else None, left_out


def _read(
    inputs: Inputs, table: Table, options: DataOptions, of_people: bool, is_trial: bool
) -> Interactions:
    """The liked pairs; or all pairs of a trial, with a rating of 1 for a like and 0 for none."""
    columns = find_answer_columns(table, options.columns, of_people, is_trial)
    log, rows = read_interactions(table, columns, options)
    refusals, remarks = list(not_engaged(rows, columns, options)), ""
    if (ratings := log.events.ratings) is not None:
        lowest = _lowest_like(ratings, options)
        refusals.append(Refusal(columns["rating"], f"rated below {lowest:g}", ratings < lowest))
        remarks = f", in which a rating of {lowest:g} or more is a like"
    signed = signed_in(rows, columns, (*SIGNED, "weight"))
    negatives = Negatives(len(log.events), refusals, list(below_zero(rows, signed)))
    log = replace(log, events=Events(log.events.users, log.events.items))
    if is_trial:
        if not ("engaged" in columns or ratings is not None or negatives.unwanted.any()):
            raise table.lacks(
                "outcome column",
                'A trial needs a flag such as "engaged", a "rating", or a "type" that tells '
                "impressions from clicks. Name another header with data.columns.engaged.",
            )
        guessed = recognise_slots(table, columns, options.columns)
        # To pass over faulty propensities would be to take the trial for a uniform one.
        lenient = guessed.keys() - {"propensity"}
        log, columns = with_slots(log, rows, columns | guessed, negatives.kept, lenient)
        remarks += ", with ranks counted from 0" * count_from_one([log])
        answers = _with_outcomes(log, negatives, "engaged" in columns)
        _check_outcomes(answers.events, table.name + remarks + "," * bool(remarks))
    else:
        answers = negatives.split(log, "engaged" in columns)[0]
    roles = {("creator" if of_people and r == "item" else r): name for r, name in columns.items()}
    for column in {own.column for own in refusals if own.rows.any()} - {*columns.values()}:
        roles[f"outcome ({column})" if "outcome" in roles else "outcome"] = column
    inputs.note(table, roles)
    inputs.read_as.append(describe_columns(table, roles) + remarks)
    return answers


def _lowest_like(ratings: Singles, options: DataOptions) -> np.float32:
    for said in (options.like_rating, options.min_rating):
        if said is not None:
            return np.float32(np.clip(said, -1e30, 1e30))
    low, high = float(ratings.min()), float(ratings.max())
    return np.float32(ratings[ratings >= np.float32(low + _LIKED_FROM * (high - low))].min())


def _with_outcomes(log: Interactions, negatives: Negatives, flagged: bool) -> Interactions:
    engaged, ignored = negatives.split(log, flagged)
    events = Events.join([engaged.events, *([ignored.events] if ignored else [])])
    liked = np.arange(len(events)) < len(engaged.events)
    events = replace(events, ratings=liked.astype(np.float32))
    if not flagged:  # a click and a purchase, or an impression and a skip, are of one showing
        events = put_in_order(events).distinct()
    kept = {refusal.reason for refusal in negatives.refusals}
    left_out = {reason: count for reason, count in engaged.left_out.items() if reason not in kept}
    return replace(log, events=events, left_out=left_out)


def _as_trial(events: Events) -> Trial:
    _check_outcomes(events, "data.trial, among the users and items of the data set,")
    return Trial(replace(events, ratings=None), np.asarray(events.ratings == 1))


def _check_outcomes(events: Events, subject: str) -> None:
    if (likes := np.count_nonzero(events.ratings == 1)) in (0, len(events)):
        raise InputError(
            f"{subject} has only one outcome: {'all' if likes else 'none'} of its {len(events):,} "
            "pairs brought an engagement. A trial needs both those that did and those that did "
            "not. For ratings, data.like_rating says which did."
        )
