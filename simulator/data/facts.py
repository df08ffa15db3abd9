"""What `recloop inspect` says of a data set."""

from typing import Any

import numpy as np

from recloop.arrays import NONE
from recloop.data.dataset import Dataset
from recloop.data.engagement_types import count_types
from recloop.data.notes import reading_notes
from recloop.metrics.sparsity import split_half_gap
from recloop.metrics.tally import Tally
from recloop.popularity import PopularityOptions

__all__ = ["facts", "reading_notes"]


def facts(data: Dataset, popularity: PopularityOptions) -> dict[str, Any]:
    """Sizes and raw bias, as plain values."""
    types = data.events.types
    found: dict[str, Any] = {
        "name": data.name,
        "synthetic": data.synthetic,
        "users": len(data.users),
        "items": len(data.items),
        "interactions": len(data.events),
        "repeats": data.repeats,
        "ratings": data.events.ratings is not None,
        "weights": data.events.weights is not None,
        "types": {} if types is None else count_types(types, data.engagement_types),
        "ignored": 0 if data.ignored is None else len(data.ignored),
        "listed_follows": 0 if data.follows is None else len(data.follows),
        "people": data.people,
        "seconds": data.span,
        **_bias(data.item_counts, popularity, ""),
        "split_half_gap": split_half_gap(data.item_counts),
    }
    known = data.creator_of != NONE
    if known.any():
        counts = np.bincount(data.creator_of[known], data.item_counts[known])
        counts = counts[np.bincount(data.creator_of[known]) > 0]  # not people who only read
        found |= {"creators": len(counts), "creator_interactions": int(counts.sum())}
        found |= _bias(counts, popularity, "creator_")
    return found | {
        "attributes": data.attribute_keys(),
        "columns": {name: dict(roles) for name, roles in data.columns.items()},
        "reading": reading_notes(data),
        "left_out": dict(data.left_out),
        "checksum": data.checksum,
    }


def _bias(counts: Any, popularity: PopularityOptions, prefix: str) -> dict[str, Any]:
    tally = Tally.of(counts)
    values = {"gini": tally.gini, "entropy": tally.entropy, "entropy_bits": tally.entropy_bits}
    sizes = np.bincount(popularity.split(counts), minlength=3).tolist()
    values |= dict(zip(("head", "mid", "tail"), sizes, strict=True))
    return {prefix + name: None if np.isnan(value) else value for name, value in values.items()}
