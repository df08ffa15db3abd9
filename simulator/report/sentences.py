"""The results in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from typing import Any

from recloop.metrics.definitions import MARGIN
from recloop.report.headline import Headline
from recloop.results.cases import CONTROL, Cell, find_cases, shared_seeds, short_value
from recloop.results.experiment import Experiment
from recloop.results.outcomes import Outcomes, mean
from recloop.results.results import Results

_WEEK = 7 * 24 * 3600
_UNITS = {"weeks": _WEEK, "days": 24 * 3600, "hours": 3600, "minutes": 60}
MARK = "*"
"""Follows what rests on an audience that failed its check."""
# What one arm does, and what several do.
VERBS = {
    "amplified": ("amplifies {}", "amplify {}"),
    "reduced": ("reduces {}", "reduce {}"),
    "unchanged": ("leaves {} unchanged", "leave {} unchanged"),
    "inconclusive": ("has no clear effect on {}", "have no clear effect on {}"),
    "no lists": ("has no lists to show {}", "have no lists to show {}"),
}


def number(value: float, pattern: str = ".3f") -> str:
    return "-" if isnan(value) else format(value, pattern)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], most: int = 6) -> str:
    """
    >>> listed(["als", "bpr", "knn"])
    'als, bpr and knn'
    """
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def duration(seconds: float) -> str:
    """
    >>> duration(3.8e6), duration(40_000)
    ('6.3 weeks', '11.1 hours')
    """
    unit = next((unit for unit, length in _UNITS.items() if seconds >= 2 * length), "minutes")
    return f"{seconds / _UNITS[unit]:,.1f} {unit}"


def round_seconds(results: Results) -> float | None:
    """With fitted dynamics, the length of a round, if every run has the same."""
    logs = results.experiment.starting_logs
    lengths = {data.get("dynamics", {}).get("round_seconds") for data in logs}
    return lengths.pop() if len(lengths) == 1 else None


def late_lists(results: Results) -> str:
    """The lists that the summary describes."""
    fitted = {"dynamics" in data for data in results.experiment.starting_logs}
    period = "rounds" if len(fitted) > 1 else "quarter" if any(fitted) else "round"
    return f"the lists of the last {period}"


def describe_data(data: Mapping[str, Any]) -> str:
    kind = " (a synthetic world, not real data)" if data["synthetic"] else ""
    sizes = [
        plural(data["users"], "user"),
        plural(data["items"], "item"),
        plural(data["interactions"], "event"),
    ]
    return f"{data['name']}{kind}: {', '.join(sizes)}"


def describe_logs(results: Results) -> list[str]:
    """One line, unless the grid varies the data."""
    return list(dict.fromkeys(map(describe_data, results.experiment.starting_logs)))


def reading_notes(experiment: Experiment) -> list[str]:
    """How each log was read, what was left out, and what its real answers settle."""
    return [*_notes(experiment, "reading"), *_notes(experiment, "calibration")]


def _notes(experiment: Experiment, kind: str) -> list[str]:
    logs = experiment.starting_logs
    return list(dict.fromkeys(note for data in logs for note in data.get(kind, ())))


def describe_design(results: Results) -> str:
    scenario, grid = results.scenario, results.experiment.grid
    points = {cell.place[0]: cell.point for cell in results.experiment.cells}
    seconds = round_seconds(results)
    world = "users who come and go" if scenario.get("dynamics") == "fitted" else "a fixed world"
    fixed = {
        "rounds": plural(scenario["rounds"], "round")
        + (f" over {duration(seconds * scenario['rounds'])}" if seconds else ""),
        "dynamics": world,
        "seeds": _describe_seeds(results),
        "k": f"lists of {scenario['k']}",
        "audience.adoption": f"adoption {scenario['audience']['adoption']:g}",
    }
    if scenario.get("history", 1) < 1:
        fixed["history"] = f"history {scenario['history']:g}"
    lines = [", ".join(text for key, text in fixed.items() if key not in grid)]
    if processes := scenario.get("processes"):
        lines.append(f"Processes: {', '.join(processes)}")
    for key in grid:
        known = (short_value(point[key]) for point in points.values() if key in point)
        values = list(dict.fromkeys(known))
        many = [*values[:3], f"... {values[-1]} ({len(values):,} values)"]
        lines.append(f"{key}: {', '.join(many if len(values) > 10 else values)}")
    return "\n".join(lines)


def _describe_seeds(results: Results) -> str:
    """A folder that was extended, or in which runs failed, has more seeds for some rows."""
    labels: dict[int, list[str]] = {}
    for case in results.cases:
        labels.setdefault(len(case.cells), []).append(case.label)
    usual, *others = sorted(labels, key=lambda count: (-len(labels[count]), -count))
    exceptions = [
        f"{count} for {'; '.join(labels[count][:3])}{'; ...' * (len(labels[count]) > 3)}"
        for count in others
    ]
    if not exceptions:
        return plural(usual, "seed")
    shared = len(shared_seeds(results.cases))
    basis = f"compared on the {shared} they share" if shared > 1 else "too few shared to compare"
    return f"{plural(usual, 'seed')} ({', '.join(exceptions)}; {basis})"


def arm_sentence(results: Results, headline: Headline, mark: str = "") -> str:
    """What follows the arm's name. `mark` ends the part that rests on the audience."""
    change, low, high = headline.change
    if headline.verdict == "no lists":
        finding = "listed nothing at the end"
    elif headline.arm == CONTROL:
        raw = f" against raw {number(headline.raw)}"
        finding = f"is the control, with no recommender: exposure Gini {headline.gini:.3f}{raw}"
    else:
        interval = "" if isnan(low) else f", interval {low:+.3f} to {high:+.3f}"
        finding = (
            f"{VERBS[headline.verdict][0].format('popularity bias')}: "
            f"exposure Gini {headline.gini:.3f} against raw {number(headline.raw)} "
            f"({number(change, '+.3f')}{interval})"
        )
    start, baseline = headline.start_gini, results.scenario["baseline"]
    sentence = f"{finding}. The whole log's Gini goes from {start:.3f} to {headline.total_gini:.3f}"
    if headline.arm == baseline or isnan(headline.engagement_change):
        return f"{sentence}.{mark}"
    if abs(headline.engagement_change) < 0.0005:
        return f"{sentence}, with the same engagement as {baseline}.{mark}"
    side = "more" if headline.engagement_change > 0 else "less"
    size = abs(headline.engagement_change)
    return f"{sentence}, with {size:.1%} {side} engagement than {baseline}.{mark}"


