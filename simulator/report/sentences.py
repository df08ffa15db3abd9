"""The results in plain words."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import isnan
from typing import TYPE_CHECKING, Any

from recloop.report.headline import Headline, overall, rests_on_control, starting_value
from recloop.results.cells import CONTROL

if TYPE_CHECKING:
    from recloop.results.results import Results

_WEEK = 7 * 24 * 3600
_VERBS = {
    "amplified": "amplifies popularity bias",
    "reduced": "reduces popularity bias",
    "unchanged": "leaves popularity bias unchanged",
    "inconclusive": "has no clear effect on popularity bias",
}


def number(value: float, pattern: str = ".3f") -> str:
    return "-" if isnan(value) else format(value, pattern)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_data(data: Mapping[str, Any]) -> str:
    kind = " (a synthetic world, not real data)" if data["synthetic"] else ""
    sizes = [plural(data[f"{noun}s"], noun) for noun in ("user", "item", "interaction")]
    return f"{data['name']}{kind}: {', '.join(sizes)}"


def describe_design(results: "Results") -> str:
    scenario = results.scenario
    return (
        f"{plural(scenario['rounds'], 'round')}, {plural(scenario['seeds'], 'seed')}, "
        f"lists of {scenario['k']}, adoption {scenario['audience']['adoption']:g}"
    )


def arm_sentence(results: "Results", headline: Headline) -> str:
    """What follows the arm's name."""
    sparse = rests_on_control(results)
    change, low, high = headline.change
    if headline.verdict == "no lists":
        finding = "listed nothing in the last round"
    elif headline.arm == CONTROL:
        raw = "" if sparse else f" against raw {number(headline.reference)}"
        finding = f"is the control, with no recommender: exposure Gini {headline.gini:.3f}{raw}"
    else:
        interval = "" if isnan(low) else f", interval {low:+.3f} to {high:+.3f}"
        finding = (
            f"{_VERBS[headline.verdict]}: exposure Gini {headline.gini:.3f} against "
            f"{'the control' if sparse else 'raw'} {number(headline.reference)} "
            f"({number(change, '+.3f')}{interval})"
        )
    start, baseline = starting_value(results, "gini"), results.scenario["baseline"]
    sentence = f"{finding}. The whole log's Gini goes from {start:.3f} to {headline.total_gini:.3f}"
    if headline.arm == baseline or isnan(headline.cost):
        return sentence + "."
    if abs(headline.cost) < 0.0005:
        return f"{sentence}, with the same engagement as {baseline}."
    side = "more" if headline.cost > 0 else "less"
    return f"{sentence}, with {abs(headline.cost):.1%} {side} engagement than {baseline}."


def caveats(results: "Results", headlines: list[Headline]) -> list[str]:
    """How long the run was, and what to keep in mind when reading it."""
    notes = [_length(results, headlines), _used_up(results), *_remarks(results)]
    if rests_on_control(results):
        gap = results.experiment.data["split_half_gap"]
        notes.append(
            f"This log is so sparse that raw reads too concentrated (split-half gap {gap:.3f}), "
            "so these verdicts rest on the control. The summary's verdict column is against raw."
        )
    if results.scenario["seeds"] == 1:
        return [*notes, "One seed gives no interval, and so no verdict. Use at least two."]
    return [
        *notes,
        "Intervals are 95% and cover simulation noise only, given this log and this audience.",
    ]


def _length(results: "Results", headlines: list[Headline]) -> str:
    events = next(headline.new_events for headline in headlines if headline.arm == CONTROL)
    share, span = events / starting_value(results, "events"), results.experiment.data["seconds"]
    pace = f", or about {share * span / _WEEK:,.1f} weeks at the log's own pace" if span else ""
    return f"A run of the control adds {events:,.0f} events: {share:.0%} of the starting log{pace}."


def _used_up(results: "Results") -> str:
    rows = overall(results.metrics, results.experiment.level)
    shares = rows[rows["metric"] == "used_up"].groupby(["round", "arm"])["value"].mean().dropna()
    if shares.empty:
        return "Nobody visited. Raise audience.visiting."
    rounds = shares.index.get_level_values("round")
    first, last = shares[rounds.min()], shares[rounds.max()]
    return (
        f"Visitors had used up {first.mean():.0%} of the catalogue, by popularity, at the start, "
        f"and at most {last.max():.0%} ({last.idxmax()}) at the end."
    )


def _remarks(results: "Results") -> list[str]:
    shares: dict[tuple[str, str], float] = defaultdict(float)
    runs = Counter(cell.arm for cell in results.experiment.cells)
    for cell in results.experiment.cells:
        for remark, share in results.open_run(cell.key).notes["remarks"].items():
            shares[cell.arm, remark] += share / runs[cell.arm]
    return [
        f"{arm}: {f'{share:.1%}' if share >= 0.001 else 'under 0.1%'} of lists {remark}."
        for (arm, remark), share in shares.items()
    ]
