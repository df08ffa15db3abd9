"""The trade-off in plain words: which fix, how strong, at what cost."""

from math import isnan
from typing import TYPE_CHECKING, Any

from recloop.report.sentences import number
from recloop.results.cells import CONTROL
from recloop.results.tradeoff import MAX_COST, choices

if TYPE_CHECKING:
    from recloop.results.results import Results


def has_a_choice(results: "Results") -> bool:
    """Whether a platform has more than one recommender to choose from, at some point."""
    return any(sum(case.arm != CONTROL for case in choice.cases) > 1 for choice in choices(results))


def pick_sentences(results: "Results", max_cost: float = MAX_COST) -> list[str]:
    """A heading, and a sentence for each setting of the data and the audience. Or nothing."""
    picks = results.best(max_cost).to_dict("records") if has_a_choice(results) else []
    if not picks:
        return []
    picking, reporting = (_seeds(picks[0][name]) for name in ("picked_on", "reported_on"))
    return [
        f"The least bias for at most {max_cost * 100:g}% of engagement "
        f"(picked on {picking}, reported on {reporting}):",
        *map(_sentence, picks),
    ]


def _sentence(pick: dict[str, Any]) -> str:
    where = f"At {pick['where']}: " if pick["where"] else ""
    gini = number(pick["value"])
    if pick["case"] == pick["against"]:
        return (
            f"{where}{pick['case']}, at exposure Gini {gini}. Costs are measured from it, "
            "and no other within the budget has less bias."
        )
    warning = "" if pick["held"] else " On these seeds it costs more than the budget."
    return (
        f"{where}{pick['case']}. Against {pick['against']}, exposure Gini changes by "
        f"{_estimate(pick, 'change', '+.3f')} to {gini}, "
        f"and engagement by {_estimate(pick, 'engagement', '+.1%')}.{warning}"
    )


def _estimate(pick: dict[str, Any], name: str, pattern: str) -> str:
    low, high = pick[f"{name}_low"], pick[f"{name}_high"]
    ends = "" if isnan(low) else f" ({low:{pattern}} to {high:{pattern}})"
    return number(pick[name], pattern) + ends


def _seeds(seeds: list[int]) -> str:
    return f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
