"""The step that greedy re-rankers share.

Candidates come best first, and those of one group differ only in score. So only the first that is
left of each group can win a step, and a list costs a few evaluations for each slot.
"""

from recloop.arrays import NONE, Floats, Ids
from recloop.compiled import compiled


@compiled
def next_of_group(items: Ids, groups: Ids, group: int, after: int) -> int:
    """The first place past `after` whose item is in `group`, or `NONE`."""
    for place in range(after + 1, len(items)):
        if items[place] != NONE and groups[items[place]] == group:
            return place
    return NONE


@compiled
def beats(value: float, place: int, best_value: float, best_place: int) -> bool:
    """Whether a candidate is the best so far. A tie goes to the model's order."""
    return best_place == NONE or value > best_value or (value == best_value and place < best_place)


@compiled
def keep_best(values: Floats, places: Ids, row: int, value: float, place: int) -> None:
    """Enter a candidate in a row of the best so far, if it belongs there. Ties keep their order."""
    slot = values.shape[1] - 1
    if value > values[row, slot]:
        while slot and value > values[row, slot - 1]:
            values[row, slot], places[row, slot] = values[row, slot - 1], places[row, slot - 1]
            slot -= 1
        values[row, slot], places[row, slot] = value, place