def caveats(results: Results) -> list[str]:
    """How long the run was, and what to keep in mind when reading it."""
    outcomes = Outcomes(results)
    notes = [*_length(results, outcomes), _used_up(results, outcomes), *_remarks(results)]
    notes += [*_notes(results.experiment, "advice"), *_on_raw(results)]
    if all(len(case.cells) == 1 for case in results.cases):
        return [*notes, "One seed gives no interval, and so no verdict. Use at least two."]
    return [
        *notes,
        "Intervals are 95%. They cover what varies by seed, given this log and this audience.",
    ]


def _on_raw(results: Results) -> Iterator[str]:
    """Where raw is a poor yardstick."""
    rows = results.outcomes.query("metric == 'gini' and basis != 'total'")
    overall = (rows["group"] == "all") & (rows["level"] == results.experiment.level)
    for subject, gaps in (
        ("This log is", rows["allowance"][overall]),
        ("Some groups or levels are", rows["allowance"]),
    ):
        if gaps.max() > 0:
            yield (
                f"{subject} so sparse that raw Gini may read up to {gaps.max():.3f} too high (the "
                "split-half gap). Verdicts correct for it: reduced needs a fall beyond that gap."
            )
            break
    if (rows["room"][overall & (rows["basis"] == "exposure")] <= 3 * MARGIN).any():
        yield (
            "Raw Gini is so near 1 that there is little room to amplify. For a clearer verdict, "
            "use more visitors in a round, or a denser log (data.core)."
        )


def _length(results: Results, outcomes: Outcomes) -> list[str]:
    """Of the control's shortest and longest runs, if the grid makes them differ."""
    lengths = {}
    for case in find_cases([cell for cell in results.experiment.cells if cell.arm == CONTROL]):
        events, cell = mean(outcomes.engagement(case.cells)), case.cells[0]
        share = events / outcomes.at_start(cell, "events")
        data = results.experiment.data_of(cell)
        span = None if "dynamics" in data else data["seconds"]
        pace = f", or about {share * span / _WEEK:,.1f} weeks at the log's own pace" if span else ""
        lengths[events] = f"{events:,.0f} events: {share:.0%} of the starting log{pace}."
        if "dynamics" in data:
            lengths[events] += _newcomers(outcomes, case.cells, data["dynamics"])
    if len(lengths) < 2:
        return [f"A run of the control adds {text}" for text in lengths.values()]
    return [
        f"The control's {word} run adds {lengths[end(lengths)]}"
        for word, end in (("shortest", min), ("longest", max))
    ]


def _newcomers(outcomes: Outcomes, cells: Sequence[Cell], fitted: Mapping[str, Any]) -> str:
    users, items = (
        number(mean(outcomes.of(cells, f"new_{own}_share", "engagement")), ".0%")
        for own in ("user", "item")
    )
    text = f" In its last quarter, {users} are by new users and {items} are on new items."
    text = "" if "-" in (users, items) else text
    if repeats := fitted["repeat_share"]:
        share = f"{repeats:.0%}" if repeats >= 0.01 else "under 1%"
        text += f" Users repeat as they do in the log, where {share} of events are repeats."
    if fitted["round_seconds"] is None:
        text += " The log has no times, so newcomers just replace those who leave."
    return text


def _used_up(results: Results, outcomes: Outcomes) -> str:
    last = [(mean(outcomes.of(case.cells, "used_up", "exposure")), case) for case in results.cases]
    known = [pair for pair in last if not isnan(pair[0])]
    if not known:
        return "Nobody visited at the end: see audience.visiting, and any processes."
    most, case = max(known, key=lambda pair: pair[0])
    first = number(outcomes.at_start(case.cells[0], "used_up"), ".0%")
    return (
        f"Users had used up {first} of the catalogue, by popularity, at the start, "
        f"and at most {most:.0%} ({case.label}) at the end."
    )


def _remarks(results: Results) -> list[str]:
    return [
        f"{arm}: {f'{share:.1%}' if share >= 0.001 else 'under 0.1%'} of lists {remark}."
        for arm, shares in results.remarks.items()
        for remark, share in shares.items()
    ]
