"""The Higgs Twitter log (De Domenico et al. 2013): retweets, mentions and replies among people."""

import numpy as np
import pandas as pd

from recloop.data.engagement_types import bits_of
from recloop.data.interactions import Interactions

_TYPES = {"RT", "MT", "RE"}


def is_higgs(log: Interactions, has_header: bool) -> bool:
    """Whether the log has Higgs's three types or, like Higgs, no header and some of them."""
    types = set(log.engagement_types)
    return types == _TYPES or (set() < types < _TYPES and not has_header)


def tidy_higgs(log: Interactions) -> Interactions:
    """A reply is logged a second time as a mention, and counts once."""
    log = log.without(log.to_oneself(), "to oneself")
    events = log.events
    if events.times is None:
        return log
    moments = pd.MultiIndex.from_arrays([events.pairs(), events.times])
    replies, mentions = (
        np.asarray(events.types == bits_of([name], log.engagement_types)) for name in ("RE", "MT")
    )
    return log.without(
        mentions & moments.isin(moments[replies]), "that repeat a reply as a mention"
    )
