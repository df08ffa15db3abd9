"""Checking that another table's ids are those of the log."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from recloop.arrays import NONE, Ids
from recloop.data.ids import examples, positions
from recloop.errors import InputError

GO_ON = "If that is as it should be, set data.max_loss=1."
_RESPELLINGS: dict[str, Callable[[pd.Index], pd.Index]] = {
    "leading zeros": lambda ids: ids.str.lstrip("0"),
    "upper and lower case": lambda ids: ids.str.lower(),
    'a ".0" at the end': lambda ids: ids.str.removesuffix(".0"),
}


def check_join(
    subject: str,
    role: str,
    ids: pd.Index,
    known: pd.Index,
    max_loss: float,
    slots: Ids | None = None,
    may_be_new: bool = False,
) -> None:
    """Stop if the join would lose most ids, or would lose some only through their spelling.

    A side table may cover part of the log, or much more than it, so it fails only if most ids of
    both are lost. Lists fail if most of their `slots`, which are positions in `ids`, are.
    If ids `may_be_new`, only their spelling is checked.
    """
    places = positions(known, ids)
    stray = places == NONE
    if max_loss == 1 or not stray.any():
        return
    missed = np.ones(len(known), bool)
    missed[places[~stray]] = False
    theirs, ours = ids[stray], known[missed]
    for difference, respell in _RESPELLINGS.items():
        twins = positions(respell(ours), respell(theirs))
        if 2 * np.count_nonzero(found := twins != NONE) > min(len(theirs), len(ours)):
            raise InputError(
                f"{subject} the log only in part: {found.sum():,} {role} ids differ by "
                f"{difference}, such as {examples(theirs[found])}, where the log has "
                f"{examples(ours[twins[found]])}. Save the ids alike in both, as text. {GO_ON}"
            )
    lost = min(stray.mean(), missed.mean()) if slots is None else stray[slots].mean()
    if lost > max_loss and not may_be_new:
        found = f"no {role}" if stray.all() else f"only {(~stray).sum():,} of {len(ids):,} {role}s"
        raise InputError(
            f"{subject} {found} in the log: ids such as {examples(theirs)} are not there, and "
            f"the log has {examples(ours if len(ours) else known)}. {'' if stray.all() else GO_ON}"
        )
